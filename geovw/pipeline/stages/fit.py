from pathlib import Path

from geovw.features.vectors import Vectors
from geovw.features.vocabulary import Vocabulary
from geovw.grids.tree import Layout, Tree
from geovw.pipeline.task import Task
from geovw.runtime.store import load, save
from geovw.training.fit import fit_batch
from geovw.training.problems import batch_parents
from geovw.training.shards import ShardWriter
from geovw.training.vw import start_trainer


def run(task: Task, out: Path) -> None:
    tree, layout = load(task.folder("grid"), "tree", Tree), load(task.folder("grid"), "layout", Layout)
    vectors, vocabulary = load(task.folder("features"), "vectors", Vectors), Vocabulary.open(task.folder("features"))
    writer = ShardWriter(tree, layout, vectors, vocabulary.keys.hashes, task.settings)
    parents = batch_parents(tree, task.share, task.n_shares, root=task.step["root"])
    with start_trainer() as trainer:
        task.cancel = trainer.process.kill
        save(out, "fitted", fit_batch(trainer, writer, parents, task.settings, task.max_memory_mb, out))
