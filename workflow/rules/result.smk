# Needs a configuration's features, grid and weights. Makes its model, predictions and metrics.

RESULT = Stage("result")
CONFIGURATION = "{experiment}/{grid}-{size}/sf{sf}-d{depth}"


rule result:
    """Assemble the model with its evidence, fit its blend and confidence on dev, and score it."""
    input:
        corpus=RESULT.needs("corpus"),
        tokens=RESULT.needs("tokens"),
        features=RESULT.needs("features"),
        grid=RESULT.needs("grid"),
        fits=RESULT.needs("fits"),
        embed=RESULT.needs("embed"),
        counts=RESULT.needs("counts"),
    output:
        metrics="results/{corpus}/" + CONFIGURATION + "/metrics.json",
        predictions="results/{corpus}/" + CONFIGURATION + "/predictions.parquet",
        cost="results/{corpus}/" + CONFIGURATION + "/cost.json",
        # Snakemake deletes outputs before a job, so the model's note stands in for it: the old model stays whole.
        model="results/{corpus}/" + CONFIGURATION + "/model/ABOUT.txt",
    log:
        "logs/{corpus}/result/" + CONFIGURATION + ".log",
    benchmark:
        "logs/{corpus}/result/" + CONFIGURATION + ".tsv"
    # Only a blend of several kinds of evidence has enough to fit for a second thread to pay.
    threads: lambda wildcards: 2 if RESULT.task(wildcards).settings.evidence else 1
    resources:
        mem_mb=RESULT.mem_mb(corpus=6.0, tokens=1.0, features=1.5, fits=1.6, embed=2.0, counts=5.0),
        runtime=RESULT.runtime(),
    params:
        job=lambda wildcards: str(RESULT.task(wildcards).output),
        name=RESULT.configuration,
        stamp=RESULT.stamp,
    message:
        "result for {params.name}"
    shell:
        "{workflow.geovw_job:q} result --corpus {input.corpus:q} --tokens {input.tokens:q} "
        "--features {input.features:q} --grid {input.grid:q} --fits {input.fits:q} --embed {input.embed:q} "
        "--counts {input.counts:q} --threads {threads} --job {params.job:q} > {log:q} 2>&1"
