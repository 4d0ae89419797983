"""Documents with known points, read for a model that is already trained."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import parts
from geovw.corpus.checks import check_tally, count_aside
from geovw.corpus.columns import CITY
from geovw.corpus.dataframe import is_frame, write_frame
from geovw.corpus.documents import SCHEMA, Tally
from geovw.corpus.prepare import corpus_name, prepare
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.sources import fingerprint, read_source
from geovw.corpus.steps import read_prepared
from geovw.errors import GeovwError
from geovw.evaluation.exposure import learned_rows, points_digest, row_keys
from geovw.model.model import Model
from geovw.settings import validated

# A model keeps only the names of these settings' files, so they must be given again.
_FILE_SETTINGS = ("labels", "cities", "geo_tags")
_READING_SETTINGS = (
    "format",
    "encoding",
    "sheet",
    "text_column",
    "lat_column",
    "lon_column",
    "point_column",
    "point_order",
)


@dataclass
class Labelled:
    """Documents in `SCHEMA`, with some fields and perhaps `CITY`. Their text is mapped from disk."""

    paths: Sequence[Path]
    settings: CorpusSettings
    rows: pa.Table
    tally: Tally
    split: str = "all"
    n_in_files: int = 0
    files_digest: str = ""
    """The number of documents in all splits, and the `points_digest` of them."""
    is_verified: bool = False
    """Whether these are known to be the very rows that the model had in this split."""

    @property
    def name(self) -> str:
        return corpus_name(list(map(str, self.paths)))

    def __iter__(self) -> Iterator[pa.Table]:
        return (pa.Table.from_batches([batch]) for batch in self.rows.to_batches() if len(batch))

    def choose(self, split: str) -> None:
        self.split, self.n_in_files, self.files_digest = split, len(self.rows), points_digest(self.rows)
        if split != "all":
            self.rows = self.rows.filter(pc.equal(self.rows["split"], split))


def gold_of(documents: pa.Table) -> pa.Table:
    """`Labelled` rows without their fields, and with the gold city, if they have one, as `city`."""
    gold = documents.select(SCHEMA.names)
    return gold.append_column("city", documents[CITY]) if CITY in documents.column_names else gold


@contextmanager
def as_paths(corpus: Any) -> Iterator[list[Path]]:
    """A caller's path, paths or table, as files."""
    if is_frame(corpus) or isinstance(corpus, Mapping):
        with TemporaryDirectory(prefix="geovw-") as scratch:
            write_frame(corpus if is_frame(corpus) else pa.table(corpus), path := Path(scratch, "documents.parquet"))
            try:
                yield [path]
            except GeovwError as error:
                raise GeovwError(str(error).replace(str(path), f"the {type(corpus).__name__}")) from None
    else:
        yield [Path(name) for name in ([corpus] if isinstance(corpus, str | os.PathLike) else corpus)]


def read_labelled(
    paths: Sequence[Path], settings: CorpusSettings, fields: Sequence[str], trained_on: str | None = None
) -> Labelled:
    """All the usable rows of some files, in the splits that the files give."""
    tally, name, wanted = Tally(), corpus_name(list(map(str, paths))), {*SCHEMA.names, *fields, CITY}
    batches = read_prepared(paths, settings, tally, fields=fields, trained_on=trained_on)
    with TemporaryDirectory(prefix="geovw-", ignore_cleanup_errors=True) as scratch:
        needed = (batch.select([name for name in batch.column_names if name in wanted]) for batch in batches)
        tables = [parts.map_table(file) for file in parts.write_parts(needed, Path(scratch))]
    check_tally(tally, settings, name)
    return Labelled(paths, settings, pa.concat_tables(tables, promote_options="default"), tally)


def held_out(
    model: Model, paths: Sequence[Path], given: dict[str, Any], fields: Sequence[str], split: str | None, usual: str
) -> Labelled:
    """The rows of one split that the model did not learn from, unless that split is `train`.

    With no `split` named, files that have splits, or that the model was trained on, give `usual`, and others give all
    their rows. `given` are corpus settings, and `fields` are wanted beside the model's.
    """
    fields, record = list(dict.fromkeys([*model.fields, *fields])), model.manifest.get("corpus")
    settings = validated(CorpusSettings, given, "settings")
    if record and (as_trained := _training_settings(record, paths, given)):
        labelled = _from_own_corpus(model, paths, as_trained, fields, usual if split in (None, "all") else str(split))
    else:
        labelled = read_labelled(paths, settings, fields, record and record["text_column"])
        has_splits = labelled.rows["split"].null_count < len(labelled.rows)
        labelled.choose(split or (usual if has_splits else "all"))
        if not len(labelled.rows):
            cause = "" if has_splits else ": it has no split column, and the model has no record of training on it"
            raise GeovwError(
                f"{labelled.name}: no document is in the {labelled.split} split{cause}. "
                "If the model has seen none of its rows, use --split all."
            )
        if split != "train":
            _set_aside_learned(model, labelled)
    return labelled


