"""The names in some texts and the places that they may mean, as flat arrays."""

from typing import NamedTuple

import numpy as np

from geovw.features.tokens import Tokens
from geovw.runtime.compiled import kernel
from geovw.toponyms.limits import Limits
from geovw.toponyms.matching import NOT_GIVEN
from geovw.toponyms.offsets import read_offset

_MENTION = np.dtype(
    [
        *((name, np.int64) for name in ("document", "field", "first_token", "stop_token", "given", "name", "start")),
        *((name, np.int64) for name in ("likeness", "relation")),
        *((name, np.float32) for name in ("chance", "offset_km", "bearing_degrees")),
    ]
)
_CANDIDATE = np.dtype(
    [
        ("place", np.int32),
        *((name, np.float32) for name in ("place_chance", "qualified", "qualifies")),
        ("forms", np.uint8),
    ]
)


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
    forms: np.ndarray
    place: np.ndarray
    pairs: np.ndarray


def gather(
    limits: Limits, tokens: Tokens, words: np.ndarray, passages: np.ndarray, scored: Scored, chance: np.ndarray
) -> Toponyms:
    """Leaves out what is too unlikely to matter."""
    mentions, candidates = np.empty(len(scored.matches) + 1, _MENTION), np.empty(len(chance), _CANDIDATE)
    n = _gather(limits, tokens, words, passages, scored, chance, mentions, candidates)
    start = mentions["start"][: n + 1].copy()
    mentions, candidates = mentions[:n], candidates[: start[-1]]
    columns = {name: table[name].copy() for table in (mentions, candidates) for name in table.dtype.names or ()}
    return Toponyms(**columns | {"start": start})


@kernel
def _gather(
    limits: Limits,
    tokens: Tokens,
    words: np.ndarray,
    passages: np.ndarray,
    scored: Scored,
    chance: np.ndarray,
    mentions: np.ndarray,
    candidates: np.ndarray,
) -> int:
    renumbered, n, m = np.full(len(mentions), -1, np.int64), 0, 0
    for number in range(len(scored.matches)):
        match, name, mention, total = scored.matches[number], scored.first_of_name[number], mentions[n], 0.0
        for pair in range(scored.start[number], scored.start[number + 1]):
            total += chance[pair]
        if total < limits.least_mention:
            continue
        if renumbered[name] < 0:
            renumbered[name] = n
        passage = passages[match.passage]
        mention.document, mention.field = passage.document, passage.field
        mention.name, mention.start = renumbered[name], m
        mention.first_token, mention.stop_token = match.first, match.stop
        mention.given, mention.likeness = match.given, match.likeness
        mention.chance = total if match.given == NOT_GIVEN and total < 1 else 1.0
        mention.relation, mention.offset_km, mention.bearing_degrees = read_offset(tokens, words, passage, match.first)
        for pair in range(scored.start[number] + 1, scored.start[number + 1]):
            if chance[pair] >= limits.least_share * total:
                candidate, features = candidates[m], scored.pairs[pair]
                candidate.place, candidate.place_chance = scored.place[pair], chance[pair]
                candidate.forms = scored.forms[pair]
                candidate.qualified, candidate.qualifies = features.after.encloses, features.before.enclosed
                m += 1
        n += 1
    mentions[n].start = m
    return n
