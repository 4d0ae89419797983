"""The report's job: `python -m geovw.report --request work/report.requests/DIGEST.json`."""

import argparse
from pathlib import Path

from geovw.errors import reported_briefly
from geovw.pipeline.job import Job
from geovw.pipeline.study import Study
from geovw.pipeline.task import Task
from geovw.report.chapter import write_chapter
from geovw.report.page import render
from geovw.report.runs import Run, Sweep
from geovw.runtime.files import read_json
from geovw.runtime.publishing import published

PAGE, FILES = Path("results/report.html"), Path("results/report.files")


def write_report(study: Study, jobs: dict[str, str]) -> None:
    runs = [Run(configuration, Job(Task(Path(jobs[folder])))) for folder, configuration in study.configurations.items()]
    with published(PAGE) as page, published(FILES) as files:
        files.mkdir()
        chapters = []
        for name, entry in study.corpora.items():
            if own := [run for run in runs if run.configuration.corpus == name]:
                chapters.append(write_chapter(name, entry, Sweep(own, study.entries.select_by), files / name))
        (files / "summary.txt").write_text("\n".join(chapter.summary for chapter in chapters), "utf-8")
        page.write_text(render("Text-based geolocation: results", chapters, files=FILES.name), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--request", type=Path, required=True)
    arguments = parser.parse_args()
    with reported_briefly():
        request = read_json(arguments.request)
        write_report(Study(request["config"], on_this_machine=False), request["jobs"])


if __name__ == "__main__":
    main()
