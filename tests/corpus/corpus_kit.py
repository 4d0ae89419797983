"""Write small corpora and take them through reading and preparation."""

import csv
import json
import tempfile
from pathlib import Path

from geovw.corpus.documents import Tally
from geovw.corpus.parts import Corpus
from geovw.corpus.prepare import prepare
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.sources import read_source

CITY_TABLE = (
    "austin-tx453-us\tamerica/chicago\t30.27\t-97.74\t900000\n"
    "waco-tx309-us\tamerica/chicago\t31.55\t-97.15\t130000\n"
    "sydney-02-au\taustralia/sydney\t-33.87\t151.21\t4000000\n"
)
AUSTIN, WACO, SYDNEY = (30.27, -97.74), (31.55, -97.15), (-33.87, 151.21)


def write(path: Path, content: str, encoding: str = "utf-8") -> Path:
    path.write_bytes(content.encode(encoding))
    return path


def write_csv(path: Path, rows: list[dict], **dialect) -> Path:
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_jsonl(path: Path, rows: list[dict]) -> Path:
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def read(path: Path, *, labelled: bool = True, keep=(), fields=(), **settings) -> tuple[list[dict], Tally]:
    tally = Tally()
    batches = read_documents(path, CorpusSettings(**settings), tally, labelled=labelled, keep=keep, fields=fields)
    return [row for batch in batches for row in batch.to_pylist()], tally


def pick(rows: list[dict], *keys: str) -> list:
    return [row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys) for row in rows]


def counts(tally: Tally) -> dict[str, int]:
    return {reason: entry.count for reason, entry in tally.set_aside.items()}


def build(*paths: Path, hold_out_test: bool = True, **settings) -> Corpus:
    """Read each file in a job of its own, with a spare job, and prepare them."""
    chosen, work = CorpusSettings(**settings), Path(tempfile.mkdtemp(dir=paths[0].parent, prefix="work "))
    folders = []
    for number, job in enumerate([*([path] for path in paths), []]):
        folders.append(work / f"read {number}")
        folders[-1].mkdir()
        read_source(job, chosen, folders[-1])
    (work / "corpus").mkdir()
    prepare(folders, chosen, work / "corpus", hold_out_test=hold_out_test)
    return Corpus(work / "corpus")


def documents(corpus: Corpus) -> list[dict]:
    """Every row with its text and fields."""
    rows = []
    for part in range(corpus.n_parts):
        stored = corpus.read_part(part, ["text", *corpus.fields]).to_pylist()
        rows += [row | rest for row, rest in zip(corpus.rows[corpus.part_rows(part)].to_pylist(), stored, strict=True)]
    return rows


def posts(n: int, **columns) -> list[dict]:
    """Posts around Austin. Each keyword is a column, as a function of the post's number."""
    return [
        {"id": f"p{i}", "text": f"post {i}", "lat": 30 + i / 10_000, "lon": -97.5}
        | {name: make(i) for name, make in columns.items()}
        for i in range(n)
    ]
