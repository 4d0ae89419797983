"""Columns under other names, and points in one column."""

import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus_kit import counts, pick, read, write, write_csv, write_jsonl

from geovw.corpus.columns import UNCERTAINTY_KM
from geovw.corpus.documents import Tally
from geovw.corpus.read import read_documents, recognised_columns
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError

WKB = struct.pack("<BIdd", 1, 1, -3.75, 40.5)


@pytest.mark.parametrize(
    "header",
    [
        "text,Y,X",
        "Texto,Latitud,Longitud",
        "Text,Breite,Länge",
        "текст,Широта,Долгота",
        "文本,纬度,经度",
        "text,POINT_Y,POINT_X",
        "text,gpsLat,gpsLong,long_name",
        "text,Lat_DD (N),Lon_DD (E)",
        "dwc:locality,dwc:decimalLatitude,dwc:decimalLongitude",
        "verbatimLocality,lat,lon,x,y",
    ],
)
def test_coordinates_are_found_under_other_names(tmp_path, header):
    rows, _ = read(write(tmp_path / "t.csv", f"{header}\nMadrid,40.5,-3.75\n"))
    assert pick(rows, "text", "lat", "lon") == [("Madrid", 40.5, -3.75)]


def test_a_header_that_says_west_gives_the_sign(tmp_path):
    rows, _ = read(write(tmp_path / "t.csv", "text,Latitude (°N),Longitude (°W)\nMadrid,40.5,3.75\n"))
    assert pick(rows, "lat", "lon") == [(40.5, -3.75)]


@pytest.mark.parametrize("names", ["start_lat,start_lon,end_lat,end_lon", "count_x,count_y,a,b", "a,b,c,d,box"])
def test_no_coordinates_are_guessed_among_several_pairs_or_other_numbers(tmp_path, names):
    with pytest.raises(GeovwError, match="lat_column=NAME"):
        read(
            write(tmp_path / "t.csv", f"text,{names}\na,1,2,3,4" + (',"1.5, 2.5, 3.5, 4.5"' if "box" in names else ""))
        )


@pytest.mark.parametrize(
    "cell",
    [
        "POINT (-3.75 40.5)",
        "SRID=4326;Point Z(-3.75 40.5 650)",
        "MULTIPOINT ((-3.75 40.5))",
        WKB.hex().upper(),
        struct.pack(">BIIdd", 0, 0x20000001, 4326, -3.75, 40.5).hex(),
        '{"type": "Point", "coordinates": [-3.75, 40.5]}',
        "geo:40.5,-3.75;u=10",
        "40.5, -3.75",
        "-3.75,40.5",
        "(40.5; −3.75)",
        "[-3.75, 40.5]",
        "40,5; -3,75",
        "40.5 -3.75 650.0 4.8",
        "40°30′N 3°45′W",
        "3.75° W, 40.5° N",
        "N 40.5 W 3.75",
    ],
)
def test_a_point_in_one_column_is_read_whatever_the_column_is_called(tmp_path, cell):
    table = [{"Stelle": cell, "text": "Madrid", "price": "48,85", "size": "3 4"}] * 3
    path = write_csv(tmp_path / "t.csv", [*table, table[0] | {"Stelle": "unknown"}, table[0] | {"Stelle": ""}])
    rows, tally = read(path)
    assert pick(rows, "lat", "lon") == [(40.5, -3.75)] * 3
    assert counts(tally) == {"coordinates that are not numbers": 1, "missing coordinates": 1}
    assert "Stelle" not in rows[0]
    assert recognised_columns(path, CorpusSettings()) == {"text": "text", "point": "Stelle"}


def test_points_as_geoparquet_and_nested_json_hold_them(tmp_path):
    line = struct.pack("<BIIdddd", 1, 2, 2, 0, 1, 2, 3)
    texts, shapes = pa.array(list("abcd"), pa.string_view()), pa.array([WKB, None, line, WKB], pa.binary_view())
    pq.write_table(pa.table({"text": texts, "tags": [[1], None, [], [2]], "geometry": shapes}), tmp_path / "t.parquet")
    assert pick(read(tmp_path / "t.parquet")[0], "text", "lat", "lon") == [("a", 40.5, -3.75), ("d", 40.5, -3.75)]
    nested = write_jsonl(tmp_path / "t.jsonl", [{"text": "a", "geometry": {"coordinates": [-30, -20]}}])
    assert pick(read(nested)[0], "lat", "lon") == [(-20, -30)]


def test_the_order_of_two_numbers_is_settled_or_asked_for(tmp_path):
    def point(name, cell, **settings):
        return pick(read(write_csv(tmp_path / "t.csv", [{"text": "a", name: cell}]), **settings)[0], "lat", "lon")[0]

    assert point("where", "-130.5, -40.5") == point("where", "-40.5, -130.5") == (-40.5, -130.5)
    assert point("LatLng", "-30.5, -20.5") == point("lon_lat", "-20.5, -30.5") == (-30.5, -20.5)
    with pytest.raises(GeovwError, match=r"'where' make as much sense.*point_order=lon,lat"):
        point("where", "-30.5, -20.5")
    assert point("where", "-30.5, -20.5", point_order="lon,lat") == (-20.5, -30.5)


def test_two_columns_of_points_need_a_choice_but_only_for_training(tmp_path):
    path = write(tmp_path / "t.csv", "text,from,to\na,POINT (1 2),POINT (3 4)\n")
    with pytest.raises(GeovwError, match=r"'from', 'to' all hold points.*point_column"):
        read(path)
    assert pick(read(path, point_column="to")[0], "lat", "lon") == [(4, 3)]
    assert pick(read(path, labelled=False)[0], "text") == ["a"]
    with pytest.raises(GeovwError, match="it is the answer"):
        read(path, point_column="to", fields=["to"])


def test_darwin_core_gives_id_text_and_uncertainty(tmp_path):
    header = "occurrenceID;description;locality;decimalLatitude;decimalLongitude;coordinateUncertaintyInMeters\n"
    stated = {"30": 0.03, "1,500 m": 1.5, "2,5 km": 2.5, "": None, "unknown": None, "-1": None}
    rows, tally = read(write(tmp_path / "t.csv", header + "".join(f"urn:1;a beetle;Oslo;1;2;{m}\n" for m in stated)))
    assert pick(rows, "id", "text", UNCERTAINTY_KM) == [("urn:1", "Oslo", km) for km in stated.values()]
    assert tally.text_column == "locality"


@pytest.mark.parametrize(
    ("header", "settings", "expected"),
    [("text,Caption", {}, "second"), ("text,other", {}, "first"), ("text,caption", {"text_column": "text"}, "first")],
)
def test_the_column_that_a_model_learned_from_is_preferred(tmp_path, header, settings, expected):
    path = write(tmp_path / "t.csv", f"{header}\nfirst,second\n")
    [batch] = read_documents(path, CorpusSettings(**settings), Tally(), labelled=False, trained_on="caption")
    assert batch["text"].to_pylist() == [expected]
