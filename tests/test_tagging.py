"""`model.tag` and `geovw tag`."""

import json
import random

import pandas as pd
import pytest
from typer.testing import CliRunner

import geovw
from geovw.cli import app
from geovw.errors import GeovwError
from geovw.model import pieces
from tests.world import run_here

COLUMNS = "row start end name lat lon place place_kind country admin1 admin1_name geonameid confidence"
NEWS = "PARIS, Texas - Storms hit Lamar County on Monday, Jack London said. U.S. aid will come from Dallas."
NAMES = [
    "São Paulo",
    "Sa\u0303o Paulo",
    "東京",
    "Москва",
    "القاهرة",
    "İstanbul",
    "Zürich",
    "NEW YORK",
    "#Nairobi",
    "서울",
]
NOISE = [
    "🙂",
    "👩\u200d👩\u200d👧",
    "🇧🇷",
    "ß",
    "ﬁ",
    "\u00ad",
    "\u0301",
    "\r\n",
    "\0",
    "\ud800",
    "𠮷",
    "http://a.b/c",
    " in ",
]


@pytest.fixture(scope="module")
def built_in():
    return geovw.load("world")


def test_each_name_gets_a_row(built_in):
    tags = built_in.tag(["Nothing here", NEWS, None, ""])
    assert list(tags) == COLUMNS.split()
    assert tags.name.tolist() == ["PARIS", "Texas", "Lamar County", "U.S.", "Dallas"]
    assert tags.place_kind.tolist() == ["town", "region", "district", "country", "town"]
    assert (tags.row.unique().tolist(), tags.admin1_name[0], tags.geonameid[0]) == ([1], "Texas", 4717560)
    assert tags.confidence.between(0.5, 1).all()


def test_words_that_run_together_into_a_name_are_not_one(built_in):
    # These letters also spell Tokyo-to and Oran.
    assert built_in.tag("From Bergen to Kyoto by sea or an aeroplane").name.tolist() == ["Bergen", "Kyoto"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Flights to Buenos Aires, Cairo and Paris were cancelled.", ["Buenos Aires", "Cairo", "Paris"]),
        ("Trade between Israel and Cuba is growing", ["Israel", "Cuba"]),
        ("Shops in Santiago, Berlin and Dallas stayed shut", ["Santiago", "Berlin", "Dallas"]),
        ("Peter, Susan and Florence came to dinner", []),
    ],
)
def test_the_names_in_a_series_are_of_one_sort(built_in, text, names):
    assert built_in.tag(text).name.tolist() == names


def test_a_bare_name_means_the_city_and_not_the_region_called_after_it(built_in):
    tags = built_in.tag(
        ["She flew to Lagos and Nairobi.", "Rain in Cairo, Tokyo and São Paulo", "Floods in Lagos State"]
    )
    assert tags.place_kind.tolist() == ["town"] * 5 + ["region"]


def test_a_model_without_a_gazetteer_says_so(corpus_file, tmp_path):
    with pytest.raises(GeovwError, match="has no gazetteer"):
        geovw.load(run_here(tmp_path, corpus_file, "nb") / "model").tag("Oslo")


def test_a_trained_model_tags_with_its_cells(model):
    tags = model.tag(["From Bergen to Kyoto", "No names", "Qwzx"], spans=[[(5, 11)], [], [(0, 4)]])
    assert (tags.country[0], tags.place_kind[1]) == ("NO", "point")


@pytest.mark.parametrize("times", [1, 1000])
def test_a_list_of_places_is_tagged(built_in, times):
    assert built_in.tag("San Jose, Paris, Lagos, " * times).name.tolist() == ["San Jose", "Paris", "Lagos"] * times


def test_a_town_is_not_taken_for_the_region_that_borrows_its_name(built_in):
    tags = built_in.tag("The road from Bergen stayed shut, and ferries took people round by Odda and Stavanger.")
    assert tags.place.tolist() == ["Bergen", "Odda", "Stavanger"]


def test_no_texts_give_the_same_columns(built_in):
    assert built_in.tag([]).dtypes.equals(built_in.tag([NEWS]).dtypes)
    assert built_in.tag([NEWS], spans=[[]]).empty


