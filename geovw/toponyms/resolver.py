"""The scorer of names, which `predict` and `tag` share.

A first pass gives every match a chance of being a place name from the words around it, and drops the hopeless. Then
each (mention, place) pair is scored in rounds, of which all but the first also see the other names' likely places.
"""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from geovw.features.alphabet import current_alphabet
from geovw.features.tokens import Tokens
from geovw.runtime.files import digest
from geovw.runtime.sources import code_digest
from geovw.runtime.store import cached, load, save
from geovw.toponyms.candidates import PAIR, describe_pairs, list_candidates
from geovw.toponyms.context import chances, note_context
from geovw.toponyms.index import Index, build_index
from geovw.toponyms.lexicon import WORDS_FILE, Lexicon, build_lexicon
from geovw.toponyms.limits import Limits
from geovw.toponyms.matching import find_matches
from geovw.toponyms.mentions import MENTION, describe_mentions, keep_likely
from geovw.toponyms.network import Network, arranged, as_matrix, feature_names, logits
from geovw.toponyms.result import Scored, Toponyms, gather
from geovw.toponyms.words import describe_words, split_passages

WEIGHTS_FILE = files("geovw") / "data" / "toponym_weights.npz"
ALL_TOKENS = 1 << 62


class Weights(NamedTuple):
    """The first pass's `Network` and each round's, stacked; and the names of the features that they were fitted on."""

    mention: np.ndarray
    pair: np.ndarray
    hidden: np.ndarray
    output: np.ndarray
    mention_features: np.ndarray
    pair_features: np.ndarray

    @classmethod
    def of(cls, networks: list[Network]) -> "Weights":
        names = (np.array(feature_names(record), np.bytes_) for record in (MENTION, PAIR))
        return cls(*map(np.stack, zip(*networks, strict=True)), *names)

    @classmethod
    def shipped(cls) -> "Weights":
        with WEIGHTS_FILE.open("rb") as file, np.load(file) as arrays:
            return cls(**arrays)

    def networks(self) -> list[Network]:
        mention = arranged(self.mention, self.mention_features.astype(str).tolist(), feature_names(MENTION))
        pair = arranged(self.pair, self.pair_features.astype(str).tolist(), feature_names(PAIR))
        return list(map(Network, mention, pair, self.hidden, self.output))


class Matched(NamedTuple):
    words: np.ndarray
    passages: np.ndarray
    matches: np.ndarray
    mentions: np.ndarray


class Resolver:
    """Holds nothing that changes, so any number of threads may use one."""

    def __init__(self, index: Index, lexicon: Lexicon, weights: Weights, limits: Limits) -> None:
        self.index, self.lexicon, self.weights, self.limits = index, lexicon, weights, limits
        self._first_pass, *self._rounds = weights.networks()

    @classmethod
    def build(cls, user_file: Path | None = None) -> "Resolver":
        """For the built-in gazetteer, with the places of a user's file."""
        return cls(load_index(user_file), load_lexicon(), Weights.shipped(), Limits())

    @classmethod
    def open(cls, folder: Path) -> "Resolver":
        index, lexicon = load(folder, "names", Index), load(folder, "lexicon", Lexicon)
        return cls(index, lexicon, load(folder, "name_weights", Weights), load(folder, "name_limits", Limits))

    def write(self, folder: Path) -> None:
        parts = {"names": self.index, "lexicon": self.lexicon, "name_weights": self.weights, "name_limits": self.limits}
        for name, part in parts.items():
            save(folder, name, part)

    def resolve(
        self,
        tokens: Tokens,
        *,
        max_tokens: int = ALL_TOKENS,
        spans: np.ndarray | None = None,
        every_round: bool = False,
    ) -> Toponyms:
        """The names in the first `max_tokens` of each field. A document's result depends on no other document.

        `spans` is `(n, 2)` of first and stop tokens, of names that the caller vouches for. Each gets one mention.
        Rounds after the second help a text's lesser names more than its one point, and run only with `every_round`.
        """
        limits, index = self.limits, self.index
        matched = match(limits, index, self.lexicon, tokens, max_tokens, spans)
        scored, _ = pair_up(limits, index, tokens, matched, first_logits(self._first_pass, matched.mentions))
        chance = score(limits, self._rounds[0], scored)
        for network in self._rounds[1 : None if every_round else 2]:
            add_context(index, matched.passages, scored, chance)
            chance = score(limits, network, scored)
        return gather(limits, tokens, matched.words, matched.passages, scored, chance)


def load_index(user_file: Path | None) -> Index:
    from geovw.geo.gazetteer import edition, load_gazetteer

    name = f"names-{digest([edition(user_file), code_digest(Index.__module__)])}"
    return cached(name, Index, lambda: build_index(load_gazetteer(user_file), current_alphabet()))


def load_lexicon() -> Lexicon:
    name = f"lexicon-{digest([xxhash.xxh3_64_hexdigest(WORDS_FILE.read_bytes()), code_digest(Lexicon.__module__)])}"
    return cached(name, Lexicon, lambda: build_lexicon(current_alphabet()))


def match(
    limits: Limits, index: Index, lexicon: Lexicon, tokens: Tokens, max_tokens: int, spans: np.ndarray | None
) -> Matched:
    words = describe_words(index, lexicon, tokens)
    passages = split_passages(tokens, words, lexicon.facts, max_tokens, limits.passage_tokens)
    matches = find_matches(limits, index, lexicon.facts, tokens, words, passages)
    if spans is not None:
        from geovw.toponyms.spans import with_spans

        matches = with_spans(limits, matches, spans, index, lexicon.facts, tokens, words, passages)
    return Matched(words, passages, matches, describe_mentions(index, lexicon, tokens, words, passages, matches))


def first_logits(network: Network, mentions: np.ndarray) -> np.ndarray:
    n = len(mentions)
    return logits(network, as_matrix(mentions), np.empty((n, 0), np.float32), np.arange(n + 1))


def pair_up(
    limits: Limits, index: Index, tokens: Tokens, matched: Matched, logit: np.ndarray
) -> tuple[Scored, np.ndarray]:
    """The likely mentions with their candidates, and which matches they were. It overwrites the others in `matched`."""
    kept, first_of_name = keep_likely(limits, matched.matches, matched.passages, matched.mentions, logit)
    matches, mentions = matched.matches[: len(kept)], matched.mentions[: len(kept)]
    start, entry = list_candidates(limits, index, matched.passages, matches)
    place, forms, pairs = describe_pairs(index, tokens, matched.passages, matches, mentions, start, entry)
    return Scored(matches, mentions, first_of_name, start, forms, place, pairs), kept


def score(limits: Limits, network: Network, scored: Scored) -> np.ndarray:
    logit = logits(network, as_matrix(scored.mentions), as_matrix(scored.pairs), scored.start)
    return chances(logit, scored.start, scored.matches, scored.pairs, limits.own_place_log_odds)


def add_context(index: Index, passages: np.ndarray, scored: Scored, chance: np.ndarray) -> None:
    matches, _, first_of_name, start, _, place, pairs = scored
    note_context(index.places, passages, matches, first_of_name, start, place, chance, pairs)
