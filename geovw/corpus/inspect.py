"""`geovw inspect`: what geovw makes of a corpus, before any training."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from geovw.corpus.checks import check_on_land, check_tally, degrees_of
from geovw.corpus.columns import field_names
from geovw.corpus.documents import SPLITS, Tally
from geovw.corpus.prepare import corpus_name, may_be_swapped
from geovw.corpus.read import detect_format, read_documents, recognised_columns
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.steps import read_prepared
from geovw.errors import GeovwError
from geovw.geo import sphere, towns

N_LISTED = 5
N_EXAMPLES = 3
EXAMPLE_CHARACTERS = 100
SAMPLE_POINTS = 100_000
FAR_KM = 100.0


@dataclass
class _Survey:
    """Counts over a stream of documents, with every `stride`th point."""

    n_documents: int = 0
    n_characters: int = 0
    splits: Counter[str] = field(default_factory=Counter)
    fields: dict[str, None] = field(default_factory=dict)
    examples: list[dict] = field(default_factory=list)
    degrees: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    stride: int = 1

    def add(self, batch: pa.Table) -> None:
        first = -self.n_documents % self.stride
        self.degrees = np.concatenate([self.degrees, degrees_of(batch)[first :: self.stride]])
        while len(self.degrees) > SAMPLE_POINTS:
            self.degrees, self.stride = self.degrees[::2], self.stride * 2
        self.n_documents += len(batch)
        self.n_characters += pc.sum(pc.utf8_length(batch["text"])).as_py()
        self.splits.update({entry["values"]: entry["counts"] for entry in batch["split"].value_counts().to_pylist()})
        self.fields |= dict.fromkeys(field_names(batch.column_names))
        self.examples += batch.select(["lat", "lon", "text"]).slice(0, N_EXAMPLES - len(self.examples)).to_pylist()


def inspect(paths: Sequence[Path], settings: CorpusSettings) -> RenderableType:
    """Read the files through and describe them. A file that cannot be read at all raises as it would in training."""
    formats = {path: detect_format(path, settings) for path in paths}
    roles = {path: recognised_columns(path, settings) for path in paths[:N_LISTED]}
    lines = [("File", f"{path} ({formats[path]})" + _describe_roles(roles[path])) for path in roles]
    if len(paths) > len(roles):
        lines.append(("", f"and {len(paths) - len(roles):,} more"))
    labelled = bool(settings.labels) or not any(
        "text" in found and not {"lat", "lon"} <= found.keys() for found in roles.values()
    )
    tally, survey = Tally(), _Survey()
    if labelled:
        batches = read_prepared(paths, settings, tally)
    else:
        batches = (batch for path in paths for batch in read_documents(path, settings, tally, labelled=False))
    for batch in batches:
        survey.add(batch)

    lines += _describe_documents(survey)
    lines += [("Set aside", line.replace(" set aside:", ":", 1)) for line in tally.lines()] or [("Set aside", "none")]
    if not labelled:
        lines.append(("Training", "impossible, as no latitude and longitude were found; `geovw predict` can read this"))
    else:
        lines += _describe_places(survey.degrees) if survey.n_documents else []
        name = corpus_name([str(path) for path in paths])
        try:
            check_tally(tally, settings, name)
            if may_be_swapped(formats.values(), settings):
                check_on_land(survey.degrees, name)
        except GeovwError as error:
            lines.append(("Training", f"would stop: {str(error).splitlines()[0]}"))
    return _render(lines)


def _describe_roles(roles: dict[str, str]) -> str:
    return "\n" + ", ".join(f"{role} = {column!r}" for role, column in roles.items()) if roles else ""


def _describe_documents(survey: _Survey) -> list[tuple[str, str]]:
    mean_characters = survey.n_characters / max(survey.n_documents, 1)
    given = ", ".join(f"{split} {survey.splits[split]:,}" for split in SPLITS if survey.splits[split])
    lines = [
        ("Documents", f"{survey.n_documents:,}, of {mean_characters:,.0f} characters on average"),
        ("Fields", ", ".join(survey.fields) or "none"),
        ("Splits", given or "none given"),
    ]
    for example in survey.examples:
        point = "" if example["lat"] is None else f"{example['lat']:.4f}, {example['lon']:.4f}  "
        lines.append(("Examples", point + repr(example["text"][:EXAMPLE_CHARACTERS])))
    return lines


def _describe_places(degrees: np.ndarray) -> list[tuple[str, str]]:
    table = towns.load_towns()
    nearest = table.select(["name", "country", "lat", "lon"]).take(sphere.nearest(degrees, towns.town_degrees(table)))
    near = nearest.filter(sphere.distance_km(degrees, towns.town_degrees(nearest)) <= FAR_KM)
    codes, country_names = near["country"].to_pylist(), towns.packaged("countries")
    countries = (country_names.get(code, {"name": code})["name"] for code in codes)
    places = (f"{name} ({code})" for name, code in zip(near["name"].to_pylist(), codes, strict=True))
    (south, west), (north, east) = degrees.min(axis=0), degrees.max(axis=0)
    return [
        ("Extent", f"latitude {south:.1f} to {north:.1f}, longitude {west:.1f} to {east:.1f}"),
        ("Countries", _commonest(countries, len(degrees))),
        ("Towns", _commonest(places, len(degrees))),
        ("Remote", f"{1 - len(near) / len(degrees):.1%} lie over {FAR_KM:.0f} km from any town"),
    ]


def _commonest(names: Iterable[str], total: int) -> str:
    return ", ".join(f"{name} {count / total:.1%}" for name, count in Counter(names).most_common(N_LISTED)) or "none"


def _render(lines: Sequence[tuple[str, str]]) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    previous = None
    for heading, content in lines:
        # Text keeps square brackets in a user's data from being read as markup.
        table.add_row("" if heading == previous else heading, Text(content))
        previous = heading
    return table
