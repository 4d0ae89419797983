"""Input past a limit is refused with its place, and input at the limit is read."""

import json
import random
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.styles import Font

from geovw.corpus import limits
from geovw.corpus.formats.json_records import Nesting
from geovw.errors import GeovwError
from tests.corpus.corpus_kit import pick, read, write


def workbook_at(path, *rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(path)
    return workbook


@pytest.mark.parametrize("name", ["t.csv", "t.txt", "t.jsonl", "t.parquet", "t.xlsx", "folder"])
def test_a_text_over_the_limit_is_refused_in_every_format(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 1000)
    path = tmp_path / name

    def texts_of(text):
        if name == "t.parquet":
            pq.write_table(pa.table({"text": [text]}), path)
        elif name == "t.xlsx":
            workbook_at(path, ["text"], [text])
        elif name == "folder":
            path.mkdir(exist_ok=True)
            write(path / "a.txt", text)
        else:
            write(path, {"t.csv": f"text\n{text}", "t.txt": text, "t.jsonl": json.dumps({"text": text})}[name])
        return pick(read(path, labelled=False)[0], "text")

    assert texts_of("é" * 500) == ["é" * 500]
    with pytest.raises(GeovwError, match=rf"{name}.*: a text is longer than the limit"):
        texts_of("é" * 501)


@pytest.mark.parametrize("opening", ["[", '{"a":'])
@pytest.mark.parametrize("depth", [101, 900, 100_000])
@pytest.mark.parametrize(
    "around",
    [
        '{"text":"a"}\n{"text":"a","x":%s}',
        '[{"text":"a","x":%s}]',
        '{"type":"Feature","geometry":null,"properties":{"text":"a"}}\n{"type":"Feature","properties":{"x":%s}}',
        '{"type":"FeatureCollection","features":[{"type":"Feature","properties":{"text":"a","x":%s}}]}',
        "%s",
    ],
)
def test_json_nested_too_deeply_is_refused(tmp_path, around, depth, opening):
    nested = opening * depth + "1" + ("]" if opening == "[" else "}") * depth
    with pytest.raises(GeovwError, match=r"t\.json.*nested deeper than the limit of 100"):
        read(write(tmp_path / "t.json", around % nested), labelled=False)


@pytest.mark.parametrize("seed", range(10))
def test_nesting_is_counted_outside_strings_wherever_the_pieces_end(seed):
    rng = random.Random(seed)

    def follow(depth):
        value = None
        for _ in range(depth):
            value = ["".join(rng.choices('[]{}"\\n', k=rng.randrange(6))), value]
        encoded, nesting, size = json.dumps(value).encode(), Nesting("t"), rng.randint(1, 9)
        return b"".join(nesting.checked(encoded[at : at + size]) for at in range(0, len(encoded), size)) == encoded

    assert follow(limits.MAX_JSON_DEPTH)
    with pytest.raises(GeovwError):
        follow(limits.MAX_JSON_DEPTH + 1)


def test_a_stray_value_in_a_far_cell_is_refused_but_a_stray_style_is_not(tmp_path):
    path = tmp_path / "t.xlsx"
    workbook = workbook_at(path, ["text"], ["Oslo"])
    workbook.active["XFD1048576"].font = Font(bold=True)
    workbook.create_sheet("Notes")["AB900000"] = " "
    workbook.save(path)
    with pytest.raises(GeovwError, match=r"'Notes' reaches to AB900000.*limit of 5,000,000"):
        read(path, labelled=False)
    assert pick(read(path, labelled=False, sheet="Sheet")[0], "text") == ["Oslo"]


@pytest.mark.parametrize("declares_its_size", [True, False])
def test_a_long_sheet_is_read_unless_it_has_a_far_cell(tmp_path, declares_its_size):
    def save(*last_rows):
        workbook = openpyxl.Workbook(write_only=not declares_its_size)
        sheet = workbook.create_sheet()
        for row in [["text"], *([f"{number} {'rain ' * 400}"] for number in range(600)), *last_rows]:
            sheet.append(row)
        workbook.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    assert len(read(save(), labelled=False)[0]) == 600
    with pytest.raises(GeovwError, match="reaches to NTQ602"):
        read(save([None] * 10_000 + [" "]), labelled=False)


def test_an_integer_of_endless_digits_costs_only_its_line(tmp_path):
    path = write(tmp_path / "t.jsonl", '{"text": "a", "lat": 1, "lon": 2}\n{"n": %s}\n' % ("3" * 5000))
    assert pick(read(path)[0], "text") == ["a"]


def test_a_workbook_that_unpacks_beyond_reason_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 100_000)
    workbook_at(tmp_path / "t.xlsx", ["text"], ["Oslo"])
    with zipfile.ZipFile(tmp_path / "t.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", "a" * 2**20)
    with pytest.raises(GeovwError, match=r"sheet2\.xml unpacks to 1 MB.*100 times"):
        read(tmp_path / "t.xlsx", labelled=False)


def test_a_header_wider_than_a_spreadsheet_is_refused(tmp_path):
    with pytest.raises(GeovwError, match=r"line 1: .*limit of 16,384 columns"):
        read(write(tmp_path / "t.csv", "text" + ",a" * limits.MAX_COLUMNS), labelled=False)
