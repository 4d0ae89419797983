"""`geovw predict --fill`."""

import csv
import io
import json
import re
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from geovw import GeovwError
from tests.doc_examples import geovw_here
from tests.world import TOWNS

KYOTO, BERGEN = (pytest.approx(TOWNS[name][:2], abs=0.4) for name in ("Kyoto", "Bergen"))


@pytest.fixture
def fill(model_folder, tmp_path):
    def filled(name, *options, content=None, to=None):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        output = tmp_path / (to or f"filled-{name}")
        filled.said = geovw_here("predict", model_folder, tmp_path / name, "--fill", "-o", output, *options).stderr
        return output

    return filled


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_only_blank_coordinates_are_filled_and_those_rows_are_marked(fill):
    typed = [
        ["007", "sushi shrine", "", ""],
        ["008", "sushi shrine", "1.50", "2°30'E"],
        ["009", "fjord herring", "NA", "NA"],
        ["010", "fjord herring", "60.4", ""],
        ["011", "fjord herring", "ask", "Ann"],
        ["012", "", "", ""],
        ["013", "the day", "", ""],
    ]
    content = "id,text,Latitude,Longitude\n" + "".join(",".join(row) + "\n" for row in typed)
    rows = rows_of(fill("a.csv", "--min-confidence", 0.6, content=content))
    assert [row["geovw_filled"] for row in rows] == ["true", "", "true", "", "", "", ""]
    assert [(float(row["Latitude"]), float(row["Longitude"])) for row in rows[:3:2]] == [KYOTO, BERGEN]
    assert all(0 < float(row["geovw_radius_km"]) < 161 for row in rows[:3:2])
    for row, cells in zip(rows, typed, strict=True):
        n_same = 2 if row["geovw_filled"] else 4
        assert list(row.values())[:n_same] == cells[:n_same]
    assert re.search(r"(?s)Filled 2 of 7 rows; 1 had.*2 stay blank.*2 stay as typed", fill.said)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_csv_keeps_its_own_layout(fill, encoding):
    lines = [
        "Fundliste Käfer",
        "",
        '"text";lat;lon;Notiz',
        '"tango; steak";-34,610;-58,38;=A1',
        "",
        'sushi shrine;;;"zwei ""Zeilen""\r\nlang"',
        "fjord herring",
    ]
    named = [] if encoding == "utf-8-sig" else ["--set", f"encoding={encoding}"]
    written = fill("a.csv", *named, content="\r\n".join(lines).encode(encoding)).read_bytes()
    point, marks = r"\d+,\d+;\d+,\d+", r";true;[\d,]+;[^\r\n.]+"
    expected = [*lines[:2], lines[2] + r"(;geovw_\w+)+", lines[3] + ";+", ""]
    expected += [lines[5].replace(";;;", f";{point};") + marks, f"fjord herring;{point};{marks}"]
    assert re.fullmatch("\r\n".join(expected), written.decode(encoding))
    assert written[:12] == lines[0].encode(encoding)[:12]


@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.text('a ,;\t"\n\ré=', max_size=6), st.booleans()), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_cells_hold_they_come_back(fill, notes, delimiter, quoting):
    typed = [["before", "lat", "text", "lon", "after"], ["", "1.5", "tango", "2.5", ""]]
    typed += [[note, "1.0" * is_located, "kava reef", "2" * is_located, note] for note, is_located in notes]
    csv.writer(content := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(typed)
    with fill("a.csv", content=content.getvalue()).open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter=delimiter))
    assert len({len(row) for row in rows}) == 1
    for row, cells in zip(rows, typed, strict=True):
        assert row[:5:2] == cells[::2]
        assert row[1] == cells[1] if cells[1] else float(row[1]) == pytest.approx(TOWNS["Suva"][0], abs=0.4)


def test_filling_twice_changes_only_a_row_that_was_blanked(fill):
    once = fill("a.csv", content="text\nsushi, shrine\nfjord herring\n")
    assert fill(once.name).read_bytes() == once.read_bytes()
    rows = pd.read_csv(once)
    rows.loc[0, ["text", "lat", "lon"]] = ["tango steak", None, None]
    again = pd.read_csv(fill("b.csv", content=rows.to_csv(index=False)))
    assert (list(again), again["geovw_country"].tolist()) == (list(rows), ["AR", "NO"])


