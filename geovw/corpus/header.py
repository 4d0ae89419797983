"""Which row of a table is its header.

It is the first row that has anything in it, unless a later one names more columns that geovw knows and the rows above
that one cannot be a table themselves. A name alone proves nothing: "message" and "user" are also words in data.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from geovw.corpus.formats.source import Source
from geovw.corpus.limits import MAX_COLUMNS
from geovw.errors import GeovwError

Row: TypeAlias = Sequence[str]
MAX_NAME_CHARACTERS = 200
_ANGLE = re.compile(r"[NSEW]?\W*\d[\W\dºEe]*[NSW]?")


class HeaderRow(NamedTuple):
    position: int
    """Among the rows given, from 0."""
    roles: dict[str, str]
    is_regular: bool
    """Whether it has several cells, and most rows below have as many."""

    @property
    def names_a_corpus(self) -> bool:
        return {"text", "lat", "lon"} <= self.roles.keys()


class _Line(NamedTuple):
    position: int
    cells: list[str]
    width: int
    """The different cells up to the last filled one. Titles and the names of groups of columns have few."""


def find_header(rows: Sequence[Row], source: Source, where: str) -> HeaderRow | None:
    """The header among a table's first rows, or None if they are all blank."""
    lines = [line for position, row in enumerate(rows) if (line := _line(position, row)).width]
    if not lines:
        return None
    best, roles = 0, source.roles(lines[0].cells)
    for index, line in enumerate(lines[1:], 1):
        if {"text", "lat", "lon"} <= roles.keys():
            break
        found = source.roles(line.cells)
        above, below = lines[:index], lines[index + 1 :]
        # As many names will do under a lone title, such as "Description", that a blank line sets off. Where no row
        # names anything, the choice only decides which columns the refusal lists.
        is_under_title = lines[best].width == 1 and (not roles or (index == 1 and _follows_gap(line, above)))
        names_more = len(found) > len(roles) or (len(found) == len(roles) and is_under_title)
        if not names_more or ("text" in roles and "text" not in found):
            continue
        is_chosen = source.settings.text_column is not None and "text" in found.keys() - roles.keys()
        is_certain = is_chosen or _heads_coordinates(line, found, below) or _are_comments(above)
        if is_certain or _ends_preamble(line, found, above, below, "text" in roles, where):
            best, roles = index, found
    header, below = lines[best], lines[best + 1 :]
    is_regular = len(header.cells) > 1 and _most([len(line.cells) == len(header.cells) for line in below])
    return HeaderRow(header.position, roles, is_regular)


def _line(position: int, row: Row) -> _Line:
    cells = [cell[:MAX_NAME_CHARACTERS].strip() for cell in row[:MAX_COLUMNS]]
    end = max((number for number, cell in enumerate(cells, 1) if cell), default=0)
    return _Line(position, cells, len(set(cells[:end])))


def _most(truths: list[bool]) -> bool:
    return 2 * sum(truths) >= len(truths)


def _follows_gap(line: _Line, above: list[_Line]) -> bool:
    return line.position > above[-1].position + 1


def _are_comments(lines: list[_Line]) -> bool:
    return all(line.cells[0].startswith("# ") for line in lines)


def _heads_coordinates(line: _Line, roles: dict[str, str], below: list[_Line]) -> bool:
    """Whether "lat" and "lon" stand over numbers, among which they cannot be data."""
    if not {"lat", "lon"} <= roles.keys():
        return False
    columns = [line.cells.index(roles[axis]) for axis in ("lat", "lon")]
    points = [[row.cells[column] for column in columns] for row in below if len(row.cells) > max(columns)]
    are_numbers = [all(map(_ANGLE.fullmatch, point)) for point in points if any(point)]
    return any(are_numbers) and _most(are_numbers)


def _ends_preamble(
    line: _Line, roles: dict[str, str], above: list[_Line], below: list[_Line], text_is_named_above: bool, where: str
) -> bool:
    """Whether the rows above this one can only be titles and notes."""
    follows_gap = _follows_gap(line, above)
    has_only_known_names = set(filter(None, line.cells)) <= set(roles.values())
    widest_above = max(row.width for row in above)
    if line.width == 1:
        # In one column everything is a possible text, so only a lone title set off by a blank line is left out.
        heads_rows = bool(below) and below[0].position == line.position + 1
        return has_only_known_names and follows_gap and len(above) == 1 and heads_rows and not text_is_named_above
    if not _most([len(row.cells) >= min(len(line.cells), widest_above + 1) for row in below]):
        return False
    is_table_above = text_is_named_above and len(above) > 1
    if widest_above >= line.width:
        if is_table_above and follows_gap and has_only_known_names and "text" in roles:
            raise GeovwError(
                f"{where}: row {line.position + 1} could be the header, but so could a row above it. "
                "Leave one table in the file, or name its text with --set text_column=NAME."
            )
        return not is_table_above and follows_gap and has_only_known_names
    if text_is_named_above and not below:
        return False
    if is_table_above:
        return "text" in roles and (follows_gap or has_only_known_names)
    return follows_gap or has_only_known_names or 2 * widest_above <= line.width
