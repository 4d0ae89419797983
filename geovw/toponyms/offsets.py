"""Reading where a text puts its subject relative to a name: "near", "off the coast of", "30 km south of"."""

from enum import IntEnum

import numpy as np

from geovw.features.tokens import GAP_COMMA, GAP_PERIOD, Tokens
from geovw.runtime.compiled import Record, inner
from geovw.toponyms.cues import Cue
from geovw.toponyms.words import cue_of

_TOKENS_READ, _THOUSANDS_DIGITS = 10, 3


class Relation(IntEnum):
    AT = 0
    NEAR = 1
    OFFSHORE = 2
    BEYOND = 3
    """Some way off, in a direction or at a distance: "south of", "5 km from"."""
    PART = 4
    """In the part that lies in a direction: "southern"."""


@inner
def read_offset(tokens: Tokens, words: np.ndarray, passage: Record, first: int) -> tuple[int, float, float]:
    """The relation, kilometres and bearing in degrees that the words before token `first` give; NaN where unsaid."""
    relation, km, north, east = Relation.AT.value, np.nan, 0.0, 0.0
    is_linked = has_direction = has_skipped = False
    for token in range(first - 1, max(first - _TOKENS_READ, passage.field_first) - 1, -1):
        word, gap = words[tokens.word[token]], tokens.gap[token + 1]
        cue = cue_of(word, passage)
        if gap & GAP_COMMA or (gap & GAP_PERIOD and cue != Cue.UNIT and cue != Cue.DIRECTION):
            break
        if cue == Cue.UNIT and (is_linked or has_direction):
            # "Nautical miles" has its unit first.
            if word.n_digits or (token > passage.field_first and words[tokens.word[token - 1]].english_cue != Cue.UNIT):
                km = word.amount * _number_at(tokens, words, token - (word.n_digits == 0), passage.field_first)
                break
        elif cue == Cue.DIRECTION and (word.n_letters > 1 or is_linked):
            north, east = north + np.cos(np.radians(word.amount)), east + np.sin(np.radians(word.amount))
            has_direction = True
            relation = relation or (Relation.BEYOND.value if is_linked else Relation.PART.value)
        elif cue == Cue.OFFSHORE:
            relation, is_linked = Relation.OFFSHORE.value, True
        elif cue == Cue.NEAR:
            relation, is_linked = relation or Relation.NEAR.value, True
        elif cue == Cue.OF or cue == Cue.TOWARDS or (cue == Cue.IN and has_direction):
            is_linked = True
        elif cue == Cue.NONE and token == first - 1 and not has_skipped:
            # The first word of a name that the gazetteer knows by its second.
            has_skipped = True
        elif cue != Cue.ARTICLE and cue < Cue.TOWN:
            break
    if km > 0 and relation != Relation.OFFSHORE:
        relation = Relation.BEYOND.value
    if has_skipped and not km > 0:
        return Relation.AT.value, np.nan, np.nan
    return relation, km, np.degrees(np.arctan2(east, north)) % 360 if has_direction else np.nan


@inner
def _number_at(tokens: Tokens, words: np.ndarray, token: int, field_first: int) -> float:
    """The value of "70", "5.5", "5,5" or "1,200" from its last token, or NaN."""
    word = words[tokens.word[token]]
    if not word.n_digits:
        return np.nan
    gap = tokens.gap[token]
    if token == field_first or (gap != GAP_PERIOD and gap != GAP_COMMA) or not words[tokens.word[token - 1]].n_digits:
        return word.number
    whole = words[tokens.word[token - 1]].number
    if gap == GAP_COMMA and word.n_digits == _THOUSANDS_DIGITS:
        return 1000 * whole + word.number
    return whole + word.number / 10.0**word.n_digits