def test_darwin_core_gets_its_own_terms(fill):
    content = "occurrenceID\tlocality\tcountry\tgeodeticDatum\nx:1\tsushi shrine\tNippon\t\nx:2\tfjord\t\tWGS84\n"
    rows = pd.read_csv(fill("occurrence.txt", content=content), sep="\t")
    assert tuple(rows.loc[0, ["decimalLatitude", "decimalLongitude"]]) == KYOTO
    assert rows["coordinateUncertaintyInMeters"].tolist() == pytest.approx(1000 * rows["geovw_radius_km"])
    assert (rows["country"][0], rows["geodeticDatum"].tolist()) == ("Nippon", ["EPSG:4326", "WGS84"])


@pytest.mark.parametrize(
    ("name", "given", "pattern"),
    [
        ("WKT", "POINT (-58.4 -34.6)", r"POINT \(135\.\d+ 3[45]\.\d+\)"),
        ("latlon", "-34.6, -58.4", r"3[45]\.\d+, 135\.\d+"),
    ],
)
def test_points_in_one_column_are_filled_there(fill, name, given, pattern):
    rows = rows_of(fill("a.csv", content=f'text,{name}\ntango,"{given}"\nsushi shrine,\n'))
    assert rows[0][name] == given
    assert re.fullmatch(pattern, rows[1][name])


def write_workbook(path, *, as_table=False, blank="blank"):
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet("About").write("A1", "Read me")
        sheet, header = workbook.add_worksheet("Finds & more"), ["text", "lat", "lon", "count"]
        sheet.write("B2", "Finds of 1911")
        if as_table:
            sheet.add_table("B4:E7", {"columns": [{"header": name} for name in header]})
        else:
            sheet.write_row("B4", header)
            sheet.autofilter("B4:E7")
        sheet.write_row("B5", ["tango steak", -34.61, -58.38, "007"])
        sheet.write("B7", "sushi shrine")
        sheet.write_formula("E7", "=1+1", None, 2)
        style = workbook.add_format({"num_format": "0.000"})
        sheet.write_blank("C7", None, style) if blank == "blank" else sheet.write_formula("C7", '=""', style, " ")
        (chart := workbook.add_chart({"type": "bar"})).add_series({"values": "='Finds & more'!$C$5:$C$7"})
        sheet.insert_chart("B12", chart)


