# Runs each job on a Slurm cluster: `geovw run --profile slurm`. It needs geovw's `cluster` extra.
# Jobs declare their own memory, threads and run time.
executor: slurm
jobs: 64 # The most that are queued or running at once.
retries: 2 # Each retry doubles a job's memory and run time.
latency-wait: 60 # Seconds that a shared file system may take to show a finished job's files.

# Jobs are followed with sacct. Where Slurm keeps no accounts, `geovw run` takes squeue; for `snakemake`, set it here.
# slurm-status-command: squeue
# Most jobs are brief, and each waits for the one before. Raise these if your site asks for fewer queries.
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
