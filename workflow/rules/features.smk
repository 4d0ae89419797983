# Needs the corpus. Makes tokens for all rows; everything after that sees training rows only.

TOKENS = Stage("tokens")
FEATURES = Stage("features")


rule tokens:
    """Tokenise a share of the corpus."""
    input:
        corpus=TOKENS.needs("corpus"),
    output:
        directory("work/{corpus}/tokens/{step}/{share}"),
    log:
        "logs/{corpus}/tokens/{step}/{share}.log",
    benchmark:
        "logs/{corpus}/tokens/{step}/{share}.tsv"
    threads: 4
    resources:
        mem_mb=TOKENS.mem_mb(),
        # The prepared corpus refers to the text where it was read.
        runtime=TOKENS.runtime(lambda task: SECONDS_PER_MB * megabytes(Task(task.folder("corpus")).inputs)),
    params:
        name=TOKENS.configuration,
        stamp=TOKENS.stamp,
    message:
        "tokens for {params.name}"
    shell:
        "{workflow.geovw_job:q} tokens --corpus {input.corpus:q} --threads {threads} --job {output:q} > {log:q} 2>&1"


rule features:
    """Count the features, forget those that too few users wrote, and weight each document's best for VW."""
    input:
        corpus=FEATURES.needs("corpus"),
        tokens=FEATURES.needs("tokens"),
    output:
        directory("work/{corpus}/features/{step}/{share}"),
    log:
        "logs/{corpus}/features/{step}/{share}.log",
    benchmark:
        "logs/{corpus}/features/{step}/{share}.tsv"
    threads: 4
    resources:
        mem_mb=FEATURES.mem_mb(corpus=2.0, tokens=1.5),
        runtime=FEATURES.runtime(),
    params:
        name=FEATURES.configuration,
        stamp=FEATURES.stamp,
    message:
        "features for {params.name}"
    shell:
        "{workflow.geovw_job:q} features --corpus {input.corpus:q} --tokens {input.tokens:q} "
        "--threads {threads} --job {output:q} > {log:q} 2>&1"
