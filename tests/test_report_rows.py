"""Which experiments share a row of the report."""

from types import SimpleNamespace

from geovw.report.runs import Run, Sweep
from geovw.settings import from_preset


def test_experiments_whose_names_differ_only_by_their_grid_keep_a_row_each(tmp_path):
    (tmp_path / "metrics.json").write_text('{"test": null}')
    grids = {"nb-kd": "kd", "nb": "kd", "nb.beam-5": "kd", "nb-kd-kd": "kd", "nb-uniform": "uniform", "kl-kd": "kd"}
    runs = [
        Run(SimpleNamespace(experiment=name, settings=from_preset("nb", {"grid": grid}), folder=tmp_path), None)
        for name, grid in grids.items()
    ]
    groups = {label: len(own) for label, own in Sweep(runs, "acc161").groups.items()}
    assert groups == {"nb-kd k-d": 1, "nb k-d": 2, "nb-kd-kd k-d": 1, "nb uniform": 1, "kl k-d": 1}
