"""Points that teach nothing: piles on a default point, vague points, and none at all."""

import random

import pytest
from corpus_kit import build, counts, documents, pick, posts, write_csv

from geovw.corpus.settings import CorpusSettings
from geovw.corpus.sources import fingerprint
from tests import world

MIDDLE_OF_THE_US, PARIS, REMOTE_PEAK = (39.8283, -98.5795), (48.8534, 2.3488), (63.0692, -151.007)


def moved(rows, point):
    return [row | {"lat": point[0], "lon": point[1]} for row in rows]


@pytest.fixture(scope="module")
def rows():
    return world.documents(1000).sample(frac=1, random_state=0).to_dict("records")


@pytest.mark.parametrize(
    ("point", "n_piled"), [(MIDDLE_OF_THE_US, 300), (MIDDLE_OF_THE_US, 40), (PARIS, 300), ((38, -97), 700)]
)
def test_a_pile_of_unrelated_texts_is_set_aside_and_counted(tmp_path, rows, point, n_piled):
    corpus = build(write_csv(tmp_path / "t.csv", moved(rows[:n_piled], point) + rows[n_piled:]))
    ((reason, count),) = counts(corpus.tally).items()
    assert f"at {point[0]}" in reason
    assert (count, len(corpus.rows)) == (n_piled, 1000 - n_piled)


def test_two_piles_are_found_among_copies(tmp_path, rows):
    piled = moved(rows[:150], MIDDLE_OF_THE_US) + moved(rows[150:300], PARIS) + rows[300:]
    assert len(build(write_csv(tmp_path / "t.csv", piled * 3)).rows) == 700


def test_a_fold_answers_for_its_rows_on_a_pile_but_learns_from_none(tmp_path, rows):
    path = write_csv(tmp_path / "t.csv", moved(rows[:300], MIDDLE_OF_THE_US) + rows[300:])
    kept = [row for fold in range(2) for row in documents(build(path, folds=2, fold=fold))]
    assert [row["split"] for row in kept if row["lat"] == MIDDLE_OF_THE_US[0]] == ["test"] * 300


@pytest.mark.parametrize("point", [PARIS, REMOTE_PEAK])
def test_a_real_place_keeps_its_many_texts(tmp_path, rows, point):
    rng, own_words = random.Random(0), ["summit", "glacier", "ascent", "crevasse", "basecamp"]
    about = [
        {"id": f"own-{number}", "text": " ".join([*rng.choices(world.COMMON, k=4), *rng.sample(own_words, 2)])}
        for number in range(400)
    ]
    corpus = build(write_csv(tmp_path / "t.csv", rows + moved(about, point)))
    assert not any("pile" in reason for reason in counts(corpus.tally))
    assert len(corpus.rows) > 1390


def test_a_corpus_of_town_centres_is_kept_though_its_texts_say_nothing(tmp_path):
    rng, centres = random.Random(0), [(lat, lon) for lat, lon, _ in world.TOWNS.values()]
    chat = [{"text": f"{rng.getrandbits(128):x}"} for _ in range(1000)]
    placed = [moved([row], centres[0] if number % 2 else rng.choice(centres))[0] for number, row in enumerate(chat)]
    assert counts(build(write_csv(tmp_path / "t.csv", placed)).tally) == {}


def test_rows_without_coordinates_are_counted_but_are_no_fault(tmp_path):
    rows = [row | ({"lat": "", "lon": ""} if number >= 20 else {}) for number, row in enumerate(posts(200))]
    corpus = build(write_csv(tmp_path / "t.csv", rows))
    assert counts(corpus.tally) == {"missing coordinates": 180}
    assert len(corpus.rows) == 20


def test_a_point_whose_stated_uncertainty_is_huge_is_set_aside(tmp_path):
    rows = posts(30, coordinateUncertaintyInMeters=lambda number: ["", 5000, 400_000][number % 3])
    paths = write_csv(tmp_path / "a.csv", rows), write_csv(tmp_path / "b.csv", posts(40)[30:])
    corpus = build(*paths)
    assert counts(corpus.tally) == {"a point that is uncertain by over 25 km": 10}
    assert "p2" not in corpus.rows["id"].to_pylist()
    assert len(build(*paths, max_uncertainty_km=500).rows) == 40


def test_rows_without_ids_are_numbered_as_they_were_read(tmp_path):
    rows = [{"text": f"row {number}", "lat": "?" if number % 7 == 1 else number, "lon": 100} for number in range(1, 41)]
    corpus = build(write_csv(tmp_path / "a.csv", rows[:15]), write_csv(tmp_path / "b.csv", rows[15:]))
    assert pick(documents(corpus), "id") == [str(number) for number, row in enumerate(rows) if row["lat"] != "?"]


def test_a_corpus_records_its_settings_and_which_sources_it_saw(tmp_path):
    rows = posts(40)
    record = build(write_csv(tmp_path / "seen.csv", rows), holdout_max=2).record
    assert record["settings"] == {"holdout_max": 2}
    assert record["sources"] == [fingerprint(write_csv(tmp_path / "same.csv", rows[::-1]), CorpusSettings())]
    assert record["sources"] != [fingerprint(write_csv(tmp_path / "other.csv", rows[1:]), CorpusSettings())]
