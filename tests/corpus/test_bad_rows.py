"""Rows that are set aside, corpora that are refused, and answers that are kept out of the text."""

import pytest
from corpus_kit import build, counts, pick, posts, read, write_csv
from rich.console import Console

from geovw.corpus.inspect import inspect
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError


def test_bad_rows_are_counted_by_reason_with_their_line(tmp_path):
    rows = posts(60, split=lambda _: "Training")
    faults = [{"lat": ""}, {"lon": "NaN"}, {"lat": "here"}, {"lon": 181}, {"lat": 0, "lon": 0}, {"split": "spare"}]
    limits = [{"lat": 90, "lon": 180}, {"lat": -90, "lon": -180}, {"lat": 0}]
    for row, change in zip(rows, faults + limits, strict=False):
        row.update(change)
    path = write_csv(tmp_path / "t.csv", rows)
    corpus = build(path)
    assert {reason: entry.examples for reason, entry in corpus.tally.set_aside.items()} == {
        "half-missing coordinates": [f"{path}, line 2", f"{path}, line 3"],
        "coordinates that are not numbers": [f"{path}, line 4"],
        "coordinates out of range": [f"{path}, line 5"],
        "coordinates of exactly 0, 0, which stand for none": [f"{path}, line 6"],
        "a split that is not train, dev or test": [f"{path}, line 7"],
    }
    assert corpus.tally.read == len(corpus.rows) == 54


def test_many_bad_rows_stop_the_run_unless_allowed(tmp_path):
    path = write_csv(tmp_path / "t.csv", posts(100, lat=lambda i: "" if i < 30 else 30))
    with pytest.raises(GeovwError, match=r"(?s)30 of 100 rows are unusable.*max_bad_share.*missing coordinates"):
        build(path)
    assert counts(build(path, max_bad_share=1).tally) == {"half-missing coordinates": 30}


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"lat": lambda _: ""}, "there is no usable row"), ({"text": lambda _: " "}, "every text is empty")],
)
def test_a_corpus_with_nothing_to_learn_is_refused(tmp_path, columns, message):
    with pytest.raises(GeovwError, match=message):
        build(write_csv(tmp_path / "t.csv", posts(30, **columns)))


def test_one_swapped_file_among_good_ones_is_named(tmp_path):
    good = write_csv(tmp_path / "good.csv", posts(500))
    swapped = write_csv(tmp_path / "swapped.csv", posts(10, lat=lambda _: -97.5, lon=lambda _: 30))
    with pytest.raises(GeovwError, match=r"swapped\.csv: latitude and longitude seem to be swapped"):
        build(good, swapped)


def test_a_swap_that_stays_in_range_is_seen_from_the_towns(tmp_path):
    france = posts(40, lat=lambda i: 45 + i / 10, lon=lambda i: 1 + i / 10)
    assert len(build(write_csv(tmp_path / "right.csv", france)).rows) == 40
    path = write_csv(tmp_path / "t.csv", [row | {"lat": row["lon"], "lon": row["lat"]} for row in france])
    with pytest.raises(GeovwError, match=r"seem to be swapped.*near a town"):
        build(path)
    assert len(build(path, lat_column="lat").rows) == 40


@pytest.mark.parametrize(
    "printed",
    [
        "30.2501,-97.7502",
        "30.25; -97.75",
        "30.2501 -97.7502",
        "30°15′N 97°45′W",
        "30° 15' 10\" N, 97° 45' 3\" W",
        "30.25°N 97.75°W",
        "30.25N 97.75W",
        "N 30°15' W 97°45'",
        "geo:lat=30.25 geo:lon=-97.75",
    ],
)
def test_printed_coordinates_are_stripped_from_labelled_text_and_fields(tmp_path, printed):
    path = write_csv(tmp_path / "t.csv", posts(1, text=lambda _: f"at {printed} now", home=lambda _: f"ÜT: {printed}"))
    [(text, home)] = pick(read(path)[0], "text", "home")
    assert (text.replace(",", "").split(), home.strip(" ,")) == (["at", "now"], "ÜT:")


def test_other_numbers_stay(tmp_path):
    text = "a|b 10:30 x:nan 78701 $4.50 at 20°C, 3.5 km, long 1.5 hours, 1,234.56"
    assert pick(read(write_csv(tmp_path / "t.csv", posts(1, text=lambda _: text)))[0], "text") == [text]


def shown(path, **settings):
    console = Console(width=300)
    with console.capture() as capture:
        console.print(inspect([path], CorpusSettings(**settings)))
    return capture.get()


def test_inspect_shows_columns_faults_and_places(tmp_path):
    rows = posts(
        10, lat=lambda i: "" if i < 4 else 30.267, lon=lambda _: -97.743, mood=lambda _: "", text=lambda _: "[/b]"
    )
    report = shown(write_csv(tmp_path / "t.csv", rows))
    for expected in [
        "(csv)",
        "lat = 'lat'",
        "mood",
        "[/b]",
        "4: half-missing coordinates",
        "United States 100.0%",
        "Austin",
    ]:
        assert expected in report
    assert "would stop" in report


def test_inspect_describes_a_file_without_coordinates(tmp_path):
    assert "`geovw predict` can read this" in shown(write_csv(tmp_path / "t.csv", [{"id": 1, "text": "hi"}]))
