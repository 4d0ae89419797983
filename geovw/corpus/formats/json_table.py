"""JSON Lines, an array of objects, or a response around one. A nested value becomes a column with a dotted name."""

import json
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from geovw.corpus.columns import LINE
from geovw.corpus.formats.json_records import ARRAY_ITEMS, check_nesting, envelope_key, json_items, records_prefix
from geovw.corpus.formats.source import Batches, Source, batched
from geovw.corpus.limits import MAX_JSON_KEYS
from geovw.corpus.streams import numbered_blocks
from geovw.corpus.values import cell_text
from geovw.errors import GeovwError

MAX_NAME_DEPTH = 2


def read(source: Source) -> Batches:
    prefix = records_prefix(source)
    if prefix != ARRAY_ITEMS and (key := envelope_key(source)):
        prefix = f"{key}.{ARRAY_ITEMS}"
    return filter(len, _read_lines(source) if prefix is None else _read_items(source, prefix))


def _read_items(source: Source, prefix: str) -> Batches:
    for batch in batched(json_items(source, prefix), lambda numbered: _n_characters(numbered[1])):
        yield _table(dict(batch), source)


def _n_characters(record: Any) -> int:
    return sum(len(value) for value in record.values() if isinstance(value, str)) if isinstance(record, dict) else 0


def _read_lines(source: Source) -> Batches:
    """Arrow parses a block that has the keys and types of the last one, several times as fast as any other."""
    schema = None
    for numbers, block in numbered_blocks(source.path, source.settings.encoding):
        table = _parse_regular(block, numbers, schema) if schema else None
        if table is None:
            table = _table(_parse_each(block, numbers, source), source)
            schema = table.drop_columns(LINE).schema
        yield table


def _parse_regular(block: str, numbers: range, schema: pa.Schema) -> pa.Table | None:
    encoded = block.encode()
    if not pc.match_substring_regex(pa.scalar(encoded), r"\A\{.*\}(?:\n\{.*\})*\z").as_py():
        return None
    try:
        table = arrow_json.read_json(
            pa.py_buffer(encoded),
            arrow_json.ReadOptions(use_threads=False, block_size=len(encoded) + 1),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        # Arrow lets half a surrogate pair through as invalid UTF-8.
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    if len(table) != len(numbers):
        return None
    return table.append_column(LINE, pa.arange(numbers.start, numbers.stop))


def _parse_each(block: str, numbers: range, source: Source) -> dict[int, Any]:
    lines = block.split("\n")
    if "[" in block or block.count("{") > len(lines):
        for number, line in zip(numbers, lines, strict=True):
            check_nesting(line, source, number)
    with suppress(orjson.JSONDecodeError):
        return dict(zip(numbers, map(orjson.loads, lines), strict=True))
    parsed = {}
    for number, line in zip(numbers, lines, strict=True):
        try:
            if content := line.strip("\ufeff\x1e \t,"):
                parsed[number] = _parse_leniently(content)
        except (ValueError, RecursionError):
            source.set_aside("not valid JSON", number)
    return parsed


def _table(numbered: dict[int, Any], source: Source) -> pa.Table:
    for number in [number for number, value in numbered.items() if not isinstance(value, dict)]:
        source.set_aside("not a JSON object", number)
        del numbered[number]
    return pa.table({**_columns(list(numbered.values()), source.path), LINE: pa.array(list(numbered), pa.int64())})


def _parse_leniently(line: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        # Python writes NaN, and a text cut short can end in half an emoji. Strict JSON has neither.
        return orjson.loads(
            json.dumps(json.loads(line, parse_constant=lambda _: None), ensure_ascii=False).encode(errors="replace")
        )


def _columns(records: list[dict[str, Any]], path: Path, depth: int = 0) -> dict[str, pa.Array]:
    keys = dict.fromkeys(chain.from_iterable(records))
    if len(keys) > MAX_JSON_KEYS:
        if depth:
            return {}
        raise GeovwError(f"{path}: the objects have over {MAX_JSON_KEYS:,} different keys. Give one object a document.")
    columns: dict[str, pa.Array] = {}
    for key in keys:
        values = [record.get(key) for record in records]
        kinds = set(map(type, values)) - {type(None)}
        if dict in kinds and depth < MAX_NAME_DEPTH:
            inner = _columns([value if isinstance(value, dict) else {} for value in values], path, depth + 1)
            columns |= {f"{key}.{name}": column for name, column in inner.items()}
            if kinds != {dict}:
                columns[key] = pa.array([None if isinstance(v, dict) else cell_text(v) for v in values], pa.string())
        else:
            columns[key] = _as_array(values, kinds)
    return columns


def _as_array(values: list[Any], kinds: set[type]) -> pa.Array:
    """Values of one kind keep it, unless that would change one, as it would an id too long for a float."""
    with suppress(OverflowError, pa.ArrowInvalid):
        if kinds <= {int, float} or kinds in ({bool}, {str}):
            return pa.array(values, None if kinds else pa.string())
    return pa.array(map(cell_text, values), pa.string())
