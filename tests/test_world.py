"""The built-in model, and trained models that fall back on it. The sentences are model-written."""

import io

import numpy as np
import pandas as pd
import pytest

import geovw
from geovw.geo.gazetteer import load_gazetteer
from geovw.geo.sphere import distance_km, nearest
from geovw.model import built_in
from geovw.runtime import sources
from tests import world as toy
from tests.world import documents

PLACED = {
    "Cambridge, MA 02138, USA": (42.37, -71.11),
    "Punting on the river in Cambridge, England": (52.2, 0.12),
    "Flooding closed the bridge at St. Louis, Senegal": (16.02, -16.49),
    "the rodeo in paris, texas starts friday": (33.66, -95.56),
    "ROAD CLOSED NEAR INVERNESS, SCOTLAND": (57.48, -4.22),
    "Mr. Washington took the night train to Zagreb.": (45.81, 15.98),
    "Hochwasser in Passau nach starkem Regen": (48.57, 13.46),
    "В Новосибирске открылся новый мост": (55.03, 82.92),
    "札幌で大雪が降った": (43.06, 141.35),
}
PLACELESS = [
    "I will be reading on the train, and may be home by ten.",
    "Victoria said that the meeting went well.",
    "Das Wetter ist heute sehr schön.",
    "zzz",
]
TEXAS_SURE = ["Amarillo", "Lubbock", "Waco", "Corpus Christi", "San Antonio", "Dallas", "Abilene", "Nacogdoches"]


@pytest.fixture(scope="module")
def world():
    return geovw.load("world")


def errors_km(answers, points):
    return distance_km(answers[["lat", "lon"]].to_numpy(), np.array(list(points)))


@pytest.fixture(params=["world", "model"])
def any_model(request):
    """`model` has learned from quite other texts, which must not make it worse on these."""
    return request.getfixturevalue(request.param)


def test_names_are_read_with_their_qualifiers_in_any_case_and_script(any_model):
    answers = any_model.predict(list(PLACED))
    assert answers[errors_km(answers, PLACED.values()) > 30].empty


def test_a_text_without_a_place_is_unsure(world):
    answers = world.predict(PLACELESS)
    assert answers.confidence.lt(0.2).all()
    assert answers.radius_km.gt(1000).all()


def test_every_populous_country_is_answered_inside_itself(world):
    places = load_gazetteer().places.to_pandas()
    countries = places.query("kind == 'country' and population > 1e6 and country != 'GE'")
    answers = world.predict([f"Prices rose again in {name}" for name in countries["name"]])
    assert len(countries) > 150
    assert countries["name"][answers.country.to_numpy() != countries.country.to_numpy()].tolist() == []


def test_a_country_alone_gets_a_radius_to_match(world):
    answers = world.predict(
        ["A law was passed in Brazil", "A law was passed in Belgium", "A law was passed in Antwerp"]
    )
    assert answers.place_kind.tolist() == ["country", "country", "town"]
    brazil_km, belgium_km, antwerp_km = answers.radius_km
    assert brazil_km > 1000 > belgium_km > antwerp_km


def test_an_offset_moves_the_answer(world):
    answer = world.predict("A slip 30 km S of Nelson, New Zealand").squeeze()
    assert (answer.lat, answer.lon) == pytest.approx((-41.27 - 0.27, 173.28), abs=0.03)
    assert (answer.place, answer.country, round(answer.place_km)) == ("Nelson", "NZ", 30)


def test_each_answer_depends_on_its_own_text_alone(world):
    texts = [*PLACED, *PLACELESS, ""]
    alone = pd.concat([world.predict(text, top=2, explain=True) for text in texts], ignore_index=True)
    pd.testing.assert_frame_equal(world.predict(texts, top=2, explain=True), alone)


def test_a_collection_settles_its_doubtful_names_and_keeps_its_plain_strangers(world):
    doubtful = [
        "The old courthouse in Huntsville",
        "A church in Gainesville",
        "Built in 1890",
        "A temple in Kyoto, Japan",
    ]
    texts = doubtful + [f"A marker in {town}, Texas" for town in TEXAS_SURE] * 10
    alone, together = (world.predict(texts, together=flag)[: len(doubtful)] for flag in (False, True))
    assert "TX" not in alone.admin1.tolist()
    assert together.admin1_name.tolist()[:3] == ["Texas"] * 3
    assert together.country.iloc[3] == "JP"
    assert together.confidence.iloc[2] < 0.5


