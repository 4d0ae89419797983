"""Tables as people and programs save them."""

import csv
import datetime
import gzip
import io
import json
import random
import sys
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus_kit import counts, pick, posts, read, write, write_csv, write_jsonl

from geovw.corpus import streams
from geovw.corpus.formats import delimited
from geovw.errors import GeovwError

CLEAN = [("Café, très bon", 48.85, 2.35), ('say "tacos"', 30.25, -97.75)]
OBJECTS = [{"text": text, "lat": lat, "lon": lon} for text, lat, lon in CLEAN]
SAVED = {
    "plain.csv": 'text,lat,lon\n"Café, très bon",48.85,2.35\n"say ""tacos""",30.25,-97.75\n',
    "german.csv": '\ufeffsep=;\r\nText;Latitude;Longitude\r\nCafé, très bon;48,85;2,35\r\n"say ""tacos""";30,25;-97,75',
    "old mac.csv": 'text,lat,lon\r"Café, très bon",48.85,2.35\r"say ""tacos""",30.25,-97.75\r',
    "titled.csv": 'Trips,,\n,,\n\nTEXT, Lat ,LNG\n"Café, très bon",48.85,2.35\n,,\n\nsay "tacos",30.25,-97.75,,\n',
    "typed.csv": 'lat, lon, text\n48.85, 2.35, "Café, très bon"\n30.25, −97.75, say "tacos"\n',
    "joined.csv": 'text,lat,lon\n"Café, très bon",48.85,2.35\ntext,lat,lon\nsay "tacos",30.25,-97.75\n',
    "excel.txt": 'body\tLatitude (°)\tLongitude (°)\nCafé, très bon\t48.85° N\t2.35°E\nsay "tacos"\t30°15′N\t97°45′W\n',
    "plain.jsonl": "\n".join(map(json.dumps, OBJECTS)),
    "spaced.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, OBJECTS)) + "\r\n",
    "array.json": json.dumps(OBJECTS),
    "response.json": json.dumps({"count": 2, "links": [{"href": "next"}], "Einträge": OBJECTS}),
    "indented response.json": json.dumps({"data": OBJECTS}, indent=2),
    "with replies.jsonl": "\n".join(json.dumps({"replies": [{"text": "no"}], **record}) for record in OBJECTS),
    "indented.json": "\n".join(json.dumps(record, indent=2) for record in OBJECTS),
    "nested.jsonl": "\n".join(json.dumps({"Text": t, "at": {"lat": str(a), "lng": b}}) for t, a, b in CLEAN),
}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 97)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, name, labelled):
    packed = tmp_path / f"{name}.gz"
    packed.write_bytes(gzip.compress(SAVED[name].encode()))
    for path in (write(tmp_path / name, SAVED[name]), packed):
        rows, tally = read(path, labelled=labelled)
        # Without ids, a row of empty cells keeps its place among the answers.
        assert pick([row for row in rows if row["text"]], "text", "lat", "lon") == CLEAN
        assert not tally.set_aside


@pytest.mark.parametrize("seed", range(12))
def test_any_text_survives_csv_with_its_line_number(tmp_path, small_blocks, seed):
    rng = random.Random(seed)
    alphabet = ["a", "b", " ", "é", "東", ",", ";", '"', "\n", "|", "\x0c", "\u2028", "\\", "10:30"]
    rows = posts(80, text=lambda _: "".join(rng.choices(alphabet, k=rng.randrange(12))))
    rows[-1]["lat"] = 999
    dialect = {"delimiter": ",;\t"[seed % 3], "lineterminator": ["\n", "\r\n"][seed % 2]}
    path = write_csv(tmp_path / "t.csv", rows, quoting=csv.QUOTE_ALL if seed > 8 else csv.QUOTE_MINIMAL, **dialect)
    found, tally = read(path)
    assert pick(found, "id", "text") == pick(rows[:-1], "id", "text")
    line = 1 + len(rows) + sum(row["text"].count("\n") for row in rows[:-1])
    assert tally.set_aside["coordinates out of range"].examples == [f"{path}, line {line}"]


@pytest.mark.parametrize("seed", range(4))
def test_json_lines_read_alike_when_keys_and_types_vary(tmp_path, small_blocks, seed):
    rng = random.Random(seed)
    notes = {"a": "a", "2024-01-01": "2024-01-01", 7: "7", 2.5: "2.5", 2**62 + 1: str(2**62 + 1), None: ""}
    rows = posts(200, note=lambda i: rng.choice(list(notes)) if i % 7 == 0 else "a", id=lambda i: 2**60 + i)
    rows[150]["late"] = "yes"
    found, _ = read(write_jsonl(tmp_path / "t.jsonl", rows), fields=["late"])
    assert pick(found, "id", "note") == [(str(row["id"]), notes[row["note"]]) for row in rows]
    assert pick(found, "late") == [row.get("late", "") for row in rows]