def test_offsets_hold_in_any_unicode_text(built_in):
    draw = random.Random(0)

    def piece():
        return draw.choice([f" in {draw.choice(NAMES)}, ", draw.choice(NOISE), chr(draw.randrange(0x20000))])

    texts = ["".join(piece() for _ in range(draw.randrange(30))) for _ in range(300)]
    tags = built_in.tag(texts)
    assert [texts[tag.row][tag.start : tag.end] for tag in tags.itertuples()] == tags.name.tolist()
    # An offset that slipped would cut a name in the wrong place.
    whole = tags.name.isin([name.lstrip("#") for name in NAMES])
    assert whole.mean() > 0.95
    assert whole.sum() > 0.8 * sum(text.count(name) for text in texts for name in NAMES)


def test_a_book_loses_no_mention(built_in, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 20_000)
    book = "They sailed from Buenos Aires to St. Petersburg in the spring, and it rained. " * 3000
    tags = built_in.tag([book])
    assert tags.name.tolist() == ["Buenos Aires", "St. Petersburg"] * 3000
    assert [book[start:end] for start, end in zip(tags.start, tags.end, strict=True)] == tags.name.tolist()
    spans = [(start, end + len(" in the spring, and")) for start, end in zip(tags.start, tags.end, strict=True)][::-1]
    assert built_in.tag([book], spans=[spans]).name.tolist() == [book[start:end] for start, end in spans]


def test_every_span_gets_a_row_in_order(built_in):
    text = "From Nairobi we drove to Qwzx Farm, ... and Nakuru."
    spans = [(text.index(name), text.index(name) + len(name)) for name in ("Nakuru", "Qwzx Farm", "...", "Nairobi") * 2]
    tags = built_in.tag([text, "Berlin", "Qwzx"], spans=[spans, [], [(0, 4)]])
    assert list(zip(tags.start, tags.end, strict=True)) == [*spans, (0, 4)]
    assert (tags.country[:8] == "KE").all()
    guesses = tags[tags.name.isin(["Qwzx Farm", "...", "Qwzx"])]
    assert (guesses.place_kind == "point").all()
    assert guesses.geonameid.isna().all()
    assert tags.confidence[8] < 0.2 < tags.confidence[1] < tags.confidence[3]


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([[], [(4, 2)]], r"row 1: \(4, 2\) is reversed"),
        ([[], [(0, 7)]], r"row 1: \(0, 7\) is outside the text's 6"),
        ([[(-1, 2)], []], "row 0: .* is outside"),
        ([[], [(0.5, 2)]], "row 1: expected"),
        ([(0, 2), (0, 2)], "row 0: expected"),
        ([[]], "each of the 2 texts"),
    ],
)
def test_bad_spans_are_refused(built_in, spans, message):
    with pytest.raises(GeovwError, match=message):
        built_in.tag(["Oslo", "Bergen"], spans=spans)


def test_within_chooses_a_namesake_and_leaves_strangers_out(built_in):
    tags = built_in.tag(["We drove to Birmingham", "We flew to Ulaanbaatar"], within="US")
    assert (tags.name.tolist(), tags.admin1.tolist()) == (["Birmingham"], ["AL"])


def test_together_learns_from_the_other_texts(built_in):
    texts = ["A fair in Athens"] + [f"A fair in {town}, Georgia" for town in ("Macon", "Atlanta", "Augusta")] * 10
    assert [built_in.tag(texts, together=together).country[0] for together in (False, True)] == ["GR", "US"]


def test_an_unsure_place_is_blank(built_in):
    tags = built_in.tag(["We live in Springfield", "We live in Nairobi"], min_confidence=0.8)
    assert (tags.name.tolist(), tags.lat.isna().tolist()) == (["Springfield", "Nairobi"], [True, False])


def test_the_command_gives_ids_and_kept_columns(tmp_path):
    source, output = tmp_path / "news.csv", tmp_path / "tags.jsonl"
    pd.DataFrame({"id": ["a", "b"], "text": ["No news", NEWS], "name": ["Ann", "Bo"]}).to_csv(source, index=False)
    result = CliRunner().invoke(app, ["tag", "world", str(source), "-o", str(output), "--keep", "name", "--together"])
    assert result.exit_code == 0, result.output
    first = json.loads(output.read_text().splitlines()[0])
    expected = {"id": "b", "row": 1, "start": 0, "name": "PARIS", "geonameid": 4717560, "input_name": "Bo"}
    assert first.items() >= expected.items()
