"""How a model ranks its cells for one document, level by level."""

from collections.abc import Sequence

import numpy as np

from geovw.model.model import Model
from geovw.report.internals import Grid, cell_scorer


def ranked_levels(model: Model, grid: Grid, document: Sequence[str]) -> list[np.ndarray]:
    """The cells that compete at each level of the beam search, best first. A leaf in the beam competes again."""
    score, first_child = cell_scorer(model, document), grid.tree.first_child
    kept, levels = np.zeros(1, int), []
    while grid.tree.n_children[kept].any():
        cells = np.concatenate([range(first_child[node], first_child[node + 1]) or [node] for node in kept])
        levels.append(cells[np.argsort(-score(cells), kind="stable")])
        kept = levels[-1][: model.settings["beam"]]
    return levels
