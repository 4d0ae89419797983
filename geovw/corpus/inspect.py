"""`geovw inspect`: what geovw makes of a corpus, before any training."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from geovw.corpus import parts
from geovw.corpus.checks import check_tally
from geovw.corpus.columns import field_names
from geovw.corpus.documents import SPLITS, Tally
from geovw.corpus.prepare import corpus_name, divide
from geovw.corpus.read import detect_format, read_documents, recognised_columns
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.splits import Splitter
from geovw.corpus.steps import read_prepared, with_offsets
from geovw.errors import GeovwError
from geovw.geo import sphere, towns
from geovw.geo.geonames import packaged
from geovw.geo.sphere import degrees_of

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

    def add(self, batch: pa.Table) -> pa.Table:
        first = -self.n_documents % self.stride
        self.degrees = np.concatenate([self.degrees, degrees_of(batch)[first :: self.stride]])
        while len(self.degrees) > SAMPLE_POINTS:
            self.degrees, self.stride = self.degrees[::2], self.stride * 2
        self.n_documents += len(batch)
        self.n_characters += pc.sum(pc.utf8_length(batch["text"])).as_py()
        self.splits.update({entry["values"]: entry["counts"] for entry in batch["split"].value_counts().to_pylist()})
        self.fields |= dict.fromkeys(field_names(batch.column_names))
        self.examples += batch.select(["lat", "lon", "text"]).slice(0, N_EXAMPLES - len(self.examples)).to_pylist()
        return batch


def inspect(paths: Sequence[Path], settings: CorpusSettings) -> RenderableType:
    """Read the files through and describe them. A file that cannot be read at all raises as it would in training."""
    formats = {path: detect_format(path, settings) for path in paths}
    roles = {path: recognised_columns(path, settings) for path in paths[:N_LISTED]}
    lines = [("File", f"{path} ({formats[path]})" + _describe_roles(roles[path])) for path in roles]
    if len(paths) > len(roles):
        lines.append(("", f"and {len(paths) - len(roles):,} more"))
    labelled = bool(settings.labels) or not any(map(_lacks_points, roles.values()))
    tally, survey = Tally(), _Survey()
    if labelled:
        verdict = _try_preparation(paths, set(formats.values()), settings, tally, survey)
    else:
        for path in paths:
            for batch in read_documents(path, settings, tally, labelled=False):
                survey.add(batch)
        verdict = "impossible, as no latitude and longitude were found; `geovw predict` can read this"

    lines += _describe_documents(survey)
    lines += [("Set aside", line.replace(" set aside:", ":", 1)) for line in tally.lines()] or [("Set aside", "none")]
    if labelled and survey.n_documents:
        lines += _describe_places(survey.degrees)
    return _render([*lines, ("Training", verdict)])


def _lacks_points(roles: dict[str, str]) -> bool:
    return "text" in roles and "point" not in roles and not {"lat", "lon"} <= roles.keys()


def _try_preparation(
    paths: Sequence[Path], formats: set[str], settings: CorpusSettings, tally: Tally, survey: _Survey
) -> str:
    """Survey the documents on their way to being split, and say what training would say."""
    name = corpus_name([str(path) for path in paths])
    with TemporaryDirectory(prefix="geovw-") as scratch:
        files = parts.write_parts(map(survey.add, read_prepared(paths, settings, tally)), Path(scratch))
        batches = (with_offsets(parts.map_table(file)) for file in files)
        try:
            check_tally(tally, settings, name)
            divide(files, batches, formats, Splitter(settings, name, hold_out_test=False), tally)
        except GeovwError as error:
            return f"would stop: {str(error).splitlines()[0]}"
    return str(tally.people)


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
    nearest = table.select(["name", "country", "lat", "lon"]).take(sphere.nearest(degrees, degrees_of(table)))
    near = nearest.filter(sphere.distance_km(degrees, degrees_of(nearest)) <= FAR_KM)
    codes, country_names = near["country"].to_pylist(), packaged("countries")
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
