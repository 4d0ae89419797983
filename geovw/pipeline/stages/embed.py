from pathlib import Path

import numpy as np

from geovw.features.extract import MAX_FIELDS
from geovw.features.vectors import Vectors
from geovw.features.vocabulary import Vocabulary
from geovw.grids.tree import Layout
from geovw.pipeline.task import Task
from geovw.runtime.store import load, save
from geovw.training.embedding import fit_embeddings


def run(task: Task, out: Path) -> None:
    vectors, vocabulary = load(task.folder("features"), "vectors", Vectors), Vocabulary.open(task.folder("features"))
    field = (vocabulary.keys.hashes % MAX_FIELDS).astype(np.uint8)
    labels = load(task.folder("grid"), "layout", Layout).leaf - 1  # The cells of a flat grid are the nodes from 1 on.
    save(out, "embeddings", fit_embeddings(vectors, field, len(vocabulary.recipe.bigrams), labels, task.settings))
