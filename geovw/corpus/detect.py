"""Which reader suits a file."""

import re
from pathlib import Path

from geovw.corpus.documents import Tally
from geovw.corpus.formats import FORMATS, signatures
from geovw.corpus.formats.delimited import guess_header
from geovw.corpus.formats.source import Source
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import STDIN, open_binary
from geovw.errors import GeovwError, did_you_mean

AIRPORTS = Path("airports")
ALIASES = {"tsv": "csv", "json": "jsonl", "xlsx": "excel"}
HEAD_BYTES = 2**16

_ZIP = b"PK\x03\x04"
_BINARY_STARTS = {b"PAR1": "parquet", _ZIP: "excel", b"\xd0\xcf\x11\xe0": "excel"}


def detect_format(path: Path, settings: CorpusSettings, trained_on: str | None = None) -> str:
    """The name of the reader for a file or folder: the `format` setting, else what its name and start suggest."""
    name = ALIASES.get(settings.format, settings.format)
    if name != "auto" and name not in FORMATS:
        raise GeovwError(f"There is no format {name!r}. {did_you_mean(name, [*FORMATS, *ALIASES])}")
    if path == STDIN:
        return "lines"
    if not path.exists():
        if path == AIRPORTS:
            return "airports"
        raise GeovwError(f"{path}: no such file or folder.")
    if not (path.is_file() or path.is_dir()):
        raise GeovwError(f"{path}: a pipe cannot be read twice. Save it as a file, or give - for lines on stdin.")
    if name != "auto":
        return name
    if path.is_dir():
        return signatures.recognise(path, b"") or "text_folder"
    try:
        with path.open("rb") as stream:
            raw_head = stream.read(HEAD_BYTES)
    except OSError as error:
        raise GeovwError(f"{path}: cannot be read: {error.strerror}.") from error
    if raw_head.startswith(_ZIP) and not re.search(rb"\[Content_Types\]|xl/|_rels/|docProps/|mimetype", raw_head):
        raise GeovwError(f"{path}: this is a zip archive. Unpack it, and name the files in it.")
    return _BINARY_STARTS.get(raw_head[:4]) or _detect_text_format(path, settings, trained_on)


def _detect_text_format(path: Path, settings: CorpusSettings, trained_on: str | None) -> str:
    with open_binary(path) as stream:
        head = stream.read(HEAD_BYTES)
    if name := signatures.recognise(path, head):
        return name
    if head[:4] in _BINARY_STARTS or signatures.is_tar(head):
        raise GeovwError(f"{path}: unpack this archive first, and name the files in it.")
    # Only to choose a reader: the reader itself refuses a wrong encoding.
    start = head.decode(settings.encoding, errors="replace").lstrip("\ufeff")
    if "\0" in start[:8]:
        raise GeovwError(
            f"{path}: this is not {settings.encoding} text, nor a format that geovw knows. "
            "If it was saved as Unicode text on Windows, use --set encoding=utf-16."
        )
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if suffixes & {".jsonl", ".ndjson", ".json"} or re.match(r'[\s\x1e]*(\[\s*)?\{\s*"', start):
        return "jsonl"
    if suffixes & {".csv", ".tsv", ".tab", ".psv"}:
        return "csv"
    header = guess_header(start, Source(path, FORMATS["csv"], settings, Tally(), trained_on=trained_on))
    if header is None or len(header.cells) == 1:
        return "lines"
    # In a file of sentences, a word such as "time" between commas makes no header.
    n_known = len(header.row.roles)
    is_table = header.row.names_a_corpus or (header.row.is_regular and n_known > 1)
    return "csv" if is_table or (header.delimiter == "\t" and n_known) else "lines"
