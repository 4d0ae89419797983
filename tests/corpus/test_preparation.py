"""The papers' preparation: filters, users, cities and label files."""

import random
from collections import defaultdict

import pyarrow as pa
import pytest
from corpus_kit import AUSTIN, CITY_TABLE, SYDNEY, WACO, build, counts, documents, pick, posts, write, write_jsonl

from geovw.corpus import parts, users
from geovw.corpus.documents import Tally
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.steps import read_prepared
from geovw.errors import GeovwError
from geovw.geo import cities


@pytest.fixture
def table(tmp_path):
    return str(write(tmp_path / "cities.tsv", CITY_TABLE))


def tweet(number, user, point=None, *, day=1, text=None, **profile):
    return {
        "id_str": str(number),
        "created_at": f"Tue Mar {day:02} 10:00:00 +0000 2015",
        "text": text or f"tweet {number}",
        "coordinates": point and {"type": "Point", "coordinates": point[::-1]},
        "user": {"id_str": user, "screen_name": user, **profile},
    }


def prepared(path, **settings):
    tally = Tally()
    batches = read_prepared([path], CorpusSettings(**settings), tally)
    return [row for batch in batches for row in batch.to_pylist()], tally


def test_tweets_are_joined_into_users_at_their_earliest_point(tmp_path):
    tweets = [
        tweet(1, "ann", SYDNEY, day=9, location="Later") | {"in_reply_to_screen_name": "cy"},
        tweet(2, "bob"),
        tweet(3, "ann", AUSTIN, day=5, location="Texas") | {"in_reply_to_screen_name": "bob"},
        *[tweet(4, "ann", day=2)] * 2,
    ]
    rows, tally = prepared(write_jsonl(tmp_path / "t.json", tweets), level="user")
    assert pick(rows, "id", "text", "lat", "lon", "user_location", "reply_to") == [
        ("ann", "tweet 4\ntweet 3\ntweet 1", *AUSTIN, "Texas", "bob\ncy")
    ]
    assert counts(tally) == {"a post that was read before": 1, "a user without a geotagged post": 1}