def test_a_collection_without_sure_answers_changes_no_point(world):
    texts = ["Springfield", "nothing"]
    pd.testing.assert_frame_equal(*(world.predict(texts, together=flag)[["lat", "lon"]] for flag in (False, True)))


def test_a_text_does_not_vouch_for_its_own_answer():
    world, texts = geovw.load("world"), ["Portland, Oregon"] + ["Bangor, Maine", "Bar Harbor, Maine"] * 15
    area, sites = world.area_of([[texts]]), world.locator.sites
    in_oregon, in_maine = nearest(np.array([[45.52, -122.68], [44.80, -68.78]]), sites.degrees(slice(None)))
    assert area.factor[in_oregon] < 1
    assert area.factor[in_maine] > 10


def test_a_region_does_not_make_a_stranger_sure(any_model):
    texts = ["A concert in Lausanne", "A concert in Lucerne", "VIP Road", "A concert in Osaka, Japan"]
    answers = any_model.predict(texts, within="CH")
    assert answers.country.tolist() == ["CH"] * 4
    local, with_namesakes_abroad, silent, foreign = answers.confidence
    assert local > 0.8
    assert with_namesakes_abroad > 0.6
    assert silent < 0.5
    assert foreign < 0.2


def test_a_region_picks_its_own_namesake(world):
    assert world.predict("The fair at Paris", within="US").admin1.item() == "TX"


def test_explanations_give_the_names_as_written(world):
    assert world.predict("From our office: SÃO PAULO, Brazil", explain=True).place_names.item().startswith("SÃO PAULO")


def test_a_folder_called_world_wins(model_folder, tmp_path, monkeypatch):
    (tmp_path / "world").symlink_to(model_folder)
    monkeypatch.chdir(tmp_path)
    assert geovw.load("world").id == geovw.load(model_folder).id


def test_the_commands_take_world_for_a_model(tmp_path):
    done = toy.geovw("predict", "world", "--text", "Ferry to the fish market in Bergen, Norway", cwd=tmp_path)
    assert pd.read_csv(io.StringIO(done.stdout)).place.item() == "Bergen"


def test_calibrating_world_learns_where_a_kind_of_text_lies(world, tmp_path):
    rows = documents(600, seed=2).query("text.str.contains(' in |^in ')")
    tuned = geovw.calibrate(world, rows, tmp_path / "tuned")
    assert tuned.metrics["dev"]["acc161"] > 90
    assert tuned.predict("lunch in Kyoto").confidence.item() > 0.85


def test_a_user_s_own_places_are_found_and_tagged(tmp_path, corpus_file):
    (tmp_path / "sites.csv").write_text("name,lat,lon\nQuillbrook Hollow,52.31,-1.54\n")
    model = geovw.load(toy.run_here(tmp_path, corpus_file, "full", geonames=str(tmp_path / "sites.csv")) / "model")
    text = "Soil samples were collected at Quillbrook Hollow in 1998."
    for found in (model.predict(text), model.tag([text])):
        assert found[["place", "lat", "lon", "country"]].to_numpy().tolist() == [
            ["Quillbrook Hollow", 52.31, -1.54, "GB"]
        ]


def test_an_answer_far_out_at_sea_keeps_its_place_s_country(world):
    answer = world.predict("A tanker was boarded 70NM East of Salalah, Oman").squeeze()
    assert (answer.country, round(answer.place_km)) == ("OM", 130)


def test_world_is_made_again_when_its_data_or_code_change(tmp_path, monkeypatch):
    monkeypatch.setattr(built_in, "is_model", lambda folder: True)  # Only the folder's name matters here.
    monkeypatch.setattr(built_in, "_DATA", tmp_path)
    (weights := tmp_path / "blend" / "weights.npy").parent.mkdir()
    weights.write_text("old")
    first = built_in.world_folder()
    assert built_in.world_folder() == first
    weights.write_text("refitted")
    second = built_in.world_folder()
    monkeypatch.setattr(sources, "_source", lambda module, source=sources._source: source(module) + "# edited")
    assert len({first, second, built_in.world_folder()}) == 3
