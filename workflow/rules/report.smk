# Needs every result of the study. Makes the report, and its tables, figures and grids as separate files.
# Nothing is planned until Snakemake asks for the inputs, so a run for one result pays nothing for the report.

from functools import cache
from importlib.resources import files as package_files

from geovw.pipeline.staleness import stamp
from geovw.runtime.files import digest, read_json, write_json

REPORT_PROCESS_MB, REPORT_MB_PER_COUNTS_MB = 1500, 8


@cache
def report_jobs():
    return {folder: result_job(configuration) for folder, configuration in STUDY.configurations.items()}


def of_every_result(name):
    return lambda _: [f"{folder}/{name}" for folder in report_jobs()]


def behind_every_result(*names):
    return sorted(
        {folder for job in report_jobs().values() for name in names for folder in Task(Path(job)).folders(name)}
    )


def report_request(_):
    """A file that tells the job the study. Its name changes with anything that would change the report."""
    request = {"config": STUDY.entries.model_dump(mode="json"), "jobs": report_jobs()}
    made_with = stamp(["geovw.report.__main__"], or_exit(STUDY.answer_files))
    template = package_files("geovw.report").joinpath("page.html").read_text("utf-8")
    # The order of corpora and experiments is the order of the page, and a digest sorts keys.
    path = Path(f"work/report.requests/{digest([repr(request), made_with, template])}.json")
    if not path.exists():
        write_json(path, request)
    return str(path)


def report_mb(_, attempt):
    """Ranking words by their gain holds one grid's counts several times over."""
    counts_mb = max((megabytes([folder]) for folder in behind_every_result("counts")), default=0)
    return capped_mb(REPORT_PROCESS_MB + REPORT_MB_PER_COUNTS_MB * counts_mb, attempt)


rule report:
    """Choose each method's configuration on dev, and compare those on test."""
    input:
        metrics=of_every_result("metrics.json"),
        predictions=of_every_result("predictions.parquet"),
        costs=of_every_result("cost.json"),
        work=lambda _: behind_every_result("corpus", "tokens", "features", "grid", "counts"),
    output:
        page="results/report.html",
        # No corpus has a dot in its name, so none can claim this folder.
        files=directory("results/report.files"),
    log:
        "logs/report.log",
    benchmark:
        "logs/report.tsv"
    resources:
        mem_mb=report_mb,
        runtime=60,
    params:
        request=report_request,
    message:
        "report"
    shell:
        "{workflow.geovw_report:q} --request {params.request:q} > {log:q} 2>&1"


def print_results():
    """The report's summary, or else the scores of the results that were asked for by path."""
    from geovw.corpus.parts import read_tally
    from geovw.evaluation.summary import training_summary

    summary = Path(rules.report.output.files, "summary.txt")
    if report_jobs.cache_info().currsize and summary.exists():
        print(f"\n{summary.read_text('utf-8')}\nReport: {Path(rules.report.output.page).absolute()}", flush=True)
        return
    for path in filter(Path.exists, (Path(folder, "metrics.json") for folder in RESULT_JOBS)):
        metrics = read_json(path)
        people = read_tally(Path(metrics["work"]["corpus"][0])).people
        print(path.parent, *training_summary(metrics), people, sep="\n", flush=True)
