"""A folder of text files, each one document whose id is its path within the folder."""

from pathlib import Path

from geovw.corpus.columns import LINE, ROW
from geovw.corpus.formats.source import Batches, Record, Source
from geovw.corpus.limits import MAX_RECORD_BYTES, text_too_long
from geovw.corpus.streams import text_chunks
from geovw.errors import GeovwError

SUFFIXES = (".txt", ".text", ".md", ".rst")


def read(source: Source) -> Batches:
    path = source.path
    visible = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
    files = sorted(file for file in visible if file.suffix.lower() in SUFFIXES and file.is_file())
    if not files:
        raise GeovwError(
            f"{path}: the folder holds no {', '.join(SUFFIXES)} files. To read tables in it, name them: {path}/*.csv."
        )

    def parse(file: Path) -> Record:
        if file.stat().st_size > MAX_RECORD_BYTES:
            raise text_too_long(str(file))
        return {"id": file.relative_to(path).as_posix(), "text": "".join(text_chunks(file, source.settings.encoding))}

    return (batch.select(["id", "text", LINE, ROW]) for batch in source.documents(parse, records=enumerate(files, 1)))
