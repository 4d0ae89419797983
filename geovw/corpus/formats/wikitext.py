"""Plain text and templates from wikitext, in a few linear passes.

A full parser takes days over a large wiki, and a bag of words has no need of its exactness.
"""

import html
import re
from collections.abc import Callable

# An unclosed comment runs to the end. The others stop at the next opening tag, so that no text is scanned twice.
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
NOT_PROSE = re.compile(
    r"<(ref|math|gallery|timeline|score|syntaxhighlight|imagemap|mapframe|maplink)\b[^<>]*+(?<!/)>"
    r"(?:[^<]++|<(?!/?\1\b))*+</\1\s*>",
    re.IGNORECASE,
)
# Table cells hold lists of other places, and map links hold coordinates.
TABLE_LINE = re.compile(r"^[ :]*+(?:\{\||[|!]).*", re.MULTILINE)
MARKUP = re.compile(r"</?[A-Za-z][^<>]*+>|\[?https?://[^\s\]]*+|''+|&#\w{9,}|==+|__[A-Z]+__|\]|^[*#:;]+", re.MULTILINE)
# Files, categories and other languages, under any local name. A title's own colon has a space after it.
OTHER_NAMESPACE = re.compile(r"\s*[\w-]+:\S|\s*(?:file|image|category|datei|kategorie|categoria):", re.IGNORECASE)
# MediaWiki's own limit on expanding templates. Each level copies what it holds.
MAX_DEPTH = 100


def plain_text(wikitext: str) -> str:
    """
    >>> plain_text("'''Toyton''' is a [[town]] in [[Texas (state)|Texas]].{{coord|30|N|97|W}}<ref>Atlas</ref>")
    'Toyton is a town in Texas.'
    """
    text = _replace_nested(_without_asides(wikitext), "{{", "}}", lambda _: "")
    text = _replace_nested(text, "[[", "]]", _link_label)
    lines = html.unescape(MARKUP.sub("", TABLE_LINE.sub("", text.replace("<br", " <br")))).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


def templates(wikitext: str) -> list[str]:
    """What is between the braces of each template, less the templates inside it.

    >>> templates("{{Infobox|at={{coord|1|2}}}}")
    ['coord|1|2', 'Infobox|at=']
    """
    found: list[str] = []

    def collect(inside: str) -> str:
        found.append(inside)
        return ""

    _replace_nested(_without_asides(wikitext), "{{", "}}", collect)
    return found


def _without_asides(wikitext: str) -> str:
    return NOT_PROSE.sub("", COMMENT.sub("", wikitext))


def _link_label(inside: str) -> str:
    return "" if OTHER_NAMESPACE.match(inside) else inside.rpartition("|")[2]


def _replace_nested(text: str, opening: str, closing: str, replace: Callable[[str], str]) -> str:
    """Replace each bracketed span, innermost first. What follows a bracket that is never closed stays as text."""
    before, *spans = text.split(opening)
    levels = [[before]]
    for span in spans:
        inside, *afters = span.split(closing)
        if len(levels) > MAX_DEPTH:
            levels[-1].append(inside)
        else:
            levels.append([inside])
        for after in afters:
            if len(levels) > 1:
                replacement = replace("".join(levels.pop()))
                levels[-1].append(replacement)
            levels[-1].append(after)
    return "".join(piece for level in levels for piece in level)