@pytest.mark.parametrize("as_table", [False, True])
def test_a_workbook_keeps_everything_else(fill, tmp_path, as_table):
    write_workbook(tmp_path / "a.xlsx", as_table=as_table)
    output = fill("a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as old, zipfile.ZipFile(output) as new:
        changed = {part for part in old.namelist() if old.read(part) != new.read(part)}
    assert changed == {"xl/worksheets/sheet2.xml", *["xl/tables/table1.xml"] * as_table}
    sheet = openpyxl.load_workbook(output)["Finds & more"]
    assert (sheet["C7"].value, sheet["D7"].value) == KYOTO
    assert [sheet[at].value for at in ("B2", "E5", "E7", "F4", "F5", "F7")] == [
        "Finds of 1911",
        "007",
        "=1+1",
        "geovw_filled",
        None,
        True,
    ]
    assert sheet["C7"].number_format == "0.000"
    assert openpyxl.load_workbook(output, data_only=True)["Finds & more"]["E7"].value == 2
    whole = f"B4:{sheet[4][-1].column_letter}7"
    if as_table:
        (table,) = sheet.tables.values()
        assert (table.ref, table.autoFilter.ref, table.column_names) == (
            whole,
            whole,
            [cell.value for cell in sheet[4][1:]],
        )
    else:
        assert sheet.auto_filter.ref == whole


def test_a_formula_is_never_written_over(fill, tmp_path):
    write_workbook(tmp_path / "a.xlsx", blank="formula")
    with pytest.raises(GeovwError, match=r"a\.xlsx, cell C7: .* formula"):
        fill("a.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlsx"]


def test_parquet_keeps_its_types_and_can_become_any_table(fill, tmp_path):
    columns = {
        "id": [7, 2**60],
        "text": ["=tango", "fjord herring"],
        "tags": [["a"], []],
        "day": pa.array([1, 2], pa.date32()),
    }
    table = pa.table(columns | {"lat": pa.array([1.5, None], pa.float32()), "lon": [2, None]})
    parquet.write_table(table, tmp_path / "a.parquet")
    filled = parquet.read_table(fill("a.parquet"))
    assert filled.select(list(columns)).equals(pa.table(columns))
    assert filled["lat"].type == pa.float32()
    assert [(row["lat"], row["lon"]) for row in filled.to_pylist()] == [(1.5, 2), BERGEN]
    assert [row["text"] for row in rows_of(fill("a.parquet", to="b.csv"))] == ["'=tango", "fjord herring"]
    assert pd.read_excel(fill("a.parquet", to="b.xlsx"), dtype=str, engine="openpyxl")["id"].tolist() == [
        "7",
        str(2**60),
    ]
    assert pd.read_json(fill("a.parquet", to="b.jsonl"), lines=True)["tags"].tolist() == [["a"], []]


def test_geoparquet_gets_points(fill, tmp_path):
    geopandas = pytest.importorskip("geopandas")
    shapes = geopandas.GeoSeries.from_wkt(["POINT (2 1)", None], crs=4326)
    geopandas.GeoDataFrame({"text": ["tango", "sushi shrine"]}, geometry=shapes).to_parquet(tmp_path / "a.parquet")
    assert [(point.y, point.x) for point in geopandas.read_parquet(fill("a.parquet")).geometry] == [(1, 2), KYOTO]


def test_projected_points_get_no_degrees(fill, tmp_path):
    geopandas = pytest.importorskip("geopandas")
    shapes = geopandas.GeoSeries.from_wkt(["POINT (2 1)", None], crs=3857)
    geopandas.GeoDataFrame({"text": ["tango", "sushi"]}, geometry=shapes).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(GeovwError, match="'geometry' is projected"):
        fill("a.parquet")


def test_whole_degrees_from_pandas_make_room_for_fractions(fill, tmp_path):
    whole = pd.array([1, None], "Int64")
    pd.DataFrame({"text": ["a", "sushi shrine"], "lat": whole, "lon": whole, "raw": [b"\xff", None]}).to_parquet(
        tmp_path / "a.parquet"
    )
    assert tuple(pd.read_parquet(fill("a.parquet")).loc[1, ["lat", "lon"]]) == KYOTO
    assert rows_of(fill("a.parquet", to="b.csv"))[0]["raw"] == "ff"


def test_json_lines_keep_their_values_and_nesting(fill):
    located = '{ "text": "tango", "geo": {"lat": 1.50, "lon": 2.5} }'
    record = {"n": 2**64 - 1, "text": "sushi shrine", "tags": ["é", {"a": 1}], "geo": None}
    first, second = fill("a.jsonl", content=f"{located}\n\n{json.dumps(record)}\n").read_text("utf-8").splitlines()
    filled = json.loads(second)
    assert (first, tuple(filled.pop("geo").values()), filled["geovw_filled"]) == (located, KYOTO, True)
    assert (filled | {"geo": None}).items() >= record.items()
    assert [row["geovw_country"] for row in rows_of(fill("a.jsonl", to="b.csv"))] == ["", "JP"]


@pytest.mark.parametrize(
    ("content", "options", "to", "cause"),
    [
        ("text\nfjord\n", ["--top", 2], "b.csv", "--top"),
        ("text\nfjord\n", [], "b.html", "must end in"),
        ("text\nfjord\n", [], "a.csv", "this is the input"),
        ("text,lat,lon\n", [], "b.csv", "no rows"),
        ("text,x,y\ntango,512345,5412345\nfjord,,\n", [], "b.csv", "writes degrees"),
    ],
)
def test_what_cannot_be_filled_is_refused(fill, tmp_path, content, options, to, cause):
    with pytest.raises(GeovwError, match=cause):
        fill("a.csv", *options, content=content, to=to)
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]
