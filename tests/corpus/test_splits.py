"""Splits, and the prepared corpus on disk."""

import random
import shutil
import unicodedata
from collections import Counter

import pytest
from corpus_kit import build, counts, documents, pick, posts, write_csv, write_jsonl

from geovw.corpus import parts
from geovw.corpus.parts import Corpus
from geovw.errors import GeovwError


def sizes(corpus):
    return Counter(corpus.rows["split"].to_pylist())


def sides(corpus, key="id"):
    return set(pick(documents(corpus), key, "split"))


@pytest.mark.parametrize(
    ("n", "options", "expected"),
    [
        (2000, {}, {"train": 1600, "dev": 200, "test": 200}),
        (1000, {}, {"train": 750, "dev": 150, "test": 100}),
        (1000, {"holdout_max": 20}, {"train": 960, "dev": 20, "test": 20}),
        (1000, {"hold_out_test": False}, {"train": 850, "dev": 150}),
        (30, {}, {"train": 20, "dev": 7, "test": 3}),
        (2, {}, {"train": 1, "dev": 1}),
    ],
)
def test_derived_splits_have_their_shares(tmp_path, n, options, expected):
    assert sizes(build(write_csv(tmp_path / "t.csv", posts(n)), **options)) == expected


def test_identical_documents_can_be_split(tmp_path):
    corpus = build(write_csv(tmp_path / "t.csv", [{"text": "same", "lat": 1, "lon": 2}] * 50))
    assert sizes(corpus) == {"train": 33, "dev": 12, "test": 5}
    assert corpus.rows["id"].to_pylist() == [str(number) for number in range(50)]


@pytest.mark.parametrize("seed", range(6))
def test_derived_splits_keep_users_whole_whatever_the_order_and_files(tmp_path, seed):
    rng = random.Random(seed)
    rows = posts(300, user=lambda _: rng.choice(["", "prolific", f"u{rng.randrange(40)}"]))
    whole = build(write_csv(tmp_path / "all.csv", rows))
    rng.shuffle(rows)
    cut = rng.randrange(1, 299)
    pieces = build(write_jsonl(tmp_path / "a.jsonl", rows[:cut]), write_csv(tmp_path / "b.csv", rows[cut:]))
    assert sides(whole) == sides(pieces)
    assert sizes(whole) == {"train": 195, "dev": 75, "test": 30}
    assert set(Counter(user for user, _ in sides(whole, "user") if user).values()) == {1}


RESAVED = {
    "curly quotes": lambda row: row | {"text": row["text"].replace("'", "\u2019")},
    "decomposed accents": lambda row: row | {"text": unicodedata.normalize("NFD", row["text"])},
    "capitals": lambda row: row | {"text": row["text"].upper()},
    "ids as floats": lambda row: row | {"id": f"{row['id']}.0"},
}


@pytest.mark.parametrize("resaved", RESAVED)
@pytest.mark.parametrize("n_points", [12, 300])
def test_derived_splits_do_not_depend_on_how_the_file_was_saved(tmp_path, resaved, n_points):
    rows = [
        {"id": n, "text": f"l'été à 서울 {n * 7919:x}", "lat": 40 + n % n_points / 100, "lon": 3} for n in range(300)
    ]
    options = {"pile_filter": False, "copy_filter": False}
    clean = build(write_csv(tmp_path / "clean.csv", rows), **options)
    other = build(write_csv(tmp_path / "other.csv", list(map(RESAVED[resaved], rows))), **options)
    assert other.rows["split"] == clean.rows["split"]
    assert sizes(clean) == {"train": 195, "dev": 75, "test": 30}


def test_copies_that_are_kept_are_split_alike_in_any_order(tmp_path):
    rows = [{"id": n, "text": ["same", "Same!"][n % 2], "lat": 1, "lon": 2} for n in range(60)]
    forward, backward = (build(write_csv(tmp_path / f"{step}.csv", rows[::step])) for step in (1, -1))
    assert sides(forward) == sides(backward)
    assert len(sides(forward)) == 60


def test_given_splits_are_kept_and_a_missing_dev_is_carved_from_train(tmp_path):
    corpus = build(write_csv(tmp_path / "a.csv", posts(100, split=lambda i: "TEST" if i < 5 else "training")))
    assert sizes(corpus) == {"train": 72, "dev": 23, "test": 5}
    assert corpus.rows["split"].to_pylist()[:5] == ["test"] * 5
    no_test = build(write_csv(tmp_path / "b.csv", posts(100, split=lambda i: "Val" if i < 5 else "")))
    assert sizes(no_test) == {"train": 95, "dev": 5}


def test_a_user_on_both_sides_of_a_given_split_loses_their_training_rows(tmp_path):
    rows = posts(30, split=lambda i: {0: "test", 1: "dev"}.get(i, "train"), user=lambda i: f"u{i % 10}")
    corpus = build(write_csv(tmp_path / "t.csv", rows))
    assert sizes(corpus) == {"train": 24, "dev": 1, "test": 1}
    assert counts(corpus.tally) == {"its user also has documents in a held-out split": 4}
    assert all(row["text"] == f"post {row['id'][1:]}" for row in documents(corpus))


def test_a_corpus_that_cannot_be_split_names_the_setting_that_mends_it(tmp_path):
    one_user = write_csv(tmp_path / "a.csv", posts(30, author=lambda _: "me"))
    all_test = write_csv(tmp_path / "b.csv", posts(30, split=lambda _: "test"))
    with pytest.raises(GeovwError, match=r"user_column=none --set personal=false\. That ends all protection"):
        build(one_user)
    assert sizes(build(one_user, user_column="none", personal=False))["train"] == 20
    with pytest.raises(GeovwError, match="split_column=none"):
        build(all_test)
    assert sizes(build(all_test, split_column="none"))["train"] == 20


def test_the_newest_rows_are_held_out_by_date(tmp_path):
    rows = posts(30, date=lambda i: f"2024-01-{30 - i:02}" if i < 25 else "")
    corpus = build(write_csv(tmp_path / "a.csv", rows), split_by="date")
    assert corpus.rows["split"].to_pylist() == ["test"] * 3 + ["dev"] * 7 + ["train"] * 20
    with pytest.raises(GeovwError, match="only 0 of 30 documents have one"):
        build(write_csv(tmp_path / "b.csv", posts(30)), split_by="date")


def test_parts_are_bounded_cover_the_rows_and_copy_no_text(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_ROWS", 16)
    monkeypatch.setattr(parts, "PART_BYTES", 1000)
    first = posts(100, text=lambda i: f"{i} " + "x" * (200 if i > 80 else 1), Mood=lambda i: f"m{i}")
    second = posts(20)
    corpus = build(
        write_csv(tmp_path / "a.csv", first), write_csv(tmp_path / "b.csv", second), box=(30.0005, -98, 31, -97)
    )
    moved = Corpus(shutil.move(corpus.folder.parent, tmp_path / "moved") / "corpus")
    assert pick(documents(moved), "text", "Mood") == [
        (row["text"], row.get("Mood", "")) for row in first[5:] + second[5:]
    ]
    for part in range(moved.n_parts):
        texts = moved.read_part(part, ["text", "mood"])["text"].to_pylist()
        assert len(texts) <= 16
        assert sum(map(len, texts[:-1])) < 1000
    assert not parts.list_parts(moved.folder)
    with pytest.raises(GeovwError, match="Did you mean 'Mood'"):
        moved.read_part(0, ["Moood"])
