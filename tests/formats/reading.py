"""Call one reader directly."""

from pathlib import Path

from geovw.corpus.columns import LINE, ROW
from geovw.corpus.documents import Tally
from geovw.corpus.formats import FORMATS
from geovw.corpus.formats.source import Source
from geovw.corpus.settings import CorpusSettings


def read_as(name: str, path: Path, *, located_only: bool = True, **settings) -> tuple[list[dict], dict]:
    """The rows without their nulls, and each reason for setting aside with its count and whether it is a fault."""
    source = Source(path, FORMATS[name], CorpusSettings(**settings), Tally(), located_only)
    tables = [table.drop_columns(ROW).rename_columns({LINE: "line"}) for table in source.batches()]
    rows = [{key: cell for key, cell in row.items() if cell is not None} for t in tables for row in t.to_pylist()]
    return rows, {reason: (entry.count, entry.fault) for reason, entry in source.tally.set_aside.items()}


def pick(rows: list[dict], *keys: str) -> list[tuple]:
    return [tuple(row.get(key) for key in keys) for row in rows]
