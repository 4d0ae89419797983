"""The built-in places, their names and their borders."""

import numpy as np
import pytest

from geovw.geo import sphere
from geovw.geo.borders import NO_TERRITORY, load_borders
from geovw.geo.gazetteer import FORMS, KINDS, load_gazetteer


@pytest.fixture(scope="module")
def places():
    return load_gazetteer().places.to_pandas()


@pytest.fixture(scope="module")
def names():
    return load_gazetteer().names.to_pandas()


def codes_at(*points):
    borders = load_borders()
    return borders.code[borders.territories(np.array(points, float))].astype(str).tolist()


@pytest.mark.parametrize(
    ("name", "form", "place", "kind", "country"),
    [
        ("Tenn.", "abbreviation", "Tennessee", "region", "US"),
        ("TX", "code", "Texas", "region", "US"),
        ("NSW", "abbreviation", "New South Wales", "region", "AU"),
        ("B.C.", "abbreviation", "British Columbia", "region", "CA"),
        ("U.S.", "abbreviation", "United States", "country", "US"),
        ("UK", "abbreviation", "United Kingdom", "country", "GB"),
        ("Wales", "main", "Wales", "region", "GB"),
        ("Travis", "shortened", "Travis County", "district", "US"),
        ("Kenyans", "demonym", "Kenya", "country", "KE"),
        ("Burma", "alternate", "Myanmar", "country", "MM"),
        ("ドイツ", "alternate", "Germany", "country", "DE"),
        ("Bayern", "alternate", "Bavaria", "region", "DE"),
        ("München", "alternate", "Munich", "town", "DE"),
        ("Namibia", "main", "Namibia", "country", "NA"),
        ("Mer Rouge", "main", "Mer Rouge", "town", "US"),
        ("mer Rouge", "alternate", "Red Sea", "feature", ""),
        ("Mt. Everest", "alternate", "Mount Everest", "feature", None),
    ],
)
def test_a_name_leads_to_its_place(places, names, name, form, place, kind, country):
    found = places.loc[names.place[(names.name == name) & (names.form == form)]]
    found = found[(found.name == place) & (found.kind == kind)]
    assert len(found) and country in (None, *found.country)


def test_the_tables_are_whole(places, names):
    assert not places.isna().any(axis=None) and not names.isna().any(axis=None)
    assert set(places.kind) == set(KINDS) and set(names.form) == set(FORMS)
    assert (places.lat.abs() <= 90).all() and (places.lon.abs() <= 180).all() and (places.radius_km > 0).all()
    assert (names.name != "").all() and names.name[names.form == "main"].tolist() == places.name.tolist()
    assert ((places.feature_type != "") == (places.kind == "feature")).all()
    assert places.geonameid[places.geonameid > 0].is_unique


@pytest.mark.parametrize("kind", ["country", "region", "district"])
def test_parents_are_of_their_kind_and_of_the_same_country(places, kind):
    parent = places[f"{kind}_place"]
    assert (places.kind.to_numpy()[parent[parent >= 0]] == kind).all()
    assert (places.country.to_numpy()[parent[parent >= 0]] == places.country[parent >= 0]).all()
    assert (parent[places.kind == kind] == places.index[places.kind == kind]).all()


def test_a_town_knows_its_district_region_and_country(places):
    austin = places[places.name == "Austin"].iloc[0]
    parents = places.name[[austin.district_place, austin.region_place, austin.country_place]]
    assert parents.tolist() == ["Travis County", "Texas", "United States"]
    assert places.name[places.is_capital & (places.country == "AU")].tolist() == ["Canberra"]


def test_the_points_of_countries_and_of_regions_with_towns_lie_inside_them(places):
    countries = places[places.kind == "country"]
    assert [code[:2] for code in codes_at(*countries[["lat", "lon"]].to_numpy())] == countries.country.tolist()
    regions = places.loc[places.region_place[(places.population > 50_000) & (places.kind == "town")].unique().clip(0)]
    regions = regions[(regions.kind == "region") & (regions.radius_km > 10)]
    assert codes_at(*regions[["lat", "lon"]].to_numpy()) == (regions.country + "." + regions.admin1).tolist()


@pytest.mark.parametrize(
    ("lat", "lon", "code"),
    [
        pytest.param(68.35, 18.83, "SE.14", id="Abisko, whose nearest town is in Norway"),
        pytest.param(48.86, -113.44, "US.MT", id="Montana, whose nearest town is in Canada"),
        pytest.param(-29.26, -177.93, "NZ.", id="Raoul Island"),
        pytest.param(43.5, -87.3, "US.WI", id="Lake Michigan"),
        pytest.param(4.0, -53.0, "GF.GF", id="French Guiana"),
        pytest.param(27.7, 85.3, "NP.3", id="a province younger than the outlines"),
        pytest.param(38.7, -9.65, "PT.14", id="13 km off Portugal"),
        pytest.param(38.7, -9.95, ".", id="39 km off Portugal"),
        pytest.param(-90, 0, "AQ.", id="South Pole"),
        pytest.param(90, 180, ".", id="North Pole"),
        pytest.param(67, 180, "RU.15", id="on the antimeridian"),
        pytest.param(67, -180, "RU.15", id="on its other side"),
    ],
)
def test_a_point_lies_in_its_region(lat, lon, code):
    assert codes_at((lat, lon)) == [code]


def test_the_borders_agree_with_the_towns(places):
    towns = places[(places.kind == "town") & (places.geonameid > 0)]
    codes = np.array(codes_at(*towns[["lat", "lon"]].to_numpy()))
    assert (codes.astype("U2") == towns.country).mean() > 0.9995
    # A step away, so that the cells that the towns themselves set do not count.
    codes = np.array(codes_at(*(towns[["lat", "lon"]].to_numpy() + 0.02).clip(None, 180)))
    assert (codes == towns.country + "." + towns.admin1).mean() > 0.93


def test_land_and_coastal_waters_cover_a_third_of_the_earth():
    vectors = np.random.default_rng(0).normal(size=(100_000, 3))
    assert 0.30 < (load_borders().territories(sphere.to_degrees(vectors)) != NO_TERRITORY).mean() < 0.34
