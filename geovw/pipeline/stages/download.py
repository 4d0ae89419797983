from pathlib import Path

from geovw.corpus.download import download
from geovw.pipeline.task import Task


def run(task: Task, out: Path) -> None:
    download(task.step["source"], out)
