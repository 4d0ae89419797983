"""From the files that users have to one stream of checked documents."""

# Before the name of a column that is passed on as it was typed.
KEEP_PREFIX = "keep:"