def test_json_as_python_writes_it_with_nan_and_half_an_emoji(tmp_path, small_blocks):
    rows = posts(20)
    rows[10]["text"], rows[12]["text"], rows[15]["lat"] = "cut \ud83d", "\ude00 cut", float("nan")
    path = write_jsonl(tmp_path / "t.jsonl", rows)
    write(path, path.read_text() + 'null\n{"text": \n')
    found, tally = read(path)
    assert (found[10]["text"], found[12]["text"]) == ("cut ?", "? cut")
    assert counts(tally) == {"half-missing coordinates": 1, "not a JSON object": 1, "not valid JSON": 1}


def test_stray_quotes_in_tsv_swallow_no_rows(tmp_path):
    texts = ['"an open quote', "plain", 'a closing quote"', '"quoted" at the start', '"never closed', "last"]
    path = write(tmp_path / "t.tsv", "text\tlat\tlon\n" + "".join(f"{text}\t1\t2\n" for text in texts))
    assert pick(read(path)[0], "text") == texts


def test_a_row_with_too_many_cells_is_set_aside_for_training_but_stops_prediction(tmp_path):
    path = write(tmp_path / "t.csv", "lat,lon,text\n1,2,fine\n1,2,not, fine\n1,2\n")
    rows, tally = read(path)
    assert pick(rows, "text") == ["fine", ""]
    assert "t.csv, line 3" in tally.lines()[0]
    with pytest.raises(GeovwError, match=r"t\.csv, line 3: more cells than the header"):
        read(path, labelled=False)


def test_one_column_keeps_commas_and_blank_rows(tmp_path):
    rows, _ = read(write(tmp_path / "t.csv", 'text\nAustin, Texas\n\n"a, b"\ntext\n'), labelled=False)
    assert pick(rows, "text") == ["Austin, Texas", "", "a, b", "text"]


def test_prediction_keeps_rows_ids_and_kept_columns_as_typed(tmp_path):
    path = write(tmp_path / "t.csv", "ID,text,Latitude,lon,split\n007,at 30.2501,+1.50,2,holdout\n007,,north,999,\n")
    rows, _ = read(path, labelled=False, keep=["latitude", "split"])
    assert pick(rows, "id", "text", "lat", "keep:latitude", "keep:split") == [
        ("007", "at 30.2501", 1.5, "+1.50", "holdout"),
        ("007", "", None, "north", ""),
    ]


def test_fields_are_found_however_spelled_and_a_missing_one_is_refused(tmp_path):
    path = write(tmp_path / "t.csv", "text,lat,lon,User Location,line\nhi,1,2,Austin,red\n")
    assert pick(read(path, fields=["user_location"])[0], "user_location", "line") == [("Austin", "red")]
    with pytest.raises(GeovwError, match=r"'user_loc' is needed.*'User Location'"):
        read(path, labelled=False, fields=["user_loc"])


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("words,lat,lon\na,1,2\n", {}, r"no text column was found among 'words'.*text_column=NAME"),
        ("text,a,b\na,1,2\n", {}, r"no latitude column.*lat_column=NAME"),
        ("words,lat,lon\na,1,2\n", {"text_column": "word"}, r"no column is named 'word'.*'words'"),
        ("text,lat,lon\na,1,2\n", {"user_column": "owner"}, r"no column is named 'owner'"),
        ("text,lat,lon,lat\na,1,2,3\n", {}, r"two columns are named 'lat'"),
        ("text,latitude,lon\na,1,2\n", {"fields": ["latitude"]}, r"it is the answer"),
        ("text,lat,lon\na,1,2\n", {"format": "parqet"}, r"Did you mean 'parquet'"),
        ("text,lat,lon\na,1,2\n", {"format": "parquet"}, r"not a whole Parquet file"),
        ("text,lat,lon\na,1,2\n", {"format": "excel"}, r"not a workbook"),
        ("text,lat,lon,date\na,1,2,01/02/2024\n", {"split_by": "date"}, r"line 2: the date '01/02/2024'.*date_format"),
        ("\n\n", {}, r"the file is empty"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_the_cause(tmp_path, content, settings, message):
    with pytest.raises(GeovwError, match=message):
        read(write(tmp_path / "t.csv", content), **settings)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(tmp_path, encoding):
    path = write(tmp_path / "t.csv", SAVED["plain.csv"], encoding)
    with pytest.raises(GeovwError, match=r"t\.csv.*encoding"):
        read(path)
    assert pick(read(path, encoding=encoding)[0], "text", "lat", "lon") == CLEAN


def test_the_encoding_that_is_advised_reads_windows_letters(tmp_path):
    path = write(tmp_path / "t.csv", "text\nŽirje\n", "cp1252")
    with pytest.raises(GeovwError, match=r"line 2: .*encoding=cp1252"):
        read(path, labelled=False)
    assert pick(read(path, labelled=False, encoding="cp1252")[0], "text") == ["Žirje"]


@pytest.mark.parametrize("cell", ["x" * 5000, '"' + "x\n" * 2500 + '"'])
def test_an_oversized_record_is_refused(tmp_path, small_blocks, monkeypatch, cell):
    for module in (streams, delimited):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 1000)
    with pytest.raises(GeovwError, match="line 2: a record is longer than the limit"):
        read(write(tmp_path / "t.csv", f"text,lat,lon\n{cell},1,2\n"))


