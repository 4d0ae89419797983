import json
from datetime import datetime

import pytest

from geovw.errors import GeovwError
from tests.corpus.corpus_kit import read
from tests.format_samples import write_lines
from tests.formats.reading import pick, read_as

POINT = {"type": "Point", "coordinates": [-97.75, 30.25]}
V1 = {
    "id": 101,
    "id_str": "101",
    "created_at": "Tue Mar 03 10:00:00 +0100 2015",
    "text": "rain and…",
    "extended_tweet": {"full_text": "rain &amp; tacos &amp;lt;3"},
    "coordinates": POINT,
    "place": {"full_name": "Answerton, TX"},
    "in_reply_to_screen_name": "friend",
    "lang": "en",
    "user": {
        "id_str": "7",
        "screen_name": "toy",
        "location": "Toyton",
        "description": "hungry",
        "time_zone": "Central",
        "followers_count": 20,
        "friends_count": 0,
    },
}
V2 = {"id": "102", "author_id": "7", "text": "rain", "geo": {"place_id": "p1", "coordinates": POINT}}
AUTHOR = {"id": "7", "username": "toy", "location": "Toyton", "public_metrics": {"followers_count": 20}}


def read_tweets(tmp_path, lines, **options):
    return read_as("twitter", write_lines(tmp_path / "tweets.jsonl", lines), **options)


def test_a_v1_tweet_gives_its_full_text_and_profile_but_not_its_place(tmp_path):
    assert read_tweets(tmp_path, [V1])[0] == [
        {
            "id": "101",
            "text": "rain & tacos &lt;3",
            "lat": 30.25,
            "lon": -97.75,
            "user": "7",
            "date": datetime(2015, 3, 3, 9),
            "user_location": "Toyton",
            "user_description": "hungry",
            "time_zone": "Central",
            "lang": "en",
            "screen_name": "toy",
            "reply_to": "friend",
            "followers": "20",
            "following": "0",
            "retweet": "false",
            "line": 1,
        }
    ]


def test_every_shape_in_one_file_gives_the_same_point_and_author(tmp_path):
    includes = {"users": [{"id": "8", "username": "other"}, AUTHOR]}
    shapes = [
        V1 | {"coordinates": None, "geo": {"type": "Point", "coordinates": [30.25, -97.75]}},
        {"data": [V2, V2], "includes": includes},
        {"data": V2, "includes": includes},
        V2 | {"author": AUTHOR},
    ]
    rows, set_aside = read_tweets(tmp_path, shapes)
    assert pick(rows, "lat", "lon", "user", "user_location", "followers") == [(30.25, -97.75, "7", "Toyton", "20")] * 5
    assert not set_aside


def test_v2_notes_replies_retweets_and_dates(tmp_path):
    tweet = V2 | {
        "note_tweet": {"text": "a long note"},
        "in_reply_to_user_id": "8",
        "referenced_tweets": [{"type": "retweeted", "id": "1"}],
        "created_at": "2021-03-03T10:00:00.000Z",
    }
    rows, _ = read_tweets(tmp_path, [{"data": [tweet], "includes": {"users": [{"id": "8", "username": "friend"}]}}])
    assert pick(rows, "text", "reply_to", "retweet", "date") == [
        ("a long note", "friend", "true", datetime(2021, 3, 3, 10))
    ]


def test_unlabelled_and_hashed_tweets_are_read_for_prediction(tmp_path):
    lines = [
        {"hashed_tweet_id": "0a", "text": "rain", "user": {"lang": "pt"}},
        {"hashed_user_id": "0b", "text": "sun", "user": {}},
        {"id": "3", "text": "bare"},
    ]
    rows, _ = read_tweets(tmp_path, lines, located_only=False)
    assert pick(rows, "id", "user", "lang") == [("0a", None, "pt"), ("0b", "0b", None), ("3", None, None)]


def test_what_is_no_located_tweet_is_counted_by_reason(tmp_path):
    lines = [
        {"delete": {"status": {"id": 1}}},
        {"limit": {"track": 5}},
        {"meta": {"result_count": 0}},
        V1 | {"coordinates": None},
        V1,
        '{"id_str": "10',
        {"weather": "rain"},
        V1 | {"user": "toy"},
        V1 | {"created_at": "yesterday"},
    ]
    rows, set_aside = read_tweets(tmp_path, lines)
    assert pick(rows, "line") == [(5,)]
    assert set_aside == {
        "a delete notice": (1, False),
        "a stream notice": (1, False),
        "a response without tweets": (1, False),
        "not geotagged": (1, False),
        "not valid JSON": (1, True),
        "JSON that is not a tweet": (1, True),
        "JSON of an unknown shape": (1, True),
        "an unreadable created_at": (1, True),
    }


def test_a_wrong_format_stops_without_reading_to_the_end(tmp_path):
    (tmp_path / "posts").write_bytes(b"rain,1,2\n" * 300_000 + b"\xff is never reached\n")
    with pytest.raises(GeovwError, match=r"posts: this is not a file of tweets.*line 1: not valid JSON.*`format`"):
        read_as("twitter", tmp_path / "posts")


ARCHIVED = {
    "id_str": "101",
    "full_text": "rain &amp; tacos &amp;lt;3",
    "favorite_count": "0",
    "coordinates": {"type": "Point", "coordinates": ["-97.75", "30.25"]},
    "geo": {"type": "Point", "coordinates": ["30.25", "-97.75"]},
}
LAYOUTS = {
    "tweets.js": [{"tweet": ARCHIVED}] * 2,
    "older archive.js": [ARCHIVED] * 2,
    "array.json": [V1, V1],
    "search.json": {"search_metadata": {"count": 2}, "statuses": [V1, V1]},
    "pages.json": [{"statuses": [V1]}, {"results": [V1], "next": "x"}],
    "v2.json": {"data": [V2 | {"id": "101", "text": "rain &amp; tacos &amp;lt;3"}] * 2},
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", LAYOUTS)
def test_tweets_are_read_in_every_layout(tmp_path, name, indent):
    assignment = "window.YTD.tweets.part0 = " if name.endswith(".js") else ""
    rows, tally = read(write_lines(tmp_path / name, [assignment + json.dumps(LAYOUTS[name], indent=indent)]))
    assert pick(rows, "id", "text", "lat", "lon") == [("101", "rain & tacos &lt;3", 30.25, -97.75)] * 2
    assert not tally.set_aside


def test_an_array_of_tweets_with_coordinate_columns_is_a_table(tmp_path):
    path = write_lines(tmp_path / "t.json", [json.dumps([V1 | {"lat": 1, "lon": 2}], indent=1)])
    assert pick(read(path)[0], "lat", "lon") == [(1, 2)]
