"""From a batch or a file to the bytes of its answer."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa

from geovw.corpus import KEEP_PREFIX
from geovw.corpus.columns import find_column
from geovw.corpus.documents import Tally
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError, did_you_mean
from geovw.maps.map_page import About, write_map
from geovw.model.model import Model
from geovw.model.outputs import WRITERS
from geovw.model.prediction import Prediction
from geovw.model.tagging import tag
from geovw.settings import validated
from geovw.web.refusals import TooLarge
from geovw.web.schema import BYTES_PER_MB, Batch, Document, Export, Limits, Options, Output, Reading, Spans, Upload


def answer_batch(model: Model, asked: Batch, output: Output) -> bytes:
    names = ["id", "text", *model.fields]
    rows = [[each.id, *values_of(each, model.fields, f"texts.{at}.fields")] for at, each in enumerate(asked.texts)]
    table = pa.table({name: pa.array([row[at] for row in rows], pa.string()) for at, name in enumerate(names)})
    # A program has its texts at hand, but a saved file is of little use without them.
    return _written(model, [table], [] if output == "json" else ["text"], asked, output)


def answer_file(model: Model, path: Path, asked: Upload, limits: Limits) -> bytes:
    keep = list(dict.fromkeys([*asked.keep, "text"] if asked.output == "html" else asked.keep))
    try:
        settings = validated(CorpusSettings, asked.model_dump(include=set(Reading.model_fields)), str(path))
        stand_ins = _stand_ins(path, settings, asked.field, model)
        batches = _read(path, settings, keep, model, stand_ins, limits)
    except GeovwError as error:
        # The readers speak to someone at a command line, and of the file by its temporary name.
        message = re.sub(r"--set (?=\w+=)", "the option ", str(error)).replace(str(path), asked.name)
        raise type(error)(message) from error
    notes = [f"{asked.name} has no column {name!r}, so every row got {value!r}." for name, value in stand_ins.items()]
    return _written(model, batches, keep, asked, asked.output, source=asked.name, notes=notes)


def tag_texts(model: Model, texts: list[str | None], spans: list[Spans] | None, options: dict[str, Any]) -> bytes:
    return orjson.dumps({"names": tag(model, texts, spans=spans, threads=1, **options).to_pylist()})


def export(body: bytes, output: str) -> bytes:
    try:
        asked = Export.model_validate_json(body)
        # A browser writes 48.0 as 48, and a column of blanked answers has no type at all.
        points = {name: pa.array(asked.columns[name], pa.float64()) for name in ("lat", "lon")}
        table = pa.table(asked.columns | points)
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise GeovwError("The body is not a table of answers.") from error
    return _as_file([table], output, asked.about)


def warm(model: Model) -> None:
    """Take each path once, so that no request waits for code to be compiled or loaded."""
    document = {"text": "A walk from Paris to London", "fields": dict.fromkeys(model.fields, "")}
    for texts, options in product([[document], [document] * 2], [{}, {"top": 3, "explain": True}]):
        answer_batch(model, Batch.model_validate({"texts": texts, **options}), Output["json"])
    if model.can_tag:
        tag_texts(model, ["A walk from Paris to London"], None, {})


def values_of(document: Document, fields: Sequence[str], where: str) -> list[str | None]:
    """The text and then each of the model's fields."""
    _check_known(document.fields, fields, where)
    for name in fields:
        if name not in document.fields:
            raise GeovwError(f"{where}: the model needs the field {name!r}, which may be empty.")
    return [document.text, *(document.fields[name] for name in fields)]


def _check_known(names: Iterable[str], fields: Sequence[str], where: str) -> None:
    for name in set(names) - set(fields):
        raise GeovwError(f"{where}: the model has no field {name!r}. {did_you_mean(name, fields) if fields else ''}")


def _documents(path: Path, settings: CorpusSettings, model: Model, **columns: Any) -> Iterator[pa.Table]:
    text_column = model.manifest.get("text_column")
    return read_documents(path, settings, Tally(), labelled=False, trained_on=text_column, **columns)


def _stand_ins(path: Path, settings: CorpusSettings, assignments: list[str], model: Model) -> dict[str, str]:
    """The values that were given for fields which the file lacks."""
    given = {name: value for name, _, value in (assignment.partition("=") for assignment in assignments)}
    _check_known(given, model.fields, "field")
    first = next(_documents(path, settings, model), None) if given else None
    return {name: value for name, value in given.items() if first is None or not find_column(name, first.column_names)}


def _read(
    path: Path, settings: CorpusSettings, keep: list[str], model: Model, stand_ins: dict[str, str], limits: Limits
) -> list[pa.Table]:
    """All rows before any answer, so that a faulty or oversized file is refused quickly."""
    others = [name for name in keep if name != "text" and name not in stand_ins]
    in_file = [name for name in model.fields if name not in stand_ins]
    batches, n_rows, n_bytes = [], 0, 0
    for batch in _documents(path, settings, model, keep=others, fields=in_file):
        needed = batch.select(["id", "text", *in_file, *(KEEP_PREFIX + name for name in others)])
        for name, value in stand_ins.items():
            column = pa.repeat(value, len(batch))
            needed = needed.append_column(name, column).append_column(KEEP_PREFIX + name, column)
        batches.append(needed)
        n_rows, n_bytes = n_rows + len(needed), n_bytes + needed.nbytes
        if n_rows > limits.file_rows or n_bytes > limits.file_mb * BYTES_PER_MB:
            limit = f"{limits.file_rows:,} rows" if n_rows > limits.file_rows else f"{limits.file_mb} MB of text"
            raise TooLarge(f"{path}: this is over the limit of {limit}. `geovw predict` takes a file of any size.")
    return batches


def _written(
    model: Model,
    batches: list[pa.Table],
    keep: list[str],
    options: Options,
    output: Output,
    *,
    source: str = "",
    notes: Sequence[str] = (),
) -> bytes:
    # One thread leaves the other cores to single texts, which someone is waiting for.
    prediction = Prediction(model, keep, threads=1, **options.for_model())
    answers = prediction.over(batches)
    if output != "json":
        return _as_file(answers, output, About(source, prediction.kept_names, options.for_model()))
    rows = pa.concat_tables(answers).to_pylist()
    warnings = filter(None, [prediction.unfamiliarity(), prediction.crowding()])
    return orjson.dumps({"answers": rows, "notes": [*notes, *warnings]})


def _as_file(answers: Iterable[pa.Table], output: str, about: About) -> bytes:
    file = io.BytesIO()
    if output == "html":
        write_map(answers, file, about)
    else:
        WRITERS[f".{output}"](answers, file)
    return file.getvalue()
