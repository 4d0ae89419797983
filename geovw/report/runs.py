"""A corpus's finished configurations, what to call them, and which of them dev chooses."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from geovw.model.model import Model, load
from geovw.pipeline.job import Job
from geovw.pipeline.study import IN_PATH, Configuration
from geovw.report.internals import knows_mentions
from geovw.runtime.files import read_json
from geovw.settings import from_preset

FIGURE_NAMES = {"acc161": "acc@161 (%)", "mean_km": "mean error (km)", "median_km": "median error (km)"}
_GRID_NAMES = {"kd": "k-d", "kmeans": "k-means"}
_IN_NOTATION = {*IN_PATH, "beam", "cutoff"}

Item = TypeVar("Item")


def badness(scores: dict[str, Any], figure: str) -> float:
    return -scores[figure] if figure == "acc161" else scores[figure]


def grouped_by(items: Iterable[Item], key: Callable[[Item], Any]) -> dict[Any, list[Item]]:
    """Groups in the order of their first members."""
    groups: dict[Any, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


class Run:
    def __init__(self, configuration: Configuration, job: Job) -> None:
        self.configuration, self.settings, self.job = configuration, configuration.settings, job
        self.folder = Path(configuration.folder)
        self.metrics: dict[str, Any] = read_json(self.folder / "metrics.json")
        self.name = self.method = configuration.experiment.split(".")[0]
        self.grid = _GRID_NAMES.get(self.settings.grid, self.settings.grid)
        self._swept = set(re.findall(r"\.([a-z][a-z0-9_]*)-", configuration.experiment))

    @property
    def label(self) -> str:
        return f"{self.method} {self.grid}"

    @cached_property
    def model(self) -> Model:
        return load(self.folder / "model")

    def predictions(self, split: str) -> pa.Table:
        """In the corpus's order, so that all runs' rows correspond."""
        table = pq.ParquetFile(self.folder / "predictions.parquet").read()
        return table.filter(pc.equal(table["split"], split))

    @property
    def cost(self) -> dict[str, float]:
        """Of all the jobs behind this result, whether or not others share them."""
        jobs = [job for job in read_json(self.folder / "cost.json").values() if job["stage"] != "download"]
        return {"seconds": round(sum(job["seconds"] for job in jobs), 2), "peak_mb": max(j["peak_mb"] for j in jobs)}

    @property
    def cells(self) -> str:
        """The grid's shape in the paper's notation, as in `BK1500, SF12, D3`."""
        settings, size = self.settings, self.settings.size
        first = "auto" if size == "auto" else f"{size:g}°" if settings.grid == "uniform" else f"BK{size:g}"
        return first if settings.depth == 1 else f"{first}, SF{settings.sf}, D{self.metrics['n_levels']}"

    @property
    def parameters(self) -> str:
        """The paper's parameters, then any others that the experiment sweeps."""
        settings = self.settings
        named = [self.cells] if settings.depth == 1 else [self.cells, f"BM{settings.beam}"]
        named += [f"CU{settings.cutoff:g}%"] if settings.cutoff else []
        return ", ".join([*named, *self._spelled(self._swept)])

    @property
    def changes(self) -> str:
        """The remaining settings in which the experiment differs from its preset."""
        usual = from_preset(self.configuration.preset, {})
        changed = {name for name, value in self.settings if value != getattr(usual, name)}
        return ", ".join(self._spelled(changed - self._swept))

    def _spelled(self, names: set[str]) -> list[str]:
        return [f"{name} {_in_brief(value)}" for name, value in self.settings if name in names - _IN_NOTATION]

    @property
    def evidence(self) -> str:
        settings = self.settings
        filtered_out = settings.cutoff and "mentions" not in settings.also_keep
        used = {
            "words": settings.words,
            "mentions": knows_mentions(self.job) and not filtered_out,
            f"metadata ({', '.join(self.metrics['fields'])})": self.metrics["fields"],
            "neighbours": "neighbours" in settings.evidence,
            "gazetteer": "places" in settings.evidence or (settings.cutoff and "places" in settings.also_keep),
            "graph": "graph" in settings.evidence,
        }
        return ", ".join(name for name, is_used in used.items() if is_used)


def _in_brief(value: Any) -> str:
    if isinstance(value, tuple):
        return "+".join(value) or "none"
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else Path(str(value)).name


class Sweep:
    """All the runs on one corpus. Test figures play no part in any choice made here."""

    def __init__(self, runs: list[Run], select_by: str) -> None:
        # Experiments are apt to be called `nb-kd` and `nb-uniform`, since sizes mean different things on each grid.
        taken = {(run.name, run.grid) for run in runs}
        for run in runs:
            if (short := run.name.removesuffix(f"-{run.settings.grid}"), run.grid) not in taken:
                run.method = short
        self.select_by, self.groups = select_by, grouped_by(runs, lambda run: run.label)
        self.runs = [run for group in self.groups.values() for run in group]
        self.split = "test" if runs[0].metrics["test"] else "dev"
        """The split on which the chosen runs are compared."""

    def best(self, runs: Iterable[Run]) -> Run:
        """Among equals, the first in the study."""
        return min(runs, key=lambda run: badness(run.metrics["dev"], self.select_by))

    @cached_property
    def chosen(self) -> list[Run]:
        return [self.best(group) for group in self.groups.values()]

    def example(self, suits: Callable[[Run], Any], preferred: Callable[[Run], Any]) -> Run | None:
        """The best of the chosen runs that suit a figure, and if possible of those that are preferred for it."""
        suitable = list(filter(suits, self.chosen))
        return self.best(list(filter(preferred, suitable)) or suitable) if suitable else None
