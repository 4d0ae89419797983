"""The sizes past which input is refused. docs/formats.md states them."""

from geovw.errors import GeovwError

MB = 2**20
# Three times War and Peace. Training on a text, or locating it, takes up to a hundred times its size in memory.
MAX_TEXT_BYTES = 10 * MB
# A record holds more than its text: a page of tweets, an article's markup, a country's outline.
MAX_RECORD_BYTES = 64 * MB
MAX_JSON_DEPTH = 100
MAX_JSON_KEYS = 1000
# As in Excel.
MAX_COLUMNS = 16_384
HEADER_SEARCH_ROWS = 50

# A sheet is held whole, at 32 bytes for each cell from its first value to its last, whether filled or not.
MAX_SHEET_CELLS = 50_000_000
MAX_SPARSE_SHEET_CELLS = 5_000_000
MIN_FILLED_SHARE = 0.1
MAX_WORKBOOK_PART_BYTES = 1024 * MB
MAX_COMPRESSION_RATIO = 100


def text_too_long(where: str) -> GeovwError:
    return GeovwError(f"{where}: a text is longer than the limit of {MAX_TEXT_BYTES // MB} MB. Divide it into parts.")


def record_too_long(where: str) -> GeovwError:
    return GeovwError(
        f"{where}: a record is longer than the limit of {MAX_RECORD_BYTES // MB} MB. "
        "Check that the file is whole, and that the `format` setting suits it."
    )
