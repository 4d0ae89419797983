#!/bin/sh
# Is given a job's id, and must print one word: running, success or failed.

case $(squeue --noheader --states all --format %T --jobs "${1%%;*}" 2>&1) in
COMPLETED) echo success ;;
FAILED | CANCELLED | TIMEOUT | OUT_OF_MEMORY | NODE_FAIL | BOOT_FAIL | DEADLINE | PREEMPTED) echo failed ;;
"" | *"Invalid job id"*) echo failed ;;
# This includes a controller that does not answer for a moment.
*) echo running ;;
esac
