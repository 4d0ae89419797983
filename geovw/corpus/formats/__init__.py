"""The readers. Each is a module with `read(source)`, which yields tables that have the column `columns.LINE`."""

from typing import NamedTuple


class Format(NamedTuple):
    module: str
    description: str
    unit: str = "line"
    """What a message counts to name a place in the file."""
    is_table: bool = False
    """A table has columns of its own, to be matched to the document columns. Any other reader yields those."""


FORMATS = {
    "airports": Format("airports", "the airports", "row", is_table=True),
    "csv": Format("delimited", "delimited text", is_table=True),
    "excel": Format("excel", "a workbook", "row", is_table=True),
    "geojson": Format("geojson", "a GeoJSON FeatureCollection, nor a series of Features", "feature", is_table=True),
    "jsonl": Format("json_table", "JSON objects", is_table=True),
    "lines": Format("lines", "plain text", is_table=True),
    "parquet": Format("parquet", "Parquet", "row", is_table=True),
    "text_folder": Format("text_folder", "a folder of text files", "file", is_table=True),
    "cirrus": Format("cirrus", "a CirrusSearch dump"),
    "cophir": Format("cophir", "CoPhIR's XML, or a folder or tar archive of it", "photo"),
    "textdb": Format("textdb", "the textdb data that its schema describes"),
    "twitter": Format("twitter", "a file of tweets in JSON"),
    "twworld": Format("twworld", "TwWorld's JSON lines"),
    "user_info": Format("user_info", "a user_info file"),
    "vardial": Format("vardial", "a labelled VarDial file"),
    "wikipedia_xml": Format("wikipedia_xml", "a MediaWiki XML dump", "page"),
    "yfcc": Format("yfcc", "a YFCC100M file"),
}
