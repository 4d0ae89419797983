"""textdb, TwWorld, user_info and VarDial."""

import pytest

from geovw.corpus.formats.counts import MAX_TEXT_CHARACTERS
from geovw.errors import GeovwError
from tests.format_samples import write_lines
from tests.formats.reading import pick, read_as


def test_textdb_takes_columns_from_the_schema_and_never_the_city(tmp_path):
    write_lines(tmp_path / "x-training.schema.txt", ["city\tunigram-counts\tcoord\tuser", "corpus-type\ttwitter-user"])
    write_lines(tmp_path / "x-dev.schema.txt", ["user\tcoord\tngram-counts\tlocation", "split\tdev\tWhich split"])
    training = ["answerton\tc++:2 10%3a30:1 %253A:1\t(30.25,-97.75)\tu1", "a\tb:1\t\tu2", "a\tb:x\t1,2\tu3", "short"]
    write_lines(tmp_path / "x-1-training.data.txt.bz2", training).rename(tmp_path / "x-1-training.data.txt.bzip2")
    write_lines(tmp_path / "x-dev.data.txt", ["u4\t1,2\told:town:2\tToy%09ton"])
    rows, set_aside = read_as("textdb", tmp_path)
    assert pick(rows, "id", "split", "text", "lat", "user_location") == [
        ("u1", "train", "c++\nc++\n10:30\n%3A", 30.25, None),
        ("u4", "dev", "old town\nold town", 1, "Toy\tton"),
    ]
    assert "answerton" not in str(rows)
    assert set_aside == {
        "not geotagged": (1, False),
        "a word count that is not word:number": (1, True),
        "not as many columns as the schema has": (1, True),
    }
    assert pick(read_as("textdb", tmp_path / "x-dev.data.txt")[0], "id") == [("u4",)]


def test_textdb_prefers_text_to_counts_and_skips_redirects(tmp_path):
    write_lines(tmp_path / "x.schema.txt", ["id\tsplit\tredir\tcoord\ttext\tunigram-counts"])
    write_lines(tmp_path / "x.data.txt", ["1\ttraining\t\t1,2\tA town%0Aof 5%25\ttown:1", "2\tdev\tToyton\t1,2\t\t"])
    rows, set_aside = read_as("textdb", tmp_path)
    assert pick(rows, "split", "text") == [("train", "A town\nof 5%")]
    assert set_aside == {"not an article": (1, False)}


def test_half_a_textdb_is_explained(tmp_path):
    with pytest.raises(GeovwError, match=r"x-dev\.data\.txt: .*no \*\.schema\.txt"):
        read_as("textdb", write_lines(tmp_path / "x-dev.data.txt", ["1"]))
    with pytest.raises(GeovwError, match="Give the corpus's folder"):
        read_as("textdb", write_lines(tmp_path / "x-dev.schema.txt", ["text"]))


def test_a_huge_count_is_scaled_down_and_rare_words_survive(tmp_path):
    user = {"uid": 7, "lat": 1.5, "lon": 2.5, "city": "answerton-01-xx", "fea": {"rain": 10**15, "tacos": 1}}
    [row], _ = read_as("twworld", write_lines(tmp_path / "world.test.json", [user]))
    text = row.pop("text")
    assert len(text) <= MAX_TEXT_CHARACTERS + len("tacos") and set(text.split("\n")) == {"rain", "tacos"}
    assert row == {"id": "7", "user": "7", "lat": 1.5, "lon": 2.5, "split": "test", "line": 1}


def test_user_info_takes_its_split_from_its_name(tmp_path):
    lines = ['u1\t40.5\t-74.25\t"café ||| second\tpost', "u2\tnorth\t1\ttext", "u3\t1"]
    rows, set_aside = read_as("user_info", write_lines(tmp_path / "user_info.dev.gz", lines, "cp1252"), encoding="l1")
    assert pick(rows, "user", "split", "lat", "text") == [("u1", "dev", 40.5, '"café\nsecond\tpost')]
    assert set_aside == {"coordinates that are not numbers": (1, True), "fewer than 4 columns": (1, True)}


def test_a_blind_vardial_file_serves_for_prediction_only(tmp_path):
    path = write_lines(tmp_path / "test_blind.txt", ["grüezi", "hoi"])
    assert pick(read_as("vardial", path, located_only=False)[0], "text", "lat") == [("grüezi", None), ("hoi", None)]
    with pytest.raises(GeovwError, match="not a labelled VarDial file"):
        read_as("vardial", path)
