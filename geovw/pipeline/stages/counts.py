from pathlib import Path

from geovw.pipeline.job import Job
from geovw.pipeline.task import Task
from geovw.runtime.store import save
from geovw.training.counts import count_words


def run(task: Task, out: Path) -> None:
    job = Job(task)
    (tree, layout), rows = job.grid, job.rows("train")
    users = job.users(rows) if job.settings.frequency == "user" else None
    parts = job.each_part(rows, job.training_bags())
    save(out, "counts", count_words(parts, layout.leaf, users, job.vocabulary.size, len(tree.parent)))
