"""Whatever they are given, geovw's own parsers give a result or a message."""

import json
import random
from contextlib import suppress

import pyarrow as pa
import pytest

from geovw.corpus import values
from geovw.corpus.documents import Tally
from geovw.corpus.formats.geo_tags import GeoTags
from geovw.corpus.formats.wiki_coordinates import page_point
from geovw.corpus.formats.wikitext import plain_text
from geovw.corpus.points import PointColumn
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError

PIECES = [
    *",;\t|\"'\n\r \0\\()[]{}<>=:/.-+°′″019eNSEW\ufeff\x1e\x1f٣９²é",
    *("\r\n", '""', "{{", "}}", "[[", "]]", "<!--", "<ref>", "&#", "1e999", "9" * 30, "nan", "null", "text", "lat"),
    *("Total", "POINT", "\\ud800"),
]
TABLES = [
    'Title\n\nid,text,lat,lon,date\n1,"Oslo, ""N""",59.9,10.7,2024-01-31\n2,Lima,12°3′S,77 W,1.2.2024\n,Sum,,,\n',
    "text;wkt;coordinateUncertaintyInMeters;split\r\nOslo;POINT (10.7 59.9);1,500 m;dev\r\nLima;POINT (-77 -12);;\r\n",
    'Texto\tY\tX\tuser\n"open\t1\t2\tu\nshut"\t3,5\t4\tv\n',
]
TWEET = {"id_str": "1", "text": "a", "created_at": "Tue Mar 03 10:00:00 +0000 2015", "user": {"id": 7}}
GEOMETRY = {"type": "Point", "coordinates": [1.5, 2.5]}
FEATURE = {"type": "Feature", "id": 1, "geometry": GEOMETRY, "properties": {"text": "a", "tags": [1, {"b": None}]}}
JSON = [
    "window.YTD.tweets.part0 = " + json.dumps([{"tweet": TWEET | {"coordinates": GEOMETRY}}], indent=1),
    json.dumps({"statuses": [TWEET | {"geo": GEOMETRY}]}),
    json.dumps({"type": "FeatureCollection", "features": [FEATURE]}),
    json.dumps({"rows": [{"text": "a", "geometry": GEOMETRY, "n": 1}]}),
    3 * (json.dumps({"text": "a", "at": {"lat": 1, "lon": 2.5}, "date": 1706783400, "tags": [True]}) + "\n"),
]
POINTS = ["30°15′7.5″N", "−97,75", "POINT Z (1 2 3)", "48.1, 11.5", "40°30′N 3°45′W", "geo:1,2;u=3", "0101" + "00" * 19]
DATES = ["2024-02-01T12:30:00+02:00", "Thu Feb 01 10:30:00 +0000 2024", "1706783400.5", "0001-01-01", "31 Jan 9999"]
WIKITEXT = [
    "{{Infobox|latd=30|latm=15|latNS=N|longd=97|longEW=W}} [[a|b]]<ref>c</ref>&#233;\n{|\n|x\n|} [http://a.example b]",
    "{{coord|30|15|N|97|45|W|display=title}} {{Coordinate|NS=50/30/N|EW=8.5}} {{geocoordenadas|1_2_S_3_4_W}}",
]
SQL = [
    "CREATE TABLE `geo_tags` (\n`gt_page_id` int,\n`gt_globe` x,\n`gt_primary` x,\n`gt_lat` x,\n`gt_lon` x\n);\n"
    "INSERT INTO `geo_tags` VALUES (1,'earth',1,30.25,-97.75),(2,'mo\\'on',1,NULL,2);\n"
]


def mutated(text, rng):
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(len(text) + 1)
        stop = start + rng.choice([0, 0, 1, 1, 3, 20])
        text = text[:start] + rng.choice([rng.choice(PIECES), "", text[start:stop] * 3]) + text[stop:]
    return text


def read_file(text, path, rng):
    path.write_bytes(text.encode())
    settings = CorpusSettings(point_order="lat,lon", split_by=rng.choice(["hash", "date"]))
    labelled = rng.random() < 0.5
    for batch in read_documents(path, settings, Tally(), labelled=labelled, whole=not labelled and rng.random() < 0.5):
        batch.validate(full=True)
        assert all(abs(lat) <= 90 for lat in batch["lat"].drop_null().to_pylist())


def read_coordinates(text, path, rng):
    cells = pa.chunked_array([[text, None]])
    results = [values.as_degrees(cells, "NS"), values.as_metres(cells), values.strip_coordinates(cells)]
    results += PointColumn("at", "lat,lon", "t", must_choose=True).degrees(cells)
    assert all(len(result) == len(cells) for result in results)


def read_date(text, path, rng):
    assert len(values.as_dates(pa.array([text]), rng.choice([None, None, "%d %b %Y"]), thorough=True)) == 1


def read_wikitext(text, path, rng):
    assert len(plain_text(text)) <= 2 * len(text)
    page_point(text)


def read_geo_tags(text, path, rng):
    path.write_bytes(text.encode())
    GeoTags(path).point(1)


TARGETS = {
    "t.csv": (read_file, TABLES),
    "t.txt": (read_file, TABLES),
    "t.json": (read_file, JSON),
    "coordinates": (read_coordinates, POINTS),
    "dates": (read_date, DATES),
    "wikitext": (read_wikitext, WIKITEXT),
    "geo_tags.sql": (read_geo_tags, SQL),
}


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_gives_a_result_or_a_message(tmp_path, name):
    rng, (parse, samples) = random.Random(0), TARGETS[name]
    for sample in samples:
        parse(sample, tmp_path / name, rng)
    for _ in range(100):
        with suppress(GeovwError):
            parse(mutated(rng.choice(samples), rng), tmp_path / name, rng)
