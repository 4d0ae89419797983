"""Finding a corpus's wrong coordinates: each row is answered by a model that did not see it."""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from geovw.corpus.documents import Tally
from geovw.corpus.parts import Corpus
from geovw.errors import GeovwError
from geovw.evaluation.labelled import corpus_documents
from geovw.geo.sphere import degrees_of, spread_km
from geovw.model.outputs import writer_for
from geovw.pipeline.train import train_model
from geovw.runtime.publishing import output_stream

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["id", "lat", "lon", "predicted_lat", "predicted_lon", "error_km", "suspicion"]
MAX_FOLDS = 20
ROWS_ON_A_MAP = 1000
# Added to each radius, as a share of the corpus's spread. Without it, near misses of very sharp answers come first.
_SLACK_SHARE = 0.05
_FROM_ANSWERS = {
    "predicted_place": "place",
    "predicted_country": "country",
    "predicted_admin1_name": "admin1_name",
    "confidence": "confidence",
    "radius_km": "radius_km",
}


def audit(
    corpus: Any,
    *,
    keep: Sequence[str] = (),
    folds: int = 3,
    preset: str = "full",
    cores: int | None = None,
    **settings: Any,
) -> "pd.DataFrame":
    """Every usable row of a corpus, with the likeliest wrong coordinates first.

    The columns are `id`, `lat`, `lon`, `predicted_lat`, `predicted_lon`, `error_km` and `suspicion`, then those in
    `keep`. `folds` models are trained, each without the rows that it answers. The rest is as for `train`.
    """
    keep = [keep] if isinstance(keep, str) else keep
    rows, _ = audited(corpus, keep, folds, preset, settings, cores, quiet=True)
    return rows.select(list(dict.fromkeys([*COLUMNS, *keep]))).to_pandas()


def write_audit(
    sources: Sequence[str],
    output: Path | None,
    keep: Sequence[str],
    folds: int,
    preset: str,
    settings: dict[str, Any],
    cores: int | None,
) -> None:
    """The command: a table, or a map of its first rows, and a summary on standard error."""
    write = writer_for(
        output, source=Path(sources[0]).name, kept=[name for name in keep if name not in (*COLUMNS, *_FROM_ANSWERS)]
    )
    if output and output.exists() and any(Path(name).exists() and output.samefile(name) for name in sources):
        raise GeovwError(f"{output}: this is the input. Name another file for the audit.")
    is_map = output is not None and output.suffix.lower() == ".html"
    shown = list(dict.fromkeys([*COLUMNS, *([*_FROM_ANSWERS, "text"] if is_map else []), *keep]))
    # Opened first, so that an output that cannot be written is known before the training.
    with output_stream(output) as stream:
        rows, tally = audited(sources, shown, folds, preset, settings, cores, quiet=False)
        write([rows.select(shown)[: ROWS_ON_A_MAP if is_map else None]], stream)
    error_km = rows["error_km"].drop_null().to_numpy()
    summary = f"Audited {len(rows):,} rows in {folds} folds. The median error is {np.median(error_km):,.1f} km."
    summary += f" The map has the first {ROWS_ON_A_MAP:,}." if is_map and len(rows) > ROWS_ON_A_MAP else ""
    print(summary, *tally.lines(), sep="\n", file=sys.stderr)


def audited(
    corpus: Any,
    keep: Sequence[str],
    folds: int,
    preset: str,
    settings: dict[str, Any],
    cores: int | None,
    *,
    quiet: bool,
) -> tuple[pa.Table, Tally]:
    """The ranked rows with at least the columns `keep`, and what was set aside."""
    if not 2 <= folds <= MAX_FOLDS:
        raise GeovwError(f"folds must be from 2 to {MAX_FOLDS}.")
    parts = []
    with TemporaryDirectory(prefix="geovw-", ignore_cleanup_errors=True) as scratch:
        # One folder serves every fold, so the corpus is read once.
        model, work = Path(scratch, "model"), Path(scratch, "work")
        for fold in range(folds):
            if not quiet:
                print(f"Training fold {fold + 1} of {folds}.", file=sys.stderr)
            of_fold = settings | {"folds": folds, "fold": fold}
            result, corpus_folder = train_model(corpus, model, preset, of_fold, cores, work, quiet=True)
            prepared = Corpus(corpus_folder)
            parts.append(_answers(result, prepared, keep))
        tally = prepared.tally
    return ranked(pa.concat_tables(parts)), tally


def _answers(result: Path, corpus: Corpus, keep: Sequence[str]) -> pa.Table:
    """One fold's rows. A blank text has no answer, and so no error."""
    answers = pq.read_table(result / "predictions.parquet").filter(pc.field("split") == "test")
    columns = {"id": answers["id"], "lat": answers["gold_lat"], "lon": answers["gold_lon"]}
    columns |= {"predicted_lat": answers["lat"], "predicted_lon": answers["lon"]}
    columns["error_km"] = pa.array(answers["error_km"].to_numpy().round(3), mask=answers["lat"].is_null().to_numpy())
    columns |= {name: answers[source] for name, source in _FROM_ANSWERS.items()}
    if wanted := [name for name in keep if name not in columns and name not in COLUMNS]:
        fields = [name for name in wanted if name not in ("text", *corpus.rows.column_names)]
        documents = corpus_documents(corpus, fields).select(wanted).take(answers["row"])
        columns |= {name: documents[name].cast(pa.string()) for name in wanted}
    return pa.table(columns)


def ranked(rows: pa.Table) -> pa.Table:
    """With `suspicion`, greatest first: error / (error + radius + slack), which is a half at the answer's edge."""
    error_km, slack_km = rows["error_km"].to_numpy(), _SLACK_SHARE * spread_km(degrees_of(rows))
    suspicion = error_km / (error_km + rows["radius_km"].to_numpy() + slack_km)
    rows = rows.append_column("suspicion", pa.array(suspicion.round(6), mask=np.isnan(suspicion)))
    return rows.sort_by([("suspicion", "descending"), ("id", "ascending")])
