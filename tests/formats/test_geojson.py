import json

import pytest

from geovw.corpus.columns import ROW
from geovw.errors import GeovwError
from tests.corpus.corpus_kit import build, read
from tests.format_samples import write_lines
from tests.formats.reading import pick

POINT = {"type": "Point", "coordinates": [-97.75, 30.25, 150]}
FEATURE = {"type": "Feature", "id": 7, "geometry": POINT, "properties": {"Body": "café", "Latitude": 30.25, "stars": 4}}


def collection(*features, **members):
    return json.dumps({**members, "features": features, "type": "FeatureCollection"}, indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (collection(FEATURE), "utf-16"),
        ("\ufeff" + collection(FEATURE, crs={"properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}), "utf-8"),
        (json.dumps(FEATURE), "utf-8"),
        ("\x1e" + json.dumps(FEATURE), "utf-8"),
    ],
)
def test_each_layout_gives_the_point_and_no_copy_of_it(tmp_path, content, encoding):
    [row], _ = read(write_lines(tmp_path / "posts", [content], encoding), format="geojson", encoding=encoding)
    assert {key: cell for key, cell in row.items() if cell and key != ROW} == {
        "id": "7",
        "text": "café",
        "lat": 30.25,
        "lon": -97.75,
        "stars": "4",
    }


def test_column_settings_choose_among_properties(tmp_path):
    path = write_lines(tmp_path / "posts", [FEATURE | {"properties": {"text": "no", "note": "yes", "by": "toy"}}])
    assert pick(read(path, text_column="note", user_column="by")[0], "text", "user") == [("yes", "toy")]
    with pytest.raises(GeovwError, match=r"user_column.*Did you mean 'by'"):
        read(path, user_column="bye")


def test_other_geometries_and_junk_are_counted(tmp_path):
    line = FEATURE | {"geometry": {"type": "LineString", "coordinates": [[1, 2], [3, 4]]}}
    path = write_lines(tmp_path / "posts", [FEATURE, "{broken", line, FEATURE | {"geometry": None}, {"a": 1}])
    rows, tally = read(path)
    assert pick(rows, "lat") == [(30.25,)]
    assert set(tally.set_aside) == {
        "missing coordinates",
        "not valid JSON",
        "a geometry that is not a point, such as a polygon, whose centroid a GIS can give",
        "JSON that is not a Feature",
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (collection(FEATURE, crs={"properties": {"name": "EPSG:3857"}}), "EPSG:3857, not WGS 84"),
        (collection(FEATURE)[:-40], "truncated"),
        (collection(FEATURE | {"properties": {"name": "Toyton"}}), "text_column"),
        ("text,lat,lon", "`format`"),
    ],
)
def test_bad_geojson_is_explained(tmp_path, content, cause):
    with pytest.raises(GeovwError, match=f"posts.*{cause}"):
        read(write_lines(tmp_path / "posts", [content]), format="geojson")


def test_a_collection_of_polygons_is_refused_for_what_it_is(tmp_path):
    polygon = FEATURE | {"geometry": {"type": "Polygon", "coordinates": [[[1, 2], [3, 4], [1, 4], [1, 2]]]}}
    path = write_lines(tmp_path / "parks.geojson", [collection(polygon, polygon)])
    with pytest.raises(GeovwError, match=r"no usable row\.\s+2 set aside: a geometry that is not a point.*feature 1"):
        build(path)
    assert pick(read(path, labelled=False)[0], "text") == [("café",)] * 2
