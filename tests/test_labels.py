"""Answers say what they are, and countries go by borders."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import geovw
from geovw.errors import GeovwError
from geovw.evidence.labelling import label_sites, name_sites
from geovw.evidence.sites import UNITS_PER_DEGREE, Sites
from geovw.geo import sphere
from geovw.geo.gazetteer import load_gazetteer
from geovw.geo.sphere import degrees_of
from tests.world import TOWNS, run_here

FORMAT_1 = Path(__file__).parent / "models" / "format-1"
REMOTE = {
    "abisko": (68.35, 18.83),
    "raoul": (-29.26, -177.93),
    "montana": (48.86, -113.44),
    "anaktuvuk": (68.14, -151.73),
    "vostok": (-78.46, 106.84),
    "atlantic": (30.0, -40.0),
    "narvik": (68.44, 17.43),
}


@pytest.fixture(scope="module")
def places():
    return load_gazetteer().places


@pytest.fixture(scope="module")
def remote_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("remote")
    rows = [(f"{word} note{number}", *point) for word, point in REMOTE.items() for number in range(20)]
    pd.DataFrame(rows, columns=["text", "lat", "lon"]).to_csv(folder / "remote.csv", index=False)
    return geovw.load(run_here(folder, folder / "remote.csv", "text") / "model")


def row_of(places, name, kind):
    return int(np.flatnonzero((places["name"].to_numpy() == name) & (places["kind"].to_numpy() == kind))[0])


def labelled(places, degrees, rows, cities=None):
    named = name_sites(degrees, np.array(rows), places)
    xyz_km = sphere.EARTH_RADIUS_KM * sphere.to_vectors(degrees)
    return Sites(np.rint(degrees * UNITS_PER_DEGREE), xyz_km, None, named.label, None), label_sites(
        named, places, cities
    )


def test_a_point_has_the_country_that_it_lies_in(remote_model):
    answers = remote_model.predict(list(REMOTE)).set_axis(list(REMOTE)).fillna({"country": "", "admin1_name": ""})
    assert answers.country.tolist() == ["SE", "NZ", "US", "US", "AQ", "", "NO"]
    assert answers.admin1_name[["montana", "anaktuvuk", "atlantic"]].tolist() == ["Montana", "Alaska", ""]
    assert (answers.country_name["abisko"], answers.place["narvik"]) == ("Sweden", "Narvik")
    assert set(answers.place_kind) == {"point"}
    assert answers.place_km["narvik"] < 1 < 300 < answers.place_km["anaktuvuk"] < 500


@pytest.mark.parametrize(("country", "word"), [("NO", "narvik"), ("SE", "abisko"), ("nz", "raoul"), ("AQ", "vostok")])
def test_within_goes_by_borders(remote_model, country, word):
    answers = remote_model.predict(list(REMOTE), within=country)
    np.testing.assert_allclose(answers[["lat", "lon"]], [REMOTE[word]] * len(REMOTE), atol=1e-4)
    holds = remote_model.region(country).holds(np.array(list(REMOTE.values())))
    assert holds.tolist() == [other == word for other in REMOTE]


def test_within_knows_every_iso_code(remote_model):
    from geovw.geo.geonames import packaged

    dissolved = {"AN", "CS"}
    assert remote_model.region(sorted(set(packaged("countries")) - dissolved)).has_site.any()
    with pytest.raises(GeovwError, match="knows no place within 'CA'"):
        remote_model.region("CA")
    with pytest.raises(GeovwError, match="UK is not a country's ISO code"):
        remote_model.region("UK")


def test_a_point_is_named_after_a_town_of_its_country_at_the_stated_distance(places):
    random = np.random.default_rng(0)
    degrees = np.column_stack([random.uniform(44, 49, 300), random.uniform(3, 12, 300)]).round(5)
    degrees[0] = REMOTE["abisko"]
    sites, labels = labelled(places, degrees, [-1] * len(degrees))
    columns, named = labels.columns(sites, np.arange(len(degrees))), name_sites(degrees, np.full(300, -1), places)
    towns = named.places.take(named.label)
    assert columns["place"] == towns["name"].to_pylist()
    np.testing.assert_allclose(columns["place_km"], sphere.distance_km(degrees, degrees_of(towns)), atol=0.051)
    assert all(own in (None, town) for own, town in zip(columns["country"], towns["country"].to_pylist(), strict=True))
    assert not labels.geonameids(sites, np.arange(len(degrees))).any()


def test_a_place_of_the_gazetteer_is_called_what_it_is(places):
    wanted = [("Kenya", "country"), ("Texas", "region"), ("Travis County", "district"), ("Red Sea", "feature")]
    rows = [row_of(places, name, kind) for name, kind in wanted]
    sites, labels = labelled(places, degrees_of(places)[rows], rows)
    columns = labels.columns(sites, np.array([0, 1, 2, 3, -1]))
    assert list(zip(columns["place"], columns["place_kind"], strict=True)) == [*wanted, (None, None)]
    assert columns["country_name"] == ["Kenya", "United States", "United States", None, None]
    assert columns["admin1"] == [None, "TX", "TX", None, None]
    np.testing.assert_array_equal(columns["place_km"], [0, 0, 0, 0, np.nan])
    assert not any(map(len, labels.columns(sites, np.zeros(0, int)).values()))
    assert labels.geonameids(sites, np.array([0, 1, -1])).tolist() == [192950, 4736286, 0]


def test_every_place_keeps_its_own_country_whatever_the_outlines_say(places):
    sites, labels = labelled(places, degrees_of(places), np.arange(len(places)))
    columns = labels.columns(sites, np.arange(len(places)))
    for ours, theirs in {"place": "name", "place_kind": "kind", "country": "country", "admin1": "admin1"}.items():
        assert [value or "" for value in columns[ours]] == places[theirs].to_pylist()


def test_an_offset_keeps_its_place_and_crosses_borders(places):
    rows = [row_of(places, "El Paso", "town")] * 2
    sites, labels = labelled(places, degrees_of(places)[rows], rows)
    south = degrees_of(places)[rows] - [[0, 0], [0.9, 0]]
    offset_km = sphere.EARTH_RADIUS_KM * sphere.to_vectors(south) - sites.xyz_km
    columns = labels.columns(sites, np.arange(2), offset_km)
    assert (columns["place"], columns["admin1_name"]) == (["El Paso"] * 2, ["Texas", "Chihuahua"])
    np.testing.assert_allclose([columns["lat"], columns["place_km"]], [south[:, 0], [0, 100.1]])


def test_cities_are_kept_beside_places(places):
    cities = pa.array(["zürich-zh-ch", "bern-be-ch"]).dictionary_encode()
    _, labels = labelled(places, np.array([[47.4, 8.5], [46.9, 7.4]]), [-1, -1], cities)
    assert labels.cities(np.array([1, -1, 0])) == ["bern-be-ch", None, "zürich-zh-ch"]


def test_a_model_of_format_1_gains_the_new_columns():
    answers = geovw.load(FORMAT_1 / "full").predict(["fjord ferry herring", "brisket taco longhorn"])
    assert answers.place.tolist() == ["Bergen", "Austin"]
    assert answers.country_name.tolist() == ["Norway", "United States"]
    towns = np.array([TOWNS[name][:2] for name in answers.place])
    np.testing.assert_allclose(
        answers.place_km, sphere.distance_km(answers[["lat", "lon"]].to_numpy(), towns), atol=0.06
    )
