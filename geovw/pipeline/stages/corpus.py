from pathlib import Path

from geovw.corpus.prepare import prepare
from geovw.corpus.settings import CorpusSettings
from geovw.pipeline.task import Task


def run(task: Task, out: Path) -> None:
    settings = CorpusSettings(**task.step["settings"])
    prepare(task.folders("read"), settings, out, hold_out_test=task.step["hold_out_test"])
