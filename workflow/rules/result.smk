# Needs a configuration's features, grid and weights. Makes its model, predictions and metrics.

RESULT = RULES.of("result")
RESULT_FOLDER = "results/{corpus}/{experiment}/{grid}-{size}/sf{sf}-d{depth}"


rule result:
    """Assemble the model, fit its blend and confidence on dev, and score it."""
    input:
        RESULT.inputs,
    output:
        metrics=f"{RESULT_FOLDER}/metrics.json",
        predictions=f"{RESULT_FOLDER}/predictions.parquet",
        cost=f"{RESULT_FOLDER}/cost.json",
        # Snakemake deletes outputs before a job, so the model's note stands in for it: the old model stays whole.
        model=f"{RESULT_FOLDER}/model/ABOUT.txt",
    threads: RESULT.threads
    resources:
        mem_mb=RESULT.mem_mb,
        runtime=RESULT.runtime,
    params:
        job=RESULT.folder,
        stamp=RESULT.stamp,
    shell:
        RUN_JOB
