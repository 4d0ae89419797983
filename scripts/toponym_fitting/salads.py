"""Words drawn by their frequency in each language, which teach that a language's own words are seldom places."""

import re
import unicodedata
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import wordfreq

from geovw.toponyms.lexicon import LANGUAGES
from toponym_fitting import templates
from toponym_fitting.examples import SALADS, Example
from toponym_fitting.labels import ZIPF_MARGIN
from toponym_fitting.written import Piece, Writer

N_A_LANGUAGE, N_WORDS, LENGTHS = 400, 80_000, [1, 1, 2, 2, 3, 4, 6, 8, 10, 12, 16, 24]
# Korean's word list has stems and endings, which are written together about as often as not.
KOREAN_JOINS = 12
UNSPACED = ("ja", "zh")
# These have the most words that are also names, and get more texts.
TIMES = {"en": 5, "ja": 4, "zh": 4, "es": 2, "pt": 2, "de": 3, "fr": 2, "ar": 2, "ko": 3, "id": 2}
NAME_SHARE, HASHTAG_SHARE, TYPO_SHARE, SMALL_LETTERS_SHARE = 0.35, 0.03, 0.01, 0.25
# Common words that are also towns, such as "Essen" and "Nice", are drawn more often than they occur.
HOMOGRAPH_SHARE, HOMOGRAPH_ZIPF = 0.015, 4.9
# German nouns have capitals. Elsewhere few words do, and nowhere the most frequent ones.
GERMAN_CAPITAL_SHARE, CAPITAL_SHARE, NEVER_CAPITALISED_FREQUENCY = 0.6, 0.04, 8e-4


def salads(writer: Writer) -> Iterator[Example]:
    names = writer.names[writer.names.form.isin(["main", "alternate"]) & (writer.names.name.str.len() > 1)]
    initial = names.name.str[0]
    script = initial.map({letter: _script(letter) for letter in initial.unique()}).astype("category")
    names = names.assign(lower=names.name.str.lower(), script=script)
    largest = pd.Series(writer.places.population.to_numpy()[names.place]).groupby(names.lower.to_numpy()).max()
    for language in LANGUAGES:
        frequency = pd.Series(wordfreq.get_frequency_dict(language)).head(N_WORDS)
        frequency = frequency[~frequency.index.str.contains(r"\d")]
        word, name = (
            _word_drawer(writer, language, frequency, largest),
            _name_drawer(writer, names, language, frequency),
        )
        space = "" if language in UNSPACED else " "
        for _ in range(N_A_LANGUAGE * TIMES.get(language, 1)):
            words = [
                word() + writer.pick([space] * 12 + [", "] + [""] * KOREAN_JOINS * (language == "ko"))
                for _ in range(writer.pick(LENGTHS))
            ]
            pieces: list[Piece] = [words[0][0].upper() + words[0][1:], *words[1:]]
            if writer.random.random() < NAME_SHARE:
                at = writer.random.integers(len(pieces) + 1)
                pieces[at:at] = [*_in_phrase(writer, language, *name()), space]
            yield writer.example(SALADS, pieces)


def _word_drawer(writer: Writer, language: str, frequency: pd.Series, largest: pd.Series) -> Callable[[], str]:
    """`largest` is the greatest population of a place by each name."""
    words, frequencies, draw = frequency.index.tolist(), frequency.tolist(), writer.drawer(frequency.to_numpy() ** 0.9)
    capital_share = GERMAN_CAPITAL_SHARE if language == "de" else CAPITAL_SHARE
    zipf, population = np.log10(frequency.to_numpy()) + 9, largest.reindex(frequency.index).fillna(1).clip(1).to_numpy()
    is_homograph = (zipf > np.log10(population) - ZIPF_MARGIN) & (zipf > HOMOGRAPH_ZIPF)
    draw_homograph = writer.drawer(is_homograph * population**0.7)

    def word() -> str:
        oddity = writer.random.random()
        drawn = draw_homograph() if oddity > 1 - HOMOGRAPH_SHARE else draw()
        if oddity < HASHTAG_SHARE:
            tag = "".join(words[draw()].capitalize() for _ in range(writer.pick([2, 2, 3])))
            return f" #{writer.pick([tag, tag.lower()])} "
        if oddity < HASHTAG_SHARE + TYPO_SHARE:
            return words[drawn] + words[drawn][-1]
        has_capital = frequencies[drawn] < NEVER_CAPITALISED_FREQUENCY and writer.random.random() < capital_share
        return words[drawn].capitalize() if has_capital else words[drawn]

    return word


def _name_drawer(
    writer: Writer, names: pd.DataFrame, language: str, frequency: pd.Series
) -> Callable[[], tuple[str, int]]:
    """Draws names that the language's word list has, and those in its script of places where it is spoken."""
    script = _script(frequency.index[0][0])
    names = names[names.script == script]
    texts, place = names.name.array, names.place.to_numpy()
    zipf = np.log10(frequency.reindex(names.lower).fillna(1e-9).to_numpy()) + 9
    is_plausible = zipf < writer.index.places["log_population"][place].clip(np.log(1000)) / np.log(10) - ZIPF_MARGIN
    is_local = writer.speaks(language)[place] * ((names.form == "main").to_numpy() | (script != "LATIN"))
    draw = writer.drawer(writer.fame[place] ** 0.8 * is_plausible * ((zipf > 0) + is_local))
    return lambda: (texts[drawn := draw()], int(place[drawn]))


def _in_phrase(writer: Writer, language: str, name: str, place: int) -> list[Piece]:
    pattern = writer.pick([*templates.IN_LANGUAGES[language].split("|"), "{}"])
    before, loses_vowel, after = re.split(r"\{(-?)\}", pattern)
    stem = name[:-1] if loses_vowel and name[-1] in "aeаяь" else name
    stem = stem.lower() if writer.random.random() < SMALL_LETTERS_SHARE else stem
    is_ending = language not in UNSPACED and after[:1].isalpha()
    return [before, (stem + after, place)] if is_ending else [before, (stem, place), after]


def _script(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0].replace("HIRAGANA", "CJK").replace("KATAKANA", "CJK")
