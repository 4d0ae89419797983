from pathlib import Path

from geovw.corpus.settings import CorpusSettings
from geovw.corpus.sources import read_source
from geovw.pipeline.task import Task


def run(task: Task, out: Path) -> None:
    if "sources" in task.step:
        paths = [Path(source) for source in task.step["sources"][task.share]]
    else:
        paths = sorted(task.folder("download").glob("[!.]*"))[task.share :: task.n_shares]
    read_source(paths, CorpusSettings(**task.step["settings"]), out, fields=task.step["fields"])
