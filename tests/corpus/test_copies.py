"""Copies of a text, and seeded properties of the splits that must keep them and their writers apart."""

import random
import string
from collections import Counter, defaultdict

import pytest
from corpus_kit import build, counts, documents, pick, write_csv, write_jsonl

from geovw.corpus.division import DUPLICATE

ALPHABETS = {
    "latin": string.ascii_lowercase,
    "cyrillic": "абвгдежзиклмнопрстуфхцчш",
    "han": "山川田中村上下東西南北大小本市町",
}
DISGUISES = {
    "none": lambda text: text,
    "repost": lambda text: f"RT @some_one: {text}",
    "case": str.upper,
    "spacing": lambda text: f" {text.replace(' ', '  ')}!\n",
    "link": lambda text: f"{text} https://t.co/Ab3",
}
EDITS = {
    "typo": lambda text: text[:9] + text[10:],
    "comment": lambda text: f"so true {text}",
    "cut": lambda text: f"RT @some_one: {text[:-5]}…",
}


def originals(n, rng, alphabet=string.ascii_lowercase, n_words=(1, 12), **columns):
    """Unrelated texts on points of their own. `origin` is shared by a text and its copies."""
    return [
        {
            "text": " ".join("".join(rng.choices(alphabet, k=7)) for _ in range(rng.randint(*n_words))),
            "lat": round(rng.uniform(25, 49), 5),
            "lon": round(rng.uniform(-125, -95), 5),
            "origin": f"{number}.0",
        }
        | {name: make(number) for name, make in columns.items()}
        for number in range(n)
    ]


def spread(rows, key):
    """The most splits that rows with one value of `key` lie in."""
    sides = defaultdict(set)
    for row in rows:
        sides[row[key]].add(row["split"])
    return max(map(len, sides.values()))


@pytest.mark.parametrize("script", ALPHABETS)
def test_a_disguised_copy_is_no_new_document(tmp_path, script):
    rows = originals(200, random.Random(0), ALPHABETS[script])
    copied = [row | {"text": disguise(row["text"])} for row in rows for disguise in DISGUISES.values()]
    corpus = build(write_jsonl(tmp_path / "t.jsonl", copied))
    assert counts(corpus.tally) == {DUPLICATE: 800}
    assert sorted(pick(documents(corpus), "origin")) == sorted(pick(rows, "origin"))
    assert not corpus.is_personal


def test_a_corpus_repeated_many_times_is_no_stock_of_phrases(tmp_path):
    assert len(build(write_csv(tmp_path / "t.csv", originals(100, random.Random(0)) * 25)).rows) == 100


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("edit", EDITS)
def test_near_copies_stay_on_one_side_and_count_once(tmp_path, script, edit):
    rows = originals(200, random.Random(1), ALPHABETS[script], (6, 12))
    edited = [row | {"text": EDITS[edit](row["text"])} for row in rows]
    kept = documents(build(write_jsonl(tmp_path / "t.jsonl", rows + edited), personal=False))
    assert spread(kept, "origin") == 1
    assert len(set(pick(kept, "author"))) == len(set(pick(kept, "group"))) == 200


@pytest.mark.parametrize("scatter", [0, 0.02, 20])
@pytest.mark.parametrize("named", [False, True])
def test_a_name_that_many_write_is_many_documents(tmp_path, scatter, named):
    rng = random.Random(2)
    paris = [{"text": "Paris", "lat": 48.85 + scatter * rng.random(), "lon": 102.35} for _ in range(500)]
    rows = [row | ({"user": f"u{number}"} if named else {}) for number, row in enumerate(paris)]
    corpus = build(write_csv(tmp_path / "t.csv", rows))
    assert len(corpus.rows) >= (500 if named or scatter < 1 else 300)
    assert set(corpus.rows["split"].to_pylist()) == {"train", "dev", "test"}


def test_articles_of_one_pattern_on_different_places_are_not_copies(tmp_path):
    rows = originals(300, random.Random(3), n_words=(1, 1))
    pattern = "This is one of the communes in the Aisne department of Hauts-de-France in northern France: {}"
    corpus = build(write_csv(tmp_path / "t.csv", [row | {"text": pattern.format(row["text"])} for row in rows]))
    assert len(corpus.rows["group"].unique()) == 300


