"""From a batch or a file to the bytes of its answer."""

import io
import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import orjson
import pyarrow as pa

from geovw.corpus import KEEP_PREFIX
from geovw.corpus.documents import Tally
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError, did_you_mean
from geovw.model.model import Model
from geovw.model.outputs import WRITERS
from geovw.model.prediction import Prediction
from geovw.settings import validated
from geovw.web.refusals import TooLarge
from geovw.web.schema import BYTES_PER_MB, Batch, Document, Limits, Options, Output, Reading, Upload


def answer_batch(model: Model, asked: Batch, output: Output) -> bytes:
    names = ["id", "text", *model.fields]
    rows = [[each.id, *values_of(each, model.fields, f"texts.{at}.fields")] for at, each in enumerate(asked.texts)]
    table = pa.table({name: pa.array([row[at] for row in rows], pa.string()) for at, name in enumerate(names)})
    # A program has its texts at hand, but a saved file is of little use without them.
    return _written(model, [table], [] if output == "json" else ["text"], asked, output)


def answer_file(model: Model, path: Path, asked: Upload, limits: Limits) -> bytes:
    keep = list(dict.fromkeys([*asked.keep, "text"] if asked.output == "html" else asked.keep))
    try:
        batches = _read(path, asked, keep, model.fields, limits)
    except GeovwError as error:
        # The readers speak to someone at a command line, and of the file by its temporary name.
        message = re.sub(r"--set (?=\w+=)", "the option ", str(error)).replace(str(path), asked.name)
        raise type(error)(message) from error
    return _written(model, batches, keep, asked, asked.output)


def warm(model: Model) -> None:
    """Take each path once, so that no request waits for code to be compiled or loaded."""
    document = {"text": "A walk from Paris to London", "fields": dict.fromkeys(model.fields, "")}
    for texts, options in product([[document], [document] * 2], [{}, {"top": 3, "explain": True}]):
        answer_batch(model, Batch.model_validate({"texts": texts, **options}), Output["json"])


def values_of(document: Document, fields: Sequence[str], where: str) -> list[str | None]:
    """The text and then each of the model's fields."""
    for name in document.fields.keys() - set(fields):
        raise GeovwError(f"{where}: the model has no field {name!r}. {did_you_mean(name, fields) if fields else ''}")
    for name in fields:
        if name not in document.fields:
            raise GeovwError(f"{where}: the model needs the field {name!r}, which may be empty.")
    return [document.text, *(document.fields[name] for name in fields)]


def _read(path: Path, asked: Upload, keep: list[str], fields: list[str], limits: Limits) -> list[pa.Table]:
    """All rows before any answer, so that a faulty or oversized file is refused quickly."""
    settings = validated(CorpusSettings, asked.model_dump(include=set(Reading.model_fields)), str(path))
    others = [name for name in keep if name != "text"]
    batches, n_rows, n_bytes = [], 0, 0
    for batch in read_documents(path, settings, Tally(), labelled=False, keep=others, fields=fields):
        needed = batch.select(["id", "text", *fields, *(KEEP_PREFIX + name for name in others)])
        batches.append(needed)
        n_rows, n_bytes = n_rows + len(needed), n_bytes + needed.nbytes
        if n_rows > limits.file_rows or n_bytes > limits.file_mb * BYTES_PER_MB:
            limit = f"{limits.file_rows:,} rows" if n_rows > limits.file_rows else f"{limits.file_mb} MB of text"
            raise TooLarge(f"{path}: this is over the limit of {limit}. `geovw predict` takes a file of any size.")
    return batches


def _written(model: Model, batches: list[pa.Table], keep: list[str], options: Options, output: Output) -> bytes:
    # One thread leaves the other cores to single texts, which someone is waiting for.
    prediction = Prediction(model, keep, threads=1, **options.for_model())
    answers = prediction.over(batches)
    if output == "json":
        rows = pa.concat_tables(answers).to_pylist()
        note = prediction.unfamiliarity()
        return orjson.dumps({"answers": rows, "notes": [note] if note else []})
    file = io.BytesIO()
    WRITERS[f".{output}"](answers, file)
    return file.getvalue()
