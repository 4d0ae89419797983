"""A Flickr photo's tags as a document's text, for YFCC100M and CoPhIR."""

import re
from collections.abc import Iterable

# Machine tags can hold the answer, and some arrive among the user's own tags, as typed or without their punctuation.
MACHINE_TAG = re.compile(r"\w+:\w+ ?=|geo:?(?:lat|lon)[a-z]*\W*\d", re.IGNORECASE)


def tag_text(tags: Iterable[str]) -> str:
    """One tag a line, so that no word pair spans two tags.

    >>> tag_text([" Old Town", "geo:lat=30.25", "geolon9775", "bridge"])
    'Old Town\\nbridge'
    """
    return "\n".join(tag for tag in map(str.strip, tags) if tag and not MACHINE_TAG.match(tag))
