"""Writing and scoring submissions to the shared task."""

import json
import math

import pyarrow as pa
import pytest
from corpus_kit import CITY_TABLE, write, write_jsonl

from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError
from geovw.evaluation import wnut
from geovw.geo.cities import load_cities

KM_PER_DEGREE = 6372.8 * math.pi / 180


def answer(number, city="a-1-xx", lat=10.0, key="hashed_tweet_id"):
    return {key: f"{number:032x}", "city": city, "lat": lat, "lon": 20.0}


def hashed_tweet(key, number, year, text="hi"):
    return {
        key: f"{number:032x}",
        "text": text,
        "created_at": f"Tue Mar 03 10:00:00 +0000 {year}",
        "user": {"location": "Waco"},
    }


@pytest.fixture
def gold(tmp_path):
    return write_jsonl(tmp_path / "gold.json", [answer(number) for number in range(4)])


@pytest.fixture
def submission(tmp_path):
    wrong = [answer(3, "b-1-xx", 70.0), answer(2, "A-1-xx", 12.0), answer(1, "b-1-xx", 11.0)]
    return write_jsonl(tmp_path / "run.json", [*wrong, answer(0)])


def test_scores_use_the_official_radius_upper_median_and_rounding(submission, gold):
    score = wnut.score(submission, gold)
    assert score == wnut.Score("tweet", 4, 0.25, round(2 * KM_PER_DEGREE, 1), round(63 * KM_PER_DEGREE / 4, 1))
    assert score.official_line(submission) == f"{submission}& TWEET& 0.25& 222.5& 1751.8"


@pytest.mark.parametrize("level", ["tweet", "user"])
def test_the_tasks_own_labels_serve_as_gold(tmp_path, level):
    def label(prefix, number, city):
        values = {"id": f"{number:032x}", "city": city, "latitude": "10.0", "longitude": "20"}
        return {f"{prefix}_{key}": value for key, value in values.items()}

    labels = [label("tweet", number, "a-1-xx") | label("user", number, "b-1-xx") for number in range(2)]
    run = write_jsonl(tmp_path / "run.json", [answer(n, lat=11.0, key=f"hashed_{level}_id") for n in range(2)])
    km = round(KM_PER_DEGREE, 1)
    assert wnut.score(run, write_jsonl(tmp_path / "dev.json", labels)) == (level, 2, level == "tweet", km, km)
    labels[1][f"{level}_latitude"] = "nan"
    with pytest.raises(GeovwError, match=f"line 2: `{level}_latitude` is nan, not a number"):
        wnut.score(run, write_jsonl(tmp_path / "dev.json", labels))


def test_scores_by_period(tmp_path, submission, gold):
    tweets = [hashed_tweet("hashed_tweet_id", number, 2015 if number < 1 else 2016) for number in range(4)]
    periods = wnut.score_by_period(submission, gold, write_jsonl(tmp_path / "t.json", tweets))
    assert {name: (score.n, score.accuracy) for name, score in periods.items()} == {
        "before 2016": (1, 1.0),
        "from 2016": (3, 0.0),
    }


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ([], "lacks the ids"),
        ([answer(3), answer(4)], "goes beyond the ids"),
        ([answer(2)], "line 4: the id .* occurs twice"),
        ([answer(3, lat=0)], "line 4: `lat` is missing, empty or exactly 0"),
        ([answer(3, lat="10")], "line 4: `lat` is '10', not a number"),
        ([answer(3, key="hashed_user_id")], "line 4: `hashed_tweet_id` is missing"),
        (["junk"], "line 4: not a JSON object"),
    ],
)
def test_what_the_official_script_refuses_is_refused(tmp_path, gold, last, message):
    with pytest.raises(GeovwError, match=message):
        wnut.score(write_jsonl(tmp_path / "run.json", [*map(answer, range(3)), *last]), gold)


def test_a_gold_file_with_a_point_on_the_equator_can_be_scored(tmp_path):
    gold = write_jsonl(tmp_path / "gold.json", [answer(0, lat=0.0), answer(1)])
    assert wnut.score(gold, gold) == wnut.Score("tweet", 2, 1.0, 0.0, 0.0)


def test_a_submission_never_abstains_or_writes_a_zero(tmp_path):
    cities, out = load_cities(str(write(tmp_path / "cities.tsv", CITY_TABLE))), tmp_path / "run.json"
    answers = pa.table(
        {"id": list("abc"), "lat": [31.4, None, 0.0], "lon": [-97.0, None, 5.0], "city": [None, None, "x--xx"]}
    )
    assert wnut.write_submission([answers], out, "user", cities) == 3
    assert [tuple(json.loads(line).values()) for line in out.read_text().splitlines()] == [
        ("a", "waco-tx309-us", 31.4, -97.0),
        ("b", "sydney-02-au", -33.87, 151.21),
        ("c", "x--xx", 1e-6, 5.0),
    ]
    assert wnut.score(out, out) == wnut.Score("user", 3, 1.0, 0.0, 0.0)
    with pytest.raises(GeovwError, match="needs --level user"):
        wnut.write_submission([answers, answers], tmp_path / "twice.json", "tweet", cities)
    assert not list(tmp_path.glob("*twice*"))


def test_test_tweets_are_joined_into_users_for_prediction(tmp_path):
    tweets = [hashed_tweet("hashed_user_id", number % 2, 2016 - number, f"t{number}") for number in range(4)]
    path = write_jsonl(tmp_path / "test.user.json", tweets)
    [batch] = wnut.read_items(path, CorpusSettings(), "user", fields=["user_location"])
    assert {row["id"][-1]: (row["text"], row["user_location"]) for row in batch.to_pylist()} == {
        "0": ("t2\nt0", "Waco"),
        "1": ("t3\nt1", "Waco"),
    }
    with pytest.raises(GeovwError, match="some have no user"):
        list(wnut.read_items(write(tmp_path / "t.csv", "text\nhi\n"), CorpusSettings(), "user"))
