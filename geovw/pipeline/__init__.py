"""What Snakemake runs: the study's configuration, its plan of steps, and each step's job."""