@pytest.mark.parametrize("seed", range(3))
def test_users_are_the_same_in_one_partition_or_many(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    rows = posts(400, user=lambda _: f"u{rng.randrange(60)}", date=lambda i: 1_700_000_000 + i)
    expected = defaultdict(list)
    for row in rows:
        expected[row["user"]].append(row["text"])
    rng.shuffle(rows)
    files = (
        write_jsonl(tmp_path / "a.jsonl", rows[:150]),
        write_jsonl(tmp_path / "b.jsonl", [r | {"x": "y"} for r in rows[150:]]),
    )
    in_one = documents(build(*files, level="user"))
    monkeypatch.setattr(users, "PARTITION_BYTES", 2000)
    monkeypatch.setattr(parts, "PART_ROWS", 50)
    assert documents(build(*files[::-1], level="user")) == in_one
    assert dict(pick(in_one, "user", "text")) == {user: "\n".join(texts) for user, texts in expected.items()}


@pytest.mark.parametrize("level", ["user", "document"])
def test_the_spam_filter_keeps_ordinary_users(tmp_path, level):
    people = {
        "ok": (10, 10, 5),
        "quiet": (9, 50, 50),
        "robot": (1001, 50, 50),
        "unread": (10, 9, 50),
        "greedy": (10, 50, 1001),
    }
    tweets = [
        tweet(i, user, AUSTIN if i == 0 else None, followers_count=followers, friends_count=following)
        for user, (n, followers, following) in people.items()
        for i in range(n)
    ]
    rows, tally = prepared(write_jsonl(tmp_path / "t.json", tweets), level=level, spam_filter=True)
    assert pick(rows, "user") == ["ok"]
    assert counts(tally)["a user whom the spam filter removes"] == 4


def test_filters_on_place_language_and_words(tmp_path, table):
    points = {"austin": AUSTIN, "desert": (31, -103), "fiji": (-17, 179.5), "samoa": (-14, -172)}
    rows = [
        {"id": name, "text": "Go to Café, @me #now 10am", "lat": a, "lon": b, "lang": "en-GB"}
        for name, (a, b) in points.items()
    ]
    rows[1] |= {"lang": "es", "text": ""}
    path = write_jsonl(tmp_path / "t.jsonl", rows)
    for settings, kept in [
        ({"box": "25,-126,49,-60"}, ["austin", "desert"]),
        ({"box": (-20, 170, -10, -170)}, ["fiji", "samoa"]),
        ({"languages": "EN,fr"}, ["austin", "fiji", "samoa"]),
        ({"empty_filter": True}, ["austin", "fiji", "samoa"]),
        ({"near_city_km": 50, "cities": table}, ["austin"]),
    ]:
        assert pick(prepared(path, **settings)[0], "id") == kept
    assert set(pick(documents(build(path, word_filter=True)), "text")) == {"Café", ""}
    with pytest.raises(GeovwError, match="`spam_filter` needs a column 'followers'"):
        build(path, spam_filter=True)
    with pytest.raises(GeovwError, match=r"(?s)no document is left.*4 set aside: a post without a user"):
        build(path, level="user")


def test_a_bulk_upload_is_reduced_to_its_lowest_id(tmp_path):
    uploads = [
        (10, "a", "old bridge"),
        (9, "a", "Bridge\nold"),
        (11, "b", "old bridge"),
        (12, "a", "river"),
        (1, None, "x"),
        (2, None, "x"),
    ]
    rows = [{"id": number, "user": user, "text": text, "lat": 1, "lon": 2} for number, user, text in uploads]
    corpus = build(write_jsonl(tmp_path / "t.jsonl", rows), bulk_filter=True, copy_filter=False)
    assert corpus.rows["id"].to_pylist() == ["9", "11", "12", "1", "2"]


def test_a_users_city_needs_ten_points_and_half_of_them_near_it(tmp_path, table):
    suburb, far = (30.6, -97.74), (30.27, -98.4)
    points = {
        "half": [SYDNEY] * 4 + [WACO] + [suburb] * 5,
        "nine": [AUSTIN] * 9 + [None] * 5,
        "scattered": [AUSTIN] * 4 + [WACO] * 3 + [SYDNEY] * 3,
        "rural": [far] * 10,
    }
    tweets = [tweet(i, user, point) for user, own in points.items() for i, point in enumerate(own)]
    rows, tally = prepared(write_jsonl(tmp_path / "t.json", tweets), level="user", user_point="city", cities=table)
    assert pick(rows, "user", "lat", "lon") == [("half", *AUSTIN)]
    assert counts(tally) == {"a user with too few points in any one city": 3}


def test_the_two_levels_share_training_users_and_hold_out_different_ones(tmp_path, table):
    tweets = [tweet(user * 100 + i, f"u{user}", (30.2 + i / 100, -97.7)) for user in range(50) for i in range(10)]
    path = write_jsonl(tmp_path / "t.json", tweets)
    training, held_out = [], []
    for level in ("user", "tweet"):
        rows = documents(build(path, level=level, user_point="city", cities=table, copy_filter=False))
        assert len(rows) == len(set(pick(rows, "user")))
        assert set(pick(rows, "city")) == {"austin-tx453-us"}
        assert {(row["text"].count("tweet"), row["lon"]) for row in rows} == {
            (10, AUSTIN[1]) if level == "user" else (1, -97.7)
        }
        training.append({row["user"] for row in rows if row["split"] == "train"})
        held_out.append({row["user"] for row in rows if row["split"] != "train"})
    assert training[0] == training[1]
    assert len(training[0]) == 20
    assert len(held_out[0] | held_out[1]) == 30


def label(kind, key, city, point):
    return {
        f"{kind}_id": key,
        f"{kind}_city": city,
        f"{kind}_latitude": str(point[0]),
        f"{kind}_longitude": str(point[1]),
    }


def test_label_files_give_tweets_and_users_their_point_city_and_split(tmp_path):
    tweets = write_jsonl(
        tmp_path / "t.json", [tweet(1, "ann"), tweet(2, "ann"), tweet(3, "bob", AUSTIN), tweet(4, "cy")]
    )
    home = label("user", "ann", "austin-tx453-us", AUSTIN)
    training = write_jsonl(tmp_path / "training.json", [label("tweet", n, "waco-tx309-us", WACO) | home for n in "129"])
    (tmp_path / "valid").mkdir()
    dev_tweets = write_jsonl(tmp_path / "valid/label.tweet.json", [label("tweet", "3", "sydney-02-au", SYDNEY)])
    dev_users = write_jsonl(tmp_path / "valid/label.user.json", [label("user", "cy", "sydney-02-au", SYDNEY)])

    corpus = build(tweets, labels=f"{training},{dev_tweets}", level="tweet", user_point="city")
    assert set(pick(documents(corpus), "user", "lat", "city", "split")) == {
        ("ann", WACO[0], "waco-tx309-us", "train"),
        ("bob", SYDNEY[0], "sydney-02-au", "dev"),
    }
    assert counts(corpus.tally) == {"a post without a label": 1, "a label without a post": 1}
    corpus = build(tweets, labels=f"{training},{dev_users}", level="user", user_point="city")
    assert set(pick(documents(corpus), "text", "lat", "city", "split")) == {
        ("tweet 1\ntweet 2", AUSTIN[0], "austin-tx453-us", "train"),
        ("tweet 4", SYDNEY[0], "sydney-02-au", "dev"),
    }
    with pytest.raises(GeovwError, match=r"label\.user\.json: not a file of tweet labels"):
        build(tweets, labels=str(dev_users))


def test_label_keys_can_be_renamed_and_labels_must_match_something(tmp_path):
    record = {"tid": "1", "tweet_city": "waco-tx309-us", "tweet_latitude": 31.55, "tweet_longitude": -97.15}
    settings = {"labels": str(write_jsonl(tmp_path / "l.json", [record])), "label_keys": "tweet_id=tid"}
    assert pick(prepared(write_jsonl(tmp_path / "a.json", [tweet(1, "ann")]), **settings)[0], "lat", "lon") == [WACO]
    with pytest.raises(GeovwError, match="no label matches"):
        prepared(write_jsonl(tmp_path / "b.json", [tweet(2, "ann")]), **settings)


def test_the_largest_town_absorbs_its_regions_neighbours():
    listed = [
        ("Big-Tówn", 30.0, "TX", 90_000),
        ("Small", 35.0, "TX", 80_000),
        ("Across", 30.1, "OK", 60_000),
        ("Suburb", 30.4, "TX", 20_000),
        ("Beyond", 30.5, "TX", 15_000),
    ]
    rows = [
        {"name": name, "lat": lat, "lon": -97.0, "country": "US", "admin1": state, "population": people}
        for name, lat, state, people in listed
    ]
    assert cities.collapse(pa.Table.from_pylist(rows)).to_pylist() == [
        {"label": "big town-tx-us", "lat": 30.0, "lon": -97.0, "population": 110_000}
    ]


def test_cities_come_from_geonames_or_a_table(tmp_path, table):
    built = cities.load_cities("geonames")["label"].to_pylist()
    assert len(set(built)) == len(built) > 3000
    assert "sydney-02-au" in built
    assert all(name.isascii() and name.count("-") == 2 for name in built)
    assert cities.load_cities(table).to_pylist()[2] == {
        "label": "sydney-02-au",
        "lat": -33.87,
        "lon": 151.21,
        "population": 4_000_000,
    }
    for wrong in (write(tmp_path / "bad.tsv", "a,b\n"), tmp_path / "absent.tsv"):
        with pytest.raises(GeovwError, match="not a city table"):
            cities.load_cities(str(wrong))
