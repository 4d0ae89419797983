"""Fit the scorer of names, and write geovw/data/toponym_weights.npz.

    pip install -e ".[fit]" && python scripts/fit_toponyms.py CORPORA

CORPORA has `toponyms/*.parquet` (`text`, `split`, and `mentions` of `start`, `end`, `lat`, `lon`, `geonameid`) and
`kinds/*.parquet` (`text`, `split`, `lat`, `lon`). Only `train` rows are read. docs/tagging.md credits those that the
shipped weights were fitted on. With `--hold-out`, it reports on texts that it leaves out.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from toponym_fitting.examples import WRITTEN, Example, read_examples, recased, with_spans_given
from toponym_fitting.labels import Labels, gold_tokens, label, match_table
from toponym_fitting.optimiser import Problem, fit, initial
from toponym_fitting.salads import salads
from toponym_fitting.written import Writer

from geovw.features.alphabet import current_alphabet
from geovw.features.tokens import tokenise_with_offsets
from geovw.geo.gazetteer import load_gazetteer
from geovw.toponyms import resolver
from geovw.toponyms.candidates import PAIR, list_candidates
from geovw.toponyms.limits import Limits
from geovw.toponyms.mentions import MENTION
from geovw.toponyms.network import as_matrix, feature_names

FIRST_PASS_EPOCHS, EPOCHS_OF_ROUNDS = 3, (2, 8, 4)
# Long annotated texts are few, and the only ones that show how names support each other in real prose.
PROSE_WEIGHT, PROSE_CHARACTERS, COPY_WEIGHT = 3.0, 500, 0.5
# Seeds do alike on the corpora, but differ on borderline sentences, so run the tests of names after a refit.
SEED = 2


def weight_of(example: Example) -> float:
    is_real_prose = example.names and len(example.text) > PROSE_CHARACTERS and example.corpus not in WRITTEN
    weight = PROSE_WEIGHT if is_real_prose and not example.is_copy else 1.0
    return weight * (COPY_WEIGHT if example.is_copy or example.spans_given else 1.0)


def report(corpus: np.ndarray, start: np.ndarray, chance: np.ndarray, labels: Labels) -> None:
    """For each corpus: the loss, and how often the likeliest place is right where a listed one is meant."""
    firsts, listed = start[:-1], np.ones(len(chance), bool)
    listed[firsts] = False
    as_place, right = np.add.reduceat(chance, firsts), np.add.reduceat(chance * labels.allowed, firsts)
    likelihood = np.where(labels.is_assumed, right / as_place, right + (1 - as_place) * labels.may_be_word)
    best, best_right = (np.maximum.reduceat(chance * listed * some, firsts) for some in (1, labels.allowed))
    is_meant = ~labels.may_be_word & (best_right > 0) & ~labels.allowed[firsts]
    is_word = labels.may_be_word & (best_right == 0)
    table = pd.DataFrame({"corpus": corpus, "loss": -np.log(likelihood.clip(1e-6)), "places": is_meant})
    table = table.assign(
        right=(best == best_right) & is_meant, found=is_meant & (best > 0.4), false=is_word & (best > 0.4)
    )
    sums = table[corpus != ""].groupby("corpus").sum()
    print(
        sums.drop(columns="places").div(sums.places, axis=0).assign(places=sums.places).round(3).to_string(), flush=True
    )


def fit_weights(examples: list[Example], reported_as: np.ndarray, random: np.random.Generator) -> resolver.Weights:
    """`reported_as` is empty for an example to learn from."""
    limits, index, lexicon = Limits(), resolver.load_index(None), resolver.load_lexicon()
    geonameids = load_gazetteer().places["geonameid"].to_numpy()
    tokens, offsets = tokenise_with_offsets([[example.text for example in examples]], current_alphabet())
    gold = gold_tokens(examples, tokens, offsets)
    spans = np.ascontiguousarray(gold[gold.is_given][["first", "stop"]])
    matched = resolver.match(limits, index, lexicon, tokens, resolver.ALL_TOKENS, spans)
    document = matched.passages["document"][matched.matches["passage"]]
    # Where spans are given, the other matches are only there as context.
    counts = np.array([example.spans_given for example in examples])[document] == (matched.matches["given"] >= 0)
    weight = (np.array(list(map(weight_of, examples))) * (reported_as == ""))[document] * counts
    reported_as = np.where(counts, reported_as[document], "")

    start, entry = list_candidates(limits, index, matched.passages, matched.matches)
    rows = match_table(examples, gold, index, tokens, matched)
    labels = label(rows, start, np.where(entry < 0, -1, index.entries["place"][entry]), index, geonameids)
    n, untrained = len(document), initial(len(feature_names(MENTION)), len(feature_names(PAIR)), random)
    may_be_place = np.logical_or.reduceat(labels.allowed, start[:-1])
    each = np.empty((n, 0), np.float32), np.arange(n + 1), may_be_place, labels.may_be_word, np.zeros(n, bool)
    first_pass = Problem(as_matrix(matched.mentions), *each, weight * ~labels.is_assumed)
    networks = [fit(untrained, first_pass, FIRST_PASS_EPOCHS, random)]

    scored, kept = resolver.pair_up(
        limits, index, tokens, matched, resolver.first_logits(networks[0], matched.mentions)
    )
    lost = np.delete(~labels.may_be_word & ~labels.is_assumed, kept).sum() / (~labels.may_be_word).sum()
    print(f"The first pass keeps {len(kept):,} of {n:,} matches, and loses {lost:.1%} of the names.", flush=True)
    labels = label(rows.iloc[kept].reset_index(drop=True), scored.start, scored.place, index, geonameids)
    matrices = as_matrix(scored.mentions), as_matrix(scored.pairs)
    problem = Problem(*matrices, scored.start, labels.allowed, labels.may_be_word, labels.is_assumed, weight[kept])
    for n_epochs in EPOCHS_OF_ROUNDS:
        networks.append(fit(networks[-1] if len(networks) > 1 else untrained, problem, n_epochs, random))
        chance = resolver.score(limits, networks[-1], scored)
        if (reported_as != "").any():
            report(reported_as[kept], scored.start, chance, labels)
        resolver.add_context(index, matched.passages, scored, chance)
    return resolver.Weights.of(networks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--hold-out", nargs="*", metavar="CORPUS", help="these corpora, and a quarter of each other")
    parser.add_argument("--output", type=Path, default=str(resolver.WEIGHTS_FILE))
    args = parser.parse_args()
    random = np.random.default_rng(SEED)
    writer = Writer(load_gazetteer(), resolver.load_index(None), random)
    examples = [
        *read_examples(args.corpora),
        *writer.sentences(),
        *writer.stories(),
        *writer.lists(),
        *writer.refrains(),
        *salads(writer),
    ]
    held, learned = [], []
    for example in examples:
        is_held = args.hold_out is not None and (example.corpus in args.hold_out or len(example.text) % 4 == 0)
        (held if is_held else learned).append(example)
    learned += [*recased(learned, random), *with_spans_given(learned)]
    held += list(with_spans_given(held))
    reported_as = np.array([""] * len(learned) + [example.corpus + ", given" * example.spans_given for example in held])
    np.savez_compressed(args.output, **fit_weights(learned + held, reported_as, random)._asdict())


if __name__ == "__main__":
    main()
