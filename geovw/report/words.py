"""The tables of words: those that weigh most for each cell, and those with the most and least information gain."""

from itertools import zip_longest

import numpy as np

from geovw.geo.sphere import degrees_of, distance_km, nearest
from geovw.geo.towns import load_towns
from geovw.report import internals
from geovw.report.runs import Run
from geovw.report.table import Cell, Table

N_CELLS, N_ROWS = 8, 20
_LARGEST_TOWNS, _TOWN_REACH_KM = 30_000, 50.0


def weight_table(run: Run) -> Table | None:
    """For a logistic regression whose root has several children."""
    features, weights = internals.root_weights(run.model)
    # The root's children are the nodes from 1 on.
    fullest = np.argsort(-run.job.grid[0].n_documents[1 : 1 + weights.shape[1]], kind="stable")[:N_CELLS]
    tops = [np.argsort(-weights[:, cell], kind="stable")[:N_ROWS] for cell in fullest]
    tops = [top[weights[top, cell] > 0] for cell, top in zip(fullest, tops, strict=True)]
    spellings = internals.spell(run.job, run.model, features[np.concatenate(tops)])
    if not spellings:
        return None
    cities, columns, records = largest_cities(run, fullest + 1), [], []
    for cell, city, top in zip(fullest.tolist(), cities, tops, strict=True):
        columns.append([spellings[feature] for feature in features[top]])
        for rank, (word, weight) in enumerate(zip(columns[-1], weights[top, cell].tolist(), strict=True), 1):
            records.append({"cell": cell + 1, "city": city, "rank": rank, "word": word, "weight": round(weight, 4)})
    caption = (
        f"The words with the greatest logistic regression weights for the {len(fullest)} fullest first-level cells of "
        f"{run.label} ({run.parameters}). Each cell is named after its largest city."
    )
    return Table("top-words", caption, cities, len(cities), [_rows(columns)], records)


def largest_cities(run: Run, cells: np.ndarray) -> list[str]:
    """A city counts only if documents lie near it, since an outer k-d cell can reach far beyond the corpus."""
    grid, (_, layout), documents = internals.grid_of(run.model), run.job.grid, run.job.training_degrees()
    towns = load_towns(run.settings.geonames_file)
    large = degrees_of(towns[:_LARGEST_TOWNS])
    neighbour = nearest(large, documents)
    is_near = distance_km(large, documents[neighbour]) <= _TOWN_REACH_KM
    cell_of_neighbour, names = grid.ancestors(layout.leaf[neighbour], 1), []
    for cell in cells:
        inside = cell_of_neighbour == cell
        if grid.boxes is not None:
            inside = ((grid.boxes[cell, :2] <= large) & (large <= grid.boxes[cell, 2:])).all(axis=1)
        found = np.flatnonzero(inside & is_near)
        town = found[0] if len(found) else nearest(grid.degrees[[cell]], degrees_of(towns))[0]
        names.append(towns["name"][town].as_py())
    return names


def gain_table(run: Run) -> Table | None:
    """For a method that counts words."""
    features, gains = internals.words_by_gain(run.job)
    n_shown = min(2 * N_ROWS, len(features) // 2)
    if not n_shown:
        return None
    ranks = np.r_[:n_shown, len(features) - n_shown : len(features)].tolist()
    spellings = internals.spell(run.job, run.model, features[ranks])
    words = [spellings[feature] for feature in features[ranks]]
    records = [
        {"rank": rank + 1, "word": word, "gain_ratio": round(float(gains[rank]), 6)}
        for rank, word in zip(ranks, words, strict=True)
    ]
    columns = {}
    for end, its_words in (("Top", words[:n_shown]), ("Bottom", words[n_shown:][::-1])):
        for first in range(0, n_shown, N_ROWS):
            columns[f"{end} {first + 1}–{min(first + N_ROWS, n_shown)}"] = its_words[first : first + N_ROWS]
    caption = (
        f"The top and bottom {n_shown} by information gain ratio, of the {len(features):,} alphabetic words that "
        f"occur {run.settings.min_count} times or more, on the {run.grid} grid at {run.cells}."
    )
    return Table("igr-words", caption, list(columns), len(columns), [_rows(list(columns.values()))], records)


def _rows(columns: list[list[str]]) -> list[list[Cell]]:
    return [list(map(Cell, row)) for row in zip_longest(*columns, fillvalue="")]
