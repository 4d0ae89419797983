"""A folder of text files, each one document whose id is its path within the folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from geovw.corpus.columns import LINE
from geovw.corpus.documents import Tally
from geovw.corpus.formats.lines import text_blocks
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import MAX_RECORD_BYTES, batches, oversized
from geovw.errors import GeovwError

SUFFIXES = (".txt", ".text", ".md", ".rst")


def read(path: Path, settings: CorpusSettings, tally: Tally) -> Iterator[pa.Table]:
    visible = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
    files = sorted(file for file in visible if file.suffix.lower() in SUFFIXES and file.is_file())
    if not files:
        raise GeovwError(
            f"{path}: the folder holds no {', '.join(SUFFIXES)} files. To read tables in it, name them: {path}/*.csv."
        )
    for batch in batches(_document(file, path, number, settings) for number, file in enumerate(files, 1)):
        yield batch.select(["id", "text", "line"]).rename_columns(["id", "text", LINE])


def _document(file: Path, folder: Path, number: int, settings: CorpusSettings) -> dict[str, Any]:
    if file.stat().st_size > MAX_RECORD_BYTES:
        raise oversized(str(file))
    text = "".join(text_blocks(file, settings.encoding))
    return {"id": file.relative_to(folder).as_posix(), "text": text, "line": number}