def _training_settings(record: dict[str, Any], paths: Sequence[Path], given: dict[str, Any]) -> CorpusSettings | None:
    """The settings that repeat the model's own reading of these files, or None if it was trained on none of them."""
    recorded = {key: value for key, value in record["settings"].items() if key not in _FILE_SETTINGS}
    # Another sheet of the same workbook, or other labels for the same posts, are other documents.
    files = {key: value for key, value in given.items() if key in (*_FILE_SETTINGS, "sheet")}
    labels = {Path(name).name for name in validated(CorpusSettings, files, "settings").labels}
    if labels and record["settings"].get("labels") and labels.isdisjoint(record["settings"]["labels"]):
        return None
    # A corpus that was saved anew may need other settings to be read, but the same ones to be split.
    splitting = {key: value for key, value in recorded.items() if key not in _READING_SETTINGS}
    as_recorded, as_given = recorded | files, splitting | given
    for values in [as_recorded] if as_recorded == as_given else [as_recorded, as_given]:
        with suppress(GeovwError):
            settings = validated(CorpusSettings, values, "settings")
            if any(fingerprint(path, settings) in record["sources"] for path in paths):
                return validated(CorpusSettings, values | given, "settings")
    return None


def _from_own_corpus(
    model: Model, paths: Sequence[Path], settings: CorpusSettings, fields: Sequence[str], split: str
) -> Labelled:
    """The very rows that were in this split when the model was trained."""
    record, name = model.manifest["corpus"], corpus_name(list(map(str, paths)))
    if split not in record["digests"]:
        raise GeovwError(
            f"{name}: the model was trained on this, and held out no {split} rows. Use a file that it has not seen, or "
            "train with --set hold_out_test=true."
        )
    labelled = read_labelled(paths, settings, fields)
    labelled.choose(split)
    if points_digest(labelled.rows) != record["digests"][split]:
        labelled = read_split(paths, settings, fields, split, hold_out_test=record["hold_out_test"])
    if points_digest(labelled.rows) != record["digests"][split]:
        raise GeovwError(
            f"{name}: the model was trained on this, but its {split} rows cannot be found again. Give the same files "
            "and corpus settings as in training, or only files that it has not seen."
        )
    labelled.is_verified = True
    return labelled


def read_split(
    paths: Sequence[Path], settings: CorpusSettings, fields: Sequence[str], split: str, *, hold_out_test: bool
) -> Labelled:
    """One of the very splits that the workflow makes."""
    with TemporaryDirectory(prefix="geovw-", ignore_cleanup_errors=True) as scratch:
        read, prepared = Path(scratch, "read"), Path(scratch, "corpus")
        read.mkdir()
        prepared.mkdir()
        read_source(paths, settings, read, fields=fields)
        prepare([read], settings, prepared, hold_out_test=hold_out_test)
        corpus = parts.Corpus(prepared)
        labelled = Labelled(paths, settings, corpus_documents(corpus, fields), corpus.tally)
    labelled.choose(split)
    return labelled


def corpus_documents(corpus: parts.Corpus, fields: Sequence[str] = ()) -> pa.Table:
    """A prepared corpus in the shape of `Labelled.rows`."""
    texts = pa.concat_tables(corpus.read_part(part, ["text", *fields]) for part in range(corpus.n_parts))
    columns = {name: corpus.rows[name] for name in SCHEMA.names if name != "text"}
    columns |= {CITY: corpus.rows["city"]} if "city" in corpus.rows.column_names else {}
    return pa.table(columns | {name: texts[name] for name in texts.column_names})


def _set_aside_learned(model: Model, labelled: Labelled) -> None:
    """Another file than the model's corpus may still hold some of its rows."""
    if (learned := learned_rows(model.manifest, model.arrays)) is None:
        return
    rows = labelled.rows
    is_learned = learned.among(np.concatenate([row_keys(batch) for batch in labelled]))
    if is_learned.all():
        raise GeovwError(f"{labelled.name}: the model learned from all these rows. Use a file that it has not seen.")
    count_aside(
        labelled.tally, "the model learned from it", is_learned, lambda row: f"id {rows['id'][row]}", fault=False
    )
    labelled.rows = rows.filter(~is_learned) if is_learned.any() else rows
