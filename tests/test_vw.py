"""Vowpal Wabbit's fits, its further options, and the files that are kept with their key."""

import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import geovw
from geovw.features.alphabet import current_alphabet
from geovw.features.extract import Recipe, extract
from geovw.features.spelling import spell_features
from geovw.features.tokens import tokenise
from geovw.settings import Settings
from geovw.training import shards
from geovw.training.memory import Problem
from geovw.training.vw import holds_weights, start_trainer
from tests.doc_examples import examples, geovw_here
from tests.world import documents, run_here

PAGE = "docs/vowpal-wabbit.md"
THREE_LINES = "1 | 0 1:1\n2 | 0 2:1\n1 | 0\n"


def shard_of(lines, folder):
    (folder / "0.vw").write_text(lines)
    return shards.Shard(folder / "0.vw", Problem(3, 2, 2, 3), None, None, None, np.array([1, 2]), 1.0)


@pytest.mark.parametrize(
    ("lines", "cause"), [("1 | 0 1:1\n2 | 0 2:1\n", "not whole passes"), (THREE_LINES.replace(":1", ":inf"), "failed")]
)
def test_a_failed_fit_is_refused(tmp_path, lines, cause):
    with start_trainer() as trainer, pytest.raises(geovw.GeovwError, match=cause):
        trainer.fit(shard_of(lines, tmp_path), Settings(), passes=2)


def test_a_killed_fit_is_reported(tmp_path):
    with start_trainer() as trainer, pytest.raises(geovw.GeovwError, match="killed"):
        trainer.process.kill()
        trainer.fit(shard_of(THREE_LINES, tmp_path), Settings(), passes=2)


def test_a_saved_model_that_is_cut_short_is_noticed(tmp_path):
    with start_trainer() as trainer:
        weights, _ = trainer.fit(shard_of(THREE_LINES, tmp_path), Settings(keep_vw=True), passes=5)
    whole = (model := tmp_path / "0.model").read_bytes()
    for n_bytes in range(len(whole) + 1):
        model.write_bytes(whole[:n_bytes])
        assert holds_weights(model, weights) == (n_bytes == len(whole))


@pytest.mark.parametrize("typed", ["-q ab", "--ngram 2", "--link glf1", "-f x", "--l1 /tmp/x", "--l1", "--hessian_on"])
def test_an_option_that_would_break_decoding_is_refused_before_any_work(corpus_file, tmp_path, typed):
    with pytest.raises(geovw.GeovwError, match="vw_arguments"):
        geovw.train(corpus_file, tmp_path / "model", optimizer="online", vw_arguments=typed)
    assert not list(tmp_path.iterdir())


def test_a_table_beyond_the_memory_of_a_job_is_refused(corpus_file, tmp_path):
    with pytest.raises(geovw.GeovwError, match=r"table of \d+ MB is more than .* use larger cells"):
        geovw.train(corpus_file, tmp_path / "model", preset="flatlr", size=3, max_memory_mb=1, quiet=True)
    assert not (tmp_path / "model").exists()


def test_renumbering_the_occupied_slots_changes_no_probability(corpus_file, tmp_path, monkeypatch):
    def trained(name):
        (tmp_path / name).mkdir()
        result = run_here(tmp_path / name, corpus_file, "paper", size=300, sf=4, bits=11, sub_bits=10, keep_vw=True)
        key = pd.read_parquet(result / "vw/features.parquet").query("cell == 0")
        return geovw.load(result / "model").cell_probabilities(documents(100, seed=1).text).toarray(), key["index"]

    renumbered, indices = trained("renumbered")
    monkeypatch.setattr(shards, "_renumbered", lambda slots: slots.astype(np.int32))
    folded, slots = trained("folded")
    assert indices.max() == indices.nunique() == slots.nunique() < min(len(slots), slots.max())
    np.testing.assert_allclose(renumbered, folded, atol=1e-6)


def run_section(heading, folder, monkeypatch):
    monkeypatch.chdir(folder)
    documents(300).to_csv("posts.csv", index=False)
    for language, code in examples(PAGE, heading):
        if language == "python":
            subprocess.run([sys.executable, "-c", code], check=True)
            continue
        for program, *arguments in map(shlex.split, code.replace("\\\n", " ").splitlines()):
            if program == "geovw":
                geovw_here(*arguments)
            else:
                subprocess.run([sys.executable, *arguments], check=True)


def test_the_manuals_further_options_reach_vw(tmp_path, monkeypatch):
    run_section("Further options", tmp_path, monkeypatch)
    plain = geovw.train("posts.csv", "plain", preset="hierlr", optimizer="online")
    assert (geovw.load("model").cell_probabilities(["fjord"]) != plain.cell_probabilities(["fjord"])).nnz


def test_the_key_leads_from_each_line_to_its_document_and_its_cell(tmp_path, monkeypatch):
    run_section("Keeping VW's files", tmp_path, monkeypatch)
    features, labels, rows = (pd.read_parquet(f"model.vw/{name}.parquet") for name in ("features", "labels", "rows"))
    posts = documents(300).set_index("id")
    assert len((tmp_path / "probabilities.txt").read_text().splitlines()) == (rows.cell == 0).sum()
    for cell, own in rows.groupby("cell"):
        words = features.query("cell == @cell and kind == 'word'").set_index("index").text.to_dict()
        points = labels.query("cell == @cell").set_index("label")[["lat", "lon"]]
        lines = (tmp_path / f"model.vw/{cell}.vw").read_text().splitlines()
        of_label = {}
        for number, post in zip(own.line, posts.loc[own.id].itertuples(), strict=True):
            label, _, _, *entries = lines[number - 1].split()
            spelled = {words.get(int(entry.split(":")[0])) for entry in entries} - {None}
            assert spelled == set(post.text.lower().split())
            of_label.setdefault(int(label), []).append((post.lat, post.lon))
        for label, its_points in of_label.items():
            if np.ptp(its_points, axis=0).max() < 1:
                assert points.loc[label].tolist() == pytest.approx(np.mean(its_points, axis=0), abs=0.01)


def test_the_key_of_peoples_posts_has_no_ids_and_no_word_of_one_person(tmp_path):
    posts = documents(300).assign(user=lambda rows: [f"user{row % 120}" for row in rows.index], split="train")
    posts.loc[posts.user == "user0", "text"] += " zzyzx"
    posts.to_csv(tmp_path / "posts.csv", index=False)
    kept = run_here(tmp_path, "posts.csv", "hierlr", keep_vw=True) / "vw"
    spelled = pd.read_parquet(kept / "features.parquet").text
    assert "fjord" in set(spelled)
    assert not spelled.str.contains("zy").any()
    assert not (kept / "rows.parquet").exists()


def test_every_kind_of_feature_is_spelled():
    recipe, alphabet = Recipe(np.ones(2, bool), np.ones(2, bool), True, True), current_alphabet()

    def keys(text, field=""):
        return set(extract(tokenise([[text], [field]], alphabet), recipe).key.tolist())

    spelled = spell_features(tokenise([["Banana #go @al 東京"], ["Oslo"]], alphabet), recipe)
    assert set(spelled) == keys("Banana #go @al 東京", "Oslo")
    assert {"banana", "#go", "go", "@al", "東京", "oslo", "anan", " ba", "slo "} <= set(spelled.values())
    assert {spelled[key] for key in keys("banana") & keys("canal")} == {"ana"}
    assert {spelled[key] for key in keys("banana") & keys("ban")} == {" ba", "ban", " ban"}
