"""The names of GeoNames' towns as hashed token sequences, and finding them in a text."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from geovw.features.alphabet import current_alphabet
from geovw.features.keys import Keys, find, index_keys
from geovw.features.tokens import AFTER_STOP, MENTION, UNSPACED, Tokens, tokenise
from geovw.runtime.compiled import chain, kernel, subroutine
from geovw.runtime.files import digest
from geovw.runtime.sources import code_digest
from geovw.runtime.store import cached

MAX_NAME_TOKENS = 10
_LEAST_POPULATION = 100


class Gazetteer(NamedTuple):
    """The keys are all names and all beginnings of names. Key k names `place[start[k]:start[k + 1]]`, largest first."""

    hashes: np.ndarray
    directory: np.ndarray
    shift: int
    start: np.ndarray
    place: np.ndarray
    is_main: np.ndarray
    """Whether it is the place's own name, and not an alternate one."""
    log_population: np.ndarray
    """For each place."""


def load_gazetteer(geonames: Path | None) -> Gazetteer:
    from geovw.geo.gazetteer import edition

    name = f"gazetteer-{digest([edition(geonames), code_digest(__name__)])}"
    return cached(name, Gazetteer, lambda: _compile(geonames))


def _compile(geonames: Path | None) -> Gazetteer:
    import pyarrow.compute as pc

    from geovw.geo import gazetteer

    places, names = gazetteer.load_gazetteer(geonames)
    names = names.filter(gazetteer.is_geonames_town(places)[names["place"].to_numpy()])
    prefixes, full = _hash_names(tokenise([names["name"].to_pylist()], current_alphabet()))
    place, is_main = names["place"].to_numpy(), pc.equal(names["form"], "main").to_numpy()
    # The sort is stable and main names come first, so they survive where an alternate spells the same.
    order = np.lexsort((place, full))
    order = order[(full[order] > 0) & np.append(True, (np.diff(full[order]) != 0) | (np.diff(place[order]) != 0))]
    keys = index_keys(np.unique(prefixes, return_counts=True)[0])
    start = np.append(np.searchsorted(full[order], keys.hashes), len(order)).astype(np.int32)
    log_population = np.log(np.maximum(places["population"].to_numpy(), _LEAST_POPULATION)).astype(np.float32)
    return Gazetteer(*keys, start, place[order], is_main[order], log_population)


@kernel
def _hash_names(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The hash of every beginning of every name, and of each whole name (0 if it is empty or too long)."""
    prefixes, full, n = np.empty(len(tokens.word), np.uint64), np.zeros(len(tokens.start), np.uint64), 0
    for name in range(len(full)):
        if tokens.stop[name, 0] - tokens.start[name, 0] <= MAX_NAME_TOKENS:
            for token in range(tokens.start[name, 0], tokens.stop[name, 0]):
                prefixes[n] = full[name] = chain(full[name], tokens.word_hash[tokens.word[token]])
                n += 1
    return prefixes[:n], full


@subroutine
def longest_name(gazetteer: Gazetteer, tokens: Tokens, first: int, stop: int) -> tuple[int, int]:
    """The key and the length of the longest name that starts at token `first`; -1 and 0 if none does."""
    keys = Keys(gazetteer.hashes, gazetteer.directory, gazetteer.shift)
    state, key, length = np.uint64(0), -1, 0
    for token in range(first, min(stop, first + MAX_NAME_TOKENS)):
        if tokens.flags[token] & MENTION or (token > first and tokens.flags[token] & AFTER_STOP):
            break
        state = chain(state, tokens.word_hash[tokens.word[token]])
        found = find(keys, state)
        if found < 0:
            break
        # One character of an unspaced script is seldom a word, let alone a name.
        if gazetteer.start[found + 1] > gazetteer.start[found] and (
            token > first or not tokens.flags[token] & UNSPACED
        ):
            key, length = found, token - first + 1
    return key, length


@kernel
def is_name(gazetteer: Gazetteer, tokens: Tokens) -> np.ndarray:
    """Whether each token is a place's whole name."""
    return np.array([longest_name(gazetteer, tokens, token, token + 1)[1] > 0 for token in range(len(tokens.word))])
