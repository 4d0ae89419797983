# Runs each job through any scheduler that has a submit command: `geovw run --profile generic`. It needs geovw's
# `cluster` extra. The three commands are Slurm's, as an example: put your scheduler's in their place.
executor: cluster-generic
jobs: 64 # The most that are queued or running at once.
retries: 2 # Each retry doubles a job's memory and run time.
latency-wait: 60 # Seconds that a shared file system may take to show a finished job's files.
seconds-between-status-checks: 5

# Is given the job's script, and must print the job's id alone. Memory is for the whole job; run time is in minutes.
cluster-generic-submit-cmd: >-
  mkdir -p logs && sbatch --parsable --job-name geovw-{rule} --output logs/{rule}-%j.log
  --cpus-per-task {threads} --mem {resources.mem_mb} --time {resources.runtime}
# Without this, a job that the scheduler kills for its memory or time would be waited for forever.
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: scancel
