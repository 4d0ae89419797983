"""What is known of words apart from the gazetteer: how common each is in 42 languages, and what it tends to be.

`scripts/compile_words.py` makes the table that ships, and credits its sources.
"""

from enum import IntEnum
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from geovw.features.alphabet import Alphabet
from geovw.runtime.compiled import inner
from geovw.toponyms.cues import BEARING_DEGREES, ENGLISH, OTHER_LANGUAGES, UNIT_KM, Cue
from geovw.toponyms.spelling import Rows, find_rows, index_rows, spell

WORDS_FILE = files("geovw") / "data" / "words.npz"
_CODES = """en de ar bg bn ca cs da el es fa fi fil fr he hi hu id is it ja ko lt lv mk ms nb nl pl pt ro ru sh sk sl sv
    ta tr uk ur vi zh"""
LANGUAGES = _CODES.split()
N_LANGUAGES, IN_ENGLISH, IN_GERMAN = len(LANGUAGES), LANGUAGES.index("en"), LANGUAGES.index("de")
# A frequency is on the Zipf scale: the logarithm to base 10 of occurrences in a billion words.
STEPS_A_ZIPF, STEPS_A_SHARE = 10, 20


class Trait(IntEnum):
    """What a row of the table tells. The numbers below these are languages, and their rows tell a frequency."""

    CAPITAL_SHARE = 64
    """How often English writes it with a capital."""
    GIVEN_NAME = 65
    SURNAME = 66
    LIKE_PLACES = 67
    """Of the words that English uses as it uses this one with a capital, the share that are well-known places."""
    LIKE_PEOPLE = 68


FACT = np.dtype([("about", np.uint8), ("steps", np.uint8)])
CUE = np.dtype([("in_english", np.uint8), ("elsewhere", np.uint8), ("amount", np.float32)])


class Lexicon(NamedTuple):
    """Two tables, each with the fields of its `Rows`: facts about words, and cues."""

    fingerprint: np.ndarray
    directory: np.ndarray
    shift: int
    facts: np.ndarray
    cue_fingerprint: np.ndarray
    cue_directory: np.ndarray
    cue_shift: int
    cues: np.ndarray


def build_lexicon(alphabet: Alphabet) -> Lexicon:
    with WORDS_FILE.open("rb") as file, np.load(file) as shipped:
        facts = np.empty(len(shipped["about"]), FACT)
        facts["about"], facts["steps"] = shipped["about"], shipped["steps"]
        rows = Rows(shipped["fingerprint"], shipped["directory"], int(shipped["shift"]))
    cue_rows, cues = _cue_table(alphabet)
    return Lexicon(*rows, facts, *cue_rows, cues)


def _cue_table(alphabet: Alphabet) -> tuple[Rows, np.ndarray]:
    def by_key(values: dict[str, float]) -> dict[int, float]:
        return dict(zip(spell(list(values), alphabet).key.tolist(), values.values(), strict=True))

    def listed(lists: dict[Cue, str]) -> dict[int, float]:
        return by_key({word: cue for cue, words in lists.items() for word in words.split()})

    measures = by_key(dict.fromkeys(BEARING_DEGREES, Cue.DIRECTION) | dict.fromkeys(UNIT_KM, Cue.UNIT))
    english, others, amounts = listed(ENGLISH), listed(OTHER_LANGUAGES), by_key(BEARING_DEGREES | UNIT_KM)
    # English texts keep the local word in "Pulau Bintan", but their "no" and "die" are their own.
    borrowed = {key: cue for key, cue in others.items() if cue >= Cue.STREET}
    in_english, elsewhere = borrowed | english | measures, english | measures | others
    keys = sorted(elsewhere)
    cues = np.array([(in_english.get(key, Cue.NONE), elsewhere[key], amounts.get(key, 0)) for key in keys], CUE)
    return index_rows(np.array(keys, np.uint64)), cues


@inner
def find_facts(lexicon: Lexicon, key: np.uint64) -> tuple[int, int]:
    return find_rows(Rows(lexicon.fingerprint, lexicon.directory, lexicon.shift), key)


@inner
def zipf_in(facts: np.ndarray, first: int, stop: int, language: int) -> float:
    """The frequency in one language among some facts, or 0 if the word is too rare there to be listed."""
    for row in range(first, stop):
        if facts[row].about == language:
            return facts[row].steps / STEPS_A_ZIPF
    return 0.0
