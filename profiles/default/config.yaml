# Snakemake reads this on every run, and it wins over --profile where both set a key.
scheduler: greedy # The default solves an integer program before every job.
rerun-incomplete: true
show-failed-logs: true
nolock: true # geovw holds a lock of its own, which does not outlive a killed run.
