# Needs the corpus. Makes tokens for all rows; everything after that sees training rows only.

TOKENS = RULES.of("tokens")
VOCABULARY = RULES.of("vocabulary")
VECTORS = RULES.of("vectors")


rule tokens:
    """Tokenise a share of the corpus."""
    input:
        TOKENS.inputs,
    output:
        directory(TOKENS.output),
    threads: 4
    resources:
        mem_mb=TOKENS.mem_mb,
        runtime=TOKENS.runtime,
    params:
        job=TOKENS.folder,
        stamp=TOKENS.stamp,
    shell:
        RUN_JOB


rule vocabulary:
    """Count the features, and forget those that too few users wrote."""
    input:
        VOCABULARY.inputs,
    output:
        directory(VOCABULARY.output),
    threads: 2
    resources:
        mem_mb=VOCABULARY.mem_mb,
        runtime=VOCABULARY.runtime,
    params:
        job=VOCABULARY.folder,
        stamp=VOCABULARY.stamp,
    shell:
        RUN_JOB


rule vectors:
    """Weight each document's most informative features, for VW."""
    input:
        VECTORS.inputs,
    output:
        directory(VECTORS.output),
    threads: 4
    resources:
        mem_mb=VECTORS.mem_mb,
        runtime=VECTORS.runtime,
    params:
        job=VECTORS.folder,
        stamp=VECTORS.stamp,
    shell:
        RUN_JOB