@pytest.mark.parametrize(
    ("typed", "pattern"),
    [
        ("2024-02-01T10:30:00", None),
        ("2024-02-01T12:30:00+02:00", None),
        ("Thu Feb 01 10:30:00 +0000 2024", None),
        ("1706783400", None),
        ("1706783400000", None),
        ("01.02.2024 10:30", None),
        ("2/1/2024 10:30", "%m/%d/%Y %H:%M"),
    ],
)
def test_dates_are_read_as_utc(tmp_path, typed, pattern):
    path = write(tmp_path / "t.csv", f"text,lat,lon,created_at\na,1,2,{typed}\nb,1,2,\n")
    rows, _ = read(path, split_by="date", date_format=pattern)
    assert pick(rows, "date") == [datetime.datetime(2024, 2, 1, 10, 30), None]


def test_parquet_columns_of_any_type_become_strings(tmp_path):
    table = pa.table(
        {
            "id": [1e15, None],
            "text": pa.array(["a", None]).dictionary_encode(),
            "at": [{"lat": 1, "lon": 2.5}, {"lat": 3, "lon": 4.5}],
            "tags": [["x", "y"], None],
            "geometry": [b"\xff\x01", b"\xfe"],
            "date": [datetime.date(2024, 2, 1), None],
        }
    )
    pq.write_table(table, tmp_path / "t.parquet.gzip", compression="gzip")
    rows, _ = read(tmp_path / "t.parquet.gzip")
    assert pick(rows, "id", "text", "lat", "lon", "tags", "geometry", "date") == [
        ("1000000000000000", "a", 1, 2.5, "x, y", "", datetime.datetime(2024, 2, 1)),
        (None, "", 3, 4.5, "", "", None),
    ]


def test_a_workbook_is_read_from_the_sheet_that_fits(tmp_path):
    workbook, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    workbook.active.append(["Notes on the data"])
    sheet = workbook.create_sheet("Posts")
    for row in [[], [], [None, "ID", "Text", "Lat", "Lon"], [None, 7, 1984, "48,85", 2.35], [], [None, 8, "b", 999, 2]]:
        sheet.append(row)
    workbook.save(path)
    rows, tally = read(path)
    assert pick(rows, "id", "text", "lat", "lon") == [("7", "1984", 48.85, 2.35)]
    assert tally.set_aside["coordinates out of range"].examples == [f"{path}, row 6"]

    workbook.copy_worksheet(sheet)
    workbook.save(path)
    with pytest.raises(GeovwError, match="'Posts', 'Posts Copy' all hold documents"):
        read(path)
    assert len(read(path, sheet="posts")[0]) == 1


@pytest.mark.parametrize("typed", ["7", "-0.0001", "999999999", "48.1234567", "123456789012345", "1e-05"])
def test_a_number_in_a_workbook_reads_alike_among_numbers_and_among_words(tmp_path, typed):
    workbook = openpyxl.Workbook()
    for row in [["id", "text"], [float(typed), float(typed)], [2.5, "words"]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "t.xlsx")
    assert pick(read(tmp_path / "t.xlsx", labelled=False)[0], "id", "text")[0] == (typed, typed)


def test_plain_lines_from_a_file_or_stdin(tmp_path, monkeypatch):
    content = "first, with time, and commas\r\n\r\nthird\u2028still\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    for path in (Path("-"), write(tmp_path / "t.txt", content)):
        rows, _ = read(path, labelled=False)
        assert pick(rows, "id", "text") == [
            (None, text) for text in ("first, with time, and commas", "", "third\u2028still")
        ]
    with pytest.raises(GeovwError, match="plain text, which has no coordinates"):
        read(tmp_path / "t.txt")


def test_a_folder_of_text_files_is_a_document_each(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("b.txt", "sub/a.MD", ".hidden.txt", "photo.jpg"):
        write(tmp_path / name, f"in\n{name}")
    assert pick(read(tmp_path, labelled=False)[0], "id", "text") == [
        ("b.txt", "in\nb.txt"),
        ("sub/a.MD", "in\nsub/a.MD"),
    ]


def test_the_airports_are_built_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    by_id = {row["id"]: row for row in read(Path("airports"))[0]}
    assert len(by_id) > 25_000
    assert "Austin, Texas" in by_id["KAUS"]["text"]
    assert by_id["KAUS"]["tz"] == "America/Chicago"
