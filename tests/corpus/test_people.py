"""Finding out whether people wrote a corpus, and which column names them."""

import random

import pytest
from corpus_kit import build, documents, pick, write_csv

from geovw.errors import GeovwError
from geovw.geo.towns import load_towns
from tests import world


def diaries(column=None, scatter=0.0, prefix="", n_posts=4):
    """Sixty people's posts from around their homes."""
    rng, rows = random.Random(0), []
    for person, (lat, lon) in enumerate(world.documents(60)[["lat", "lon"]].to_numpy()):
        for _ in range(n_posts):
            text = f"{prefix}{rng.getrandbits(64):x} {' '.join(rng.sample(world.COMMON, 3))}"
            point = {"lat": lat + rng.gauss(0, scatter), "lon": lon + rng.gauss(0, scatter)}
            rows.append({"text": text, **point} | ({column: f"person_{person}"} if column else {}))
    return rows


@pytest.mark.parametrize(
    "column",
    [
        "handle",
        "owner",
        "uid",
        "account",
        "sender",
        "author_name",
        "user.screen_name",
        "user_id_str",
        "Usuário",
        "作者",
    ],
)
def test_authors_are_known_by_many_names(tmp_path, column):
    corpus = build(write_csv(tmp_path / "t.csv", diaries(column)))
    assert corpus.record["protection"] == "authors"
    assert repr(column) in corpus.tally.people
    assert len(set(pick(documents(corpus), "user", "split"))) == 60


@pytest.mark.parametrize(
    ("column", "scatter"), [("skrivare", 0), ("v 7", 0.003), ("id", 0), ("कौन", 0.04), ("comment_author_id", 0)]
)
def test_a_column_that_behaves_like_authors_is_asked_about(tmp_path, column, scatter):
    path = write_csv(tmp_path / "t.csv", diaries(column, scatter))
    with pytest.raises(GeovwError, match=f"does the column '{column}' say who wrote.*user_column=none"):
        build(path)
    assert build(path, user_column=column).is_personal
    assert not build(path, user_column="none").is_personal


def test_towns_regions_zones_and_categories_are_not_asked_about(tmp_path):
    rng, towns = random.Random(0), load_towns().slice(0, 6000).to_pylist()[::100]
    rows = [
        {
            "text": f"{rng.getrandbits(64):x}",
            "lat": town["lat"],
            "lon": town["lon"],
            "város": town["name"],
            "ország": town["country"],
            "sáv": f"Europe/Zone{number}",
            "fajta": rng.choice("abcdefg"),
            "postcode": number,
            "mikor": f"2020-{number % 12 + 1}-{number // 12 + 1}",
            "owner": rng.choice(["state", "private"]),
            "uid": rng.getrandbits(64),
        }
        for number, town in enumerate(towns)
        for _ in range(5)
    ]
    corpus = build(write_csv(tmp_path / "t.csv", rows))
    assert not corpus.is_personal
    assert corpus.tally.people.startswith("People are not protected")


@pytest.mark.parametrize("mark", ["@friend ", "#погода ", "🙂 "])
def test_posts_without_authors_are_protected_by_place(tmp_path, mark):
    path = write_csv(tmp_path / "t.csv", diaries(prefix=mark))
    corpus = build(path)
    assert corpus.record["protection"] == "places"
    assert len(set(pick(documents(corpus), "lat", "split"))) == 60
    assert build(path, user_column="none").is_personal
    assert not build(path, personal=False).is_personal


def test_a_home_on_the_corner_of_four_cells_is_one_place(tmp_path):
    corners = [(north, east) for north in (-1e-4, 1e-4) for east in (-1e-4, 1e-4)]
    home = [{"text": f"@a {n**9}", "lat": 10.005 + a, "lon": 20.005 + b} for n, (a, b) in enumerate(corners)]
    kept = documents(build(write_csv(tmp_path / "t.csv", diaries(prefix="@friend ") + home)))
    assert len({row["author"] for row in kept if round(row["lat"]) == 10}) == 1


def test_addresses_and_numbers_do_not_make_articles_posts(tmp_path):
    assert not build(write_csv(tmp_path / "t.csv", diaries(prefix="info@example.org, plot #12 @ 300 m "))).is_personal


def test_one_of_several_columns_about_the_user_is_taken_for_their_name(tmp_path):
    rows = [row | {"user_location": "here", "user_followers": len(row["text"])} for row in diaries("user_handle")]
    assert "'user_handle'" in build(write_csv(tmp_path / "t.csv", rows)).tally.people