def test_a_long_text_has_one_author_wherever_others_post_it(tmp_path):
    rows = originals(100, random.Random(4), n_words=(8, 12), user=lambda number: f"u{number}", date=lambda _: "2020")
    pasted = [rows[0] | {"user": f"friend{n}", "lat": 30 + n, "date": "2021-01-01"} for n in range(12)]
    dated = [row | {"date": "2020-01-01"} for row in rows]
    kept = documents(build(write_csv(tmp_path / "t.csv", dated + pasted)))
    own = [row for row in kept if row["origin"] == "0.0"]
    assert len(own) > 1
    assert spread(own, "origin") == 1
    assert sum(row["author"] >= 0 for row in own) == 1


def test_given_dev_rows_that_copy_training_rows_make_way_for_others(tmp_path):
    rows = originals(300, random.Random(5), n_words=(6, 12), split=lambda number: "test" if number < 20 else "train")
    in_dev = [row | {"split": "dev", "text": EDITS["typo"](row["text"])} for row in rows[100:140]]
    in_train = [row | {"split": "train"} for row in rows[:5]]
    kept = documents(build(write_csv(tmp_path / "t.csv", rows + rows[:1] + in_dev + in_train)))
    assert spread(kept, "origin") == 1
    assert Counter(pick(kept, "split")) == {"train": 210, "dev": 70, "test": 21}


def reposted(seed):
    """Users who all pass on each other's posts, so that together they form one chain."""
    rng = random.Random(seed)
    n_users = rng.randint(40, 120)

    def anybody(_=None):
        return f"u{rng.randrange(n_users)}" if rng.random() < 0.9 else ""

    rows = originals(500, rng, n_words=(8, 12), user=anybody, date=lambda _: f"2024-01-{rng.randint(10, 28)}")
    changes = [*DISGUISES.values(), EDITS["typo"]]
    for row in rng.choices(rows, k=250):
        rows.append(row | {"text": rng.choice(changes)(row["text"]), "user": anybody(), "date": "2024-02-01"})
    return [row | {"id": f"p{number}"} for number, row in enumerate(rows)], rng


@pytest.mark.parametrize("seed", range(8))
def test_no_text_or_person_is_on_two_sides_whatever_the_order_and_files(tmp_path, seed):
    rows, rng = reposted(seed)
    settings = rng.choice([{}, {"holdout_max": 25}, {"split_by": "date"}, {"folds": 4, "fold": 1}])
    whole = build(write_csv(tmp_path / "all.csv", rows), **settings)
    kept = documents(whole)
    assert spread(kept, "origin") == 1
    assert "split_by" in settings or spread([row for row in kept if row["user"]], "user") == 1
    assert len(kept) + whole.tally.n_dropped == len(rows)
    sizes = Counter(pick(kept, "split"))
    assert sizes["train"] > 250
    assert min(sizes["dev"], sizes["test"]) >= 15

    rng.shuffle(rows)
    cut = rng.randrange(1, len(rows) - 1)
    pieces = build(write_jsonl(tmp_path / "a.jsonl", rows[:cut]), write_csv(tmp_path / "b.csv", rows[cut:]), **settings)
    assert set(pick(documents(pieces), "id", "split")) == set(pick(kept, "id", "split"))


@pytest.mark.parametrize("seed", range(3))
def test_every_row_is_tested_in_one_fold_by_a_model_that_saw_neither_it_nor_its_author(tmp_path, seed):
    rows, _ = reposted(seed)
    path, tested = write_csv(tmp_path / "t.csv", [row | {"split": "train"} for row in rows]), []
    for fold in range(3):
        kept = documents(build(path, folds=3, fold=fold))
        assert spread(kept, "origin") == spread([row for row in kept if row["user"]], "user") == 1
        tested += [row["id"] for row in kept if row["split"] == "test"]
    assert sorted(tested) == sorted(pick(rows, "id"))
