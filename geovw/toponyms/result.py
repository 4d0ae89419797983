"""The names in some texts and the places that they may mean, as flat arrays."""

from typing import NamedTuple

import numpy as np

from geovw.features.tokens import Tokens
from geovw.runtime.compiled import kernel
from geovw.toponyms.matching import NOT_GIVEN
from geovw.toponyms.offsets import read_offset

# A mention that is less likely to be a place name is left out, as is a place with less than this share of its chance.
_LEAST_MENTION, _LEAST_SHARE = 0.005, 1e-4


class Toponyms(NamedTuple):
    """Mentions in the order of documents, then of fields from the last to the text, then of tokens. They may overlap.

    Mention i has the candidates from `start[i]` to `start[i + 1]`, most prominent first, and perhaps none.
    """

    document: np.ndarray
    field: np.ndarray
    first_token: np.ndarray
    stop_token: np.ndarray
    given: np.ndarray
    """The number of the caller's span, or -1."""
    name: np.ndarray
    """The number of the first mention that has the same name nearby, which may be its own."""
    chance: np.ndarray
    """That it names a place. What its candidates' chances leave of this is for places that the gazetteer lacks."""
    likeness: np.ndarray
    """One of `variants.LIKENESSES`: how the text's spelling differs from the gazetteer's."""
    relation: np.ndarray
    """An `offsets.Relation`."""
    offset_km: np.ndarray
    """NaN where the text gives none, as for the bearing."""
    bearing_degrees: np.ndarray
    start: np.ndarray

    place: np.ndarray
    """Each candidate's row in the gazetteer."""
    place_chance: np.ndarray
    """That the mention is a place name, and means this place."""
    forms: np.ndarray
    """A bit for each of `index.FORMS` that the name is of this place."""
    qualified: np.ndarray
    """From 0 to 1: how surely the next name encloses it, as for "Paris" in "Paris, Texas"."""
    qualifies: np.ndarray
    """From 0 to 1: how surely it encloses the name before, as for "Texas" there."""

    @property
    def mention(self) -> np.ndarray:
        """Each candidate's mention."""
        return np.repeat(np.arange(len(self.chance)), np.diff(self.start))


def reweighted(toponyms: Toponyms, log_prior: np.ndarray, unlisted_log_prior: float = 0.0) -> Toponyms:
    """Multiply each candidate's odds by exp(`log_prior`), and those of a place that is not listed likewise.

    The odds of being no place stay, so a name whose places are all unlikely becomes less likely to be one.
    """
    mention, n = toponyms.mention, len(toponyms.chance)
    weight = toponyms.place_chance * np.exp(log_prior, dtype=np.float64)
    unlisted = np.maximum(toponyms.chance - np.bincount(mention, toponyms.place_chance, n), 0)
    as_place = np.bincount(mention, weight, n) + unlisted * np.exp(unlisted_log_prior)
    total = np.maximum(as_place + (1 - toponyms.chance), np.finfo(float).tiny)
    chance = np.where(toponyms.given == NOT_GIVEN, as_place / total, 1)
    return toponyms._replace(
        chance=chance.astype(np.float32), place_chance=(weight / total[mention]).astype(np.float32)
    )


class Scored(NamedTuple):
    """The mentions that the first pass keeps. Mention i has the pairs from `start[i]` to `start[i + 1]`."""

    matches: np.ndarray
    mentions: np.ndarray
    first_of_name: np.ndarray
    start: np.ndarray
    entry: np.ndarray
    place: np.ndarray
    pairs: np.ndarray


@kernel
def gather(
    tokens: Tokens, words: np.ndarray, passages: np.ndarray, entries: np.ndarray, scored: Scored, chance: np.ndarray
) -> tuple:
    """The fields of `Toponyms`, without what is too unlikely to matter."""
    size, n_pairs = len(scored.matches), len(chance)
    whole, real = np.empty((8, size), np.int64), np.empty((3, size), np.float32)
    document, field, first, stop, given, name, likeness, relation = whole
    is_place, offset_km, bearing = real
    start, renumbered = np.zeros(size + 1, np.int64), np.full(size, -1, np.int64)
    place, forms, of_pairs = (
        np.empty(n_pairs, np.int32),
        np.empty(n_pairs, np.uint8),
        np.empty((3, n_pairs), np.float32),
    )
    place_chance, qualified, qualifies = of_pairs
    n = m = 0
    for number, match in enumerate(scored.matches):
        total, passage = np.float32(0), passages[match.passage]
        for pair in range(scored.start[number], scored.start[number + 1]):
            total += chance[pair]
        if total < _LEAST_MENTION:
            continue
        if renumbered[scored.first_of_name[number]] < 0:
            renumbered[scored.first_of_name[number]] = n
        document[n], field[n], first[n], stop[n] = passage.document, passage.field, match.first, match.stop
        given[n], name[n], likeness[n] = match.given, renumbered[scored.first_of_name[number]], match.likeness
        is_place[n] = min(total, 1) if match.given == NOT_GIVEN else 1
        relation[n], offset_km[n], bearing[n] = read_offset(tokens, words, passage, match.first)
        for pair in range(scored.start[number] + 1, scored.start[number + 1]):
            if chance[pair] >= _LEAST_SHARE * total:
                place[m], place_chance[m], forms[m] = (
                    scored.place[pair],
                    chance[pair],
                    entries[scored.entry[pair]].forms,
                )
                qualified[m], qualifies[m] = scored.pairs[pair].after.encloses, scored.pairs[pair].before.enclosed
                m += 1
        n += 1
        start[n] = m
    of_mentions = document[:n], field[:n], first[:n], stop[:n], given[:n], name[:n], is_place[:n], likeness[:n]
    of_offsets = relation[:n], offset_km[:n], bearing[:n], start[: n + 1]
    return of_mentions, of_offsets, (place[:m], place_chance[:m], forms[:m], qualified[:m], qualifies[:m])
