"""Names in a series, such as "Lagos, Cairo and Paris", are mostly of one sort: all places, or all people."""

import numpy as np

from geovw.features.tokens import GAP_NAMES
from geovw.runtime.compiled import Record, inner
from geovw.toponyms.cues import Cue
from geovw.toponyms.matching import MAX_NAME_TOKENS

_COMMA, _BREAK = GAP_NAMES.index("comma"), GAP_NAMES.index("break")
_NOT_JOINED = -1


@inner
def note_series(matches: np.ndarray, mentions: np.ndarray, logit: np.ndarray) -> None:
    """Tell each mention the most that speaks for a place among the series' other members, on either side of it."""
    for number in range(len(matches)):
        _look_along(matches, mentions, logit, number, np.int64(-1))
    for number in range(len(matches) - 1, -1, -1):
        _look_along(matches, mentions, logit, number, np.int64(1))


@inner
def _look_along(matches: np.ndarray, mentions: np.ndarray, logit: np.ndarray, number: int, step: int) -> None:
    """The members in the direction of `step` have already looked further along."""
    match, side = matches[number], _side(mentions[number], step)
    n_between, nearby = _tokens_between(side), number + step
    while n_between != _NOT_JOINED and 0 <= nearby < len(matches):
        other, theirs = matches[nearby], mentions[nearby]
        distance = other.first - match.stop if step > 0 else match.first - other.stop
        if other.passage != match.passage or distance > n_between + MAX_NAME_TOKENS:
            break
        if distance == n_between and theirs.own.capitalised == mentions[number].own.capitalised:
            beyond = _side(theirs, step)
            side.series_chance = max(side.series_chance, beyond.series_chance, 1 / (1 + np.exp(-logit[nearby])))
            population = theirs.own.log_population * (1 - theirs.own.like_people)
            side.series_population = max(side.series_population, beyond.series_population, population)
        nearby += step


@inner
def _side(mention: Record, step: int) -> Record:
    return mention.after if step > 0 else mention.before


@inner
def _tokens_between(side: Record) -> int:
    """From a mention to the series' next member: one if "and" joins them, and none if a comma does."""
    if side.gap[_BREAK]:
        return _NOT_JOINED
    if side.cue[Cue.AND.value]:
        return 1
    return 0 if side.gap[_COMMA] else _NOT_JOINED
