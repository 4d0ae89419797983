"""How each format that is not a plain table is told from a file's name and start."""

import re
from pathlib import Path

from geovw.corpus.values import split_in_name

TEXTDB_NAME = re.compile(r".*?(?:-(?P<split>training|dev|test))?\.(?P<part>schema|data)\.txt(?:\.\w+)?")

_NUMBER = rb"-?\d{1,3}(?:\.\d+)?"
_STARTS = {
    "wikipedia_xml": rb"(?:<\?xml[^>]*>\s*)?(?:<!DOCTYPE\s+|<)mediawiki\b",
    "cophir": rb"(?s:<.{0,400}?(?:SapirMMObject|MediaUri)\b)",
    "twitter": rb"window\.YTD\.\w*tweet",
    "cirrus": rb'\{\s*"index"\s*:\s*\{[^{}]*\}\s*\}',
    "yfcc": rb"\d+\t(?:\d+\t\w*\t)?\d+@N\d+(?:\t[^\t\n]*){21}",
    "vardial": rb"-?\d{1,2}\.\d+\t-?\d{1,3}\.\d+\t[^\t\n]*(?:\n|\Z)",
}
# A format is claimed when the start of a JSON file holds every pattern of one entry. Each entry needs nesting that
# a flat table has no use for. Quotes inside a JSON string are escaped, so a document's text cannot match.
_JSON_MARKS = [
    ("geojson", [rb'"type"\s*:\s*"FeatureCollection"']),
    ("geojson", [rb'"type"\s*:\s*"Feature"', rb'"geometry"\s*:\s*(?:\{|null)', rb'"properties"\s*:']),
    ("twworld", [rb'"uid"\s*:', rb'"fea"\s*:\s*\{']),
    ("twitter", [rb'"(?:id_str|hashed_tweet_id|hashed_user_id|screen_name)"\s*:', rb'"user"\s*:\s*\{']),
    ("twitter", [rb'"id_str"\s*:', rb'"(?:coordinates|geo)"\s*:\s*(?:\{|null)']),
    ("twitter", [rb'"tweet"\s*:\s*\{', rb'"id_str"\s*:', rb'"full_text"\s*:']),
    ("twitter", [rb'"statuses"\s*:\s*\[', rb'"(?:id_str|search_metadata)"\s*:']),
    ("twitter", [rb'(?m)^\{\s*"data"\s*:\s*(?:\[\s*)?\{', rb'"text"\s*:', rb'"id"\s*:\s*"\d+"']),
    ("twitter", [rb'^\{\s*"(?:delete|limit|scrub_geo|status_withheld)"\s*:\s*\{']),
    ("twitter", [rb'"meta"\s*:\s*\{', rb'"result_count"\s*:']),
    ("twitter", [rb'"author_id"\s*:', rb'"(?:author|geo|public_metrics|__twarc)"\s*:\s*\{']),
    ("twitter", [rb'"edit_history_tweet_ids"\s*:\s*\[']),
    ("twitter", [rb'"geo"\s*:\s*\{[^{}]*"coordinates"\s*:\s*\{']),
]
_TAR_MAGIC_OFFSET = 257
_XML_HEAD_BYTES = 1024
_TABLE_COLUMN = re.compile(rb'"(?:lat|latitude)"\s*:', re.IGNORECASE)


def recognise(path: Path, head: bytes) -> str | None:
    """The format of a file that starts with `head` once decompressed, or of a folder; None for anything else.

    >>> recognise(Path("dump.json.bz2"), b'{"index":{"_id":"42"}}')
    'cirrus'
    >>> recognise(Path("posts.jsonl"), b'{"index":0,"text":"rain","lat":1,"lon":2}')
    """
    if path.is_dir():
        return _recognise_folder(path)
    if TEXTDB_NAME.fullmatch(path.name) and (split_in_name(path) or any(path.parent.glob("*.schema.txt"))):
        return "textdb"
    if "user_info" in path.name and re.match(rb"[^\t\n]*\t%b\t%b\t" % (_NUMBER, _NUMBER), head):
        return "user_info"
    if is_tar(head):
        return "cophir" if b".xml\0" in head or b"cophir" in path.name.lower().encode() else None
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip(b" \t\r\n\x1e")
    for name, pattern in _STARTS.items():
        if re.match(pattern, start):
            return name
    return _recognise_json(start) if re.match(rb"(?:\[\s*)?\{", start) else None


def is_tar(head: bytes) -> bool:
    return head.startswith((b"ustar\0", b"ustar "), _TAR_MAGIC_OFFSET) and b"\0" in head[:_TAR_MAGIC_OFFSET]


def _recognise_json(start: bytes) -> str | None:
    for name, patterns in _JSON_MARKS:
        if all(re.search(pattern, start) for pattern in patterns):
            # Tweets that someone has given `lat` and `lon` columns are a table now.
            first_line = start.partition(b"\n")[0]
            first_record = first_line if first_line.rstrip().endswith(b"}") else start
            return None if name == "twitter" and _TABLE_COLUMN.search(first_record) else name
    return None


def _recognise_folder(folder: Path) -> str | None:
    if any(folder.glob("*.schema.txt")):
        return "textdb"
    if first_xml := next(folder.rglob("[!.]*.xml"), None):
        with first_xml.open("rb") as stream:
            return "cophir" if recognise(first_xml, stream.read(_XML_HEAD_BYTES)) == "cophir" else None
    return None
