"""The report's job: `python -m geovw.report --request work/report.requests/DIGEST.json`."""

import argparse
from pathlib import Path

from geovw.corpus.no_pandas import do_without_pandas
from geovw.errors import reported_briefly
from geovw.pipeline.job import Job
from geovw.pipeline.study import Study
from geovw.report.chapter import write_chapter
from geovw.report.page import render
from geovw.report.rule import FILES, PAGE, SUMMARY
from geovw.report.runs import Run, Sweep
from geovw.runtime.files import atomic_write, read_json


def write_report(study: Study, jobs: dict[str, str]) -> None:
    runs = [Run(configuration, Job(Path(jobs[folder]))) for folder, configuration in study.configurations.items()]
    with atomic_write(PAGE) as page, atomic_write(FILES) as files:
        files.mkdir()
        chapters = []
        for name, entry in study.corpora.items():
            if own := [run for run in runs if run.configuration.corpus == name]:
                chapters.append(write_chapter(name, entry, Sweep(own, study.entries.select_by), files / name))
        (files / SUMMARY).write_text("\n".join(chapter.summary for chapter in chapters), "utf-8")
        page.write_text(render("Text-based geolocation: results", chapters, files=FILES.name), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--request", type=Path, required=True)
    arguments = parser.parse_args()
    do_without_pandas()
    with reported_briefly():
        request = read_json(arguments.request)
        write_report(Study(request["config"], on_this_machine=False), request["jobs"])


if __name__ == "__main__":
    main()
