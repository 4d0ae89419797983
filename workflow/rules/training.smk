# Needs the corpus and its features. Makes the cells, and the weights or counts that rank them.

GRID = RULES.of("grid")
SHARD = RULES.of("shard")
FIT = RULES.of("fit")
COUNTS = RULES.of("counts")


rule grid:
    """Divide the training points into a tree of cells."""
    input:
        GRID.inputs,
    output:
        directory(GRID.output),
    resources:
        mem_mb=GRID.mem_mb,
        runtime=GRID.runtime,
    params:
        job=GRID.folder,
        stamp=GRID.stamp,
    shell:
        RUN_JOB


rule shard:
    """Write one .vw file for the root, or for each parent of a batch."""
    input:
        SHARD.inputs,
    output:
        temp(directory(SHARD.output)),
    priority: SHARD.priority
    resources:
        mem_mb=SHARD.mem_mb,
        runtime=SHARD.runtime,
    params:
        job=SHARD.folder,
        stamp=SHARD.stamp,
    shell:
        RUN_JOB


rule fit:
    """Train one VW model for each of a batch's files. It goes before further shards, which would fill the disk."""
    input:
        FIT.inputs,
    output:
        directory(FIT.output),
    priority: 3
    resources:
        mem_mb=FIT.mem_mb,
        runtime=FIT.runtime,
    params:
        job=FIT.folder,
        stamp=FIT.stamp,
    shell:
        RUN_JOB


rule counts:
    """Count each cell's words, for Naive Bayes and KL divergence."""
    input:
        COUNTS.inputs,
    output:
        directory(COUNTS.output),
    resources:
        mem_mb=COUNTS.mem_mb,
        runtime=COUNTS.runtime,
    params:
        job=COUNTS.folder,
        stamp=COUNTS.stamp,
    shell:
        RUN_JOB
