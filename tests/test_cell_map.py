"""The figure of a text's cells, on every kind of grid."""

import numpy as np
import pandas as pd
import pytest

from geovw import load
from geovw.report.cell_map import cell_map, panels_for
from geovw.report.internals import grid_of
from tests.world import COMMON, TOWNS, documents, geovw, run_here

GRIDS = {
    "kmeans": ("hierlr", {"grid": "kmeans", "sf": 3, "leaf_documents": 30}),
    "kd": ("hierlr", {"grid": "kd", "size": 120, "sf": 3, "depth": 3}),
    "uniform": ("hierlr", {"grid": "uniform", "size": 30, "sf": 4, "depth": 3}),
    "city": ("hierlr", {"grid": "city", "sf": 3}),
    "flat": ("nb", {"grid": "uniform", "size": 5, "smoothing": 10}),
}


@pytest.mark.parametrize("kind", GRIDS)
def test_the_last_panel_numbers_the_decoders_best_leaf_first(tmp_path, kind):
    # Towns of unequal size put leaves at different levels, and texts of two towns make the search change its mind.
    rows = documents(900)
    pd.concat([rows[rows.index % 4 == 0], rows[rows.index % 4 > 0][:240]]).to_csv(tmp_path / "rows.csv", index=False)
    preset, settings = GRIDS[kind]
    model = load(run_here(tmp_path, tmp_path / "rows.csv", preset, **settings) / "model")
    words, random = [*COMMON, *" ".join(town[2] for town in TOWNS.values()).split()], np.random.default_rng(0)
    texts, grid = [" ".join(random.choice(words, 4)) for _ in range(200)], grid_of(model)
    answers, overtaking = model.predict(texts), []
    for text, answer in zip(texts, answers.itertuples(), strict=True):
        last = panels_for(model, grid, [text])[-1]
        assert grid.tree.n_children[last.cells[0]] == 0
        assert grid.degrees[last.cells[0]].tolist() == [answer.lat, answer.lon]
        assert last.view.holds(grid.degrees[last.cells[:1]]).all()
        if last.level > grid.tree.level[last.cells[0]]:
            overtaking.append(answer)
    assert overtaking or kind != "kmeans"

    answer = overtaking[0] if overtaking else next(answers.itertuples())
    figure, leaf = cell_map(model, [texts[answer.Index]]), model.ranked_levels([texts[answer.Index]])[-1][0]
    *_, last_panel, _colour_bar = figure.axes
    (lon, lat), point = next(text.xy for text in last_panel.texts if text.get_text() == "1"), [answer.lat, answer.lon]
    south, west, north, east = np.tile(point, 2) if grid.boxes is None else grid.boxes[leaf]
    assert south - 1e-6 <= lat <= north + 1e-6
    assert (lon - west + 1e-6) % 360 <= east - west + 2e-6
    assert answer.place in figure.get_suptitle()


def test_cells_that_do_not_depend_on_the_text_are_not_ranked_for_it(tmp_path):
    refused = geovw("cells", "world", "--text", "Bergen", "-o", tmp_path / "ranks.png", status=1)
    assert "ranks its cells by population" in refused.stderr
