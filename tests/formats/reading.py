"""Call one special reader directly."""

import importlib
from pathlib import Path

from geovw.corpus.documents import Tally
from geovw.corpus.formats.special import READERS
from geovw.corpus.settings import CorpusSettings


def read_as(name: str, path: Path, *, located_only: bool = True, **settings) -> tuple[list[dict], dict]:
    """The rows without their nulls, and each reason for setting aside with its count and whether it is a fault."""
    tally = Tally()
    reader = importlib.import_module(READERS[name])
    tables = reader.read(path, CorpusSettings(**settings), tally, located_only=located_only)
    rows = [{key: cell for key, cell in row.items() if cell is not None} for t in tables for row in t.to_pylist()]
    return rows, {reason: (entry.count, entry.fault) for reason, entry in tally.set_aside.items()}


def pick(rows: list[dict], *keys: str) -> list[tuple]:
    return [tuple(row.get(key) for key in keys) for row in rows]
