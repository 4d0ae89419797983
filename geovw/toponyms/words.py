"""Reading tokens before any name is looked for: what each distinct word is, and each passage's language and style."""

import numpy as np

from geovw.features.tokens import ALL_CAPITALS, CAPITALISED, GAP_BREAK, GAP_PERIOD, GAP_SPACE, Tokens
from geovw.runtime.compiled import Record, inner, kernel, mix
from geovw.toponyms.cues import Cue
from geovw.toponyms.index import BEGINNING, Index, find_entries, may_be
from geovw.toponyms.lexicon import (
    IN_ENGLISH,
    N_LANGUAGES,
    STEPS_A_SHARE,
    STEPS_A_ZIPF,
    Lexicon,
    Trait,
    find_facts,
    zipf_in,
)
from geovw.toponyms.spelling import Rows, find_rows, hash_letters

# A language is told by its frequent words among a passage's first tokens. English wins a near tie.
_LANGUAGE_TOKENS, _FREQUENT_ZIPF, _ENGLISH_LEAD = 48, 4.5, 0.7
# Unlisted words count as this frequent in a mean over languages.
_UNLISTED_ZIPF = 2.0
_ZERO, _NINE, _LAST_LATIN, _LAST_CASED, _LATIN_EXTENDED = ord("0"), ord("9"), 0x2AF, 0x58F, (0x1E00, 0x1FFF)
# Between these, a token that is `UNSPACED` is one letter of an alphabet.
_THAI, _LAST_KHMER, _KATAKANA = 0x0E00, 0x17FF, (0x30A0, 0x30FF)

WORD = np.dtype(
    [
        *((name, np.uint64) for name in ("spelling", "power")),
        *((name, np.int32) for name in ("n_letters", "first_fact", "stop_fact", "first_entry", "stop_entry")),
        *((name, np.float32) for name in ("english_zipf", "top_zipf", "mean_zipf", "capital_share", "given_name")),
        *((name, np.float32) for name in ("surname", "like_places", "like_people", "number", "amount")),
        *((name, np.int8) for name in ("english_cue", "other_cue", "n_digits")),
        *((name, np.bool_) for name in ("begins_name", "is_latin", "has_case", "is_katakana", "is_one_letter")),
    ],
    align=True,
)
"""`number` is the value of its first `n_digits`, and `amount` a unit's kilometres or a direction's degrees."""
PASSAGE = np.dtype(
    [
        *((name, np.int64) for name in ("document", "field", "first", "stop", "field_first", "field_stop")),
        *((name, np.int64) for name in ("context", "language")),
        *((name, np.float32) for name in ("language_evidence", "capital_share", "all_capitals_share")),
    ],
    align=True,
)
"""Tokens of one field. A document's fields share a `context`, and each later passage of a long one has its own."""


@kernel
def describe_words(index: Index, lexicon: Lexicon, tokens: Tokens) -> np.ndarray:
    """A `WORD` for each distinct word."""
    words, letters = np.zeros(len(tokens.word_hash), WORD), tokens.letters
    for number in range(len(words)):
        word, first, stop = words[number], tokens.letter_start[number], tokens.letter_start[number + 1]
        word.spelling, word.power = hash_letters(letters, first, stop)
        word.n_letters, key, letter = stop - first, mix(word.spelling), letters[first]
        word.is_latin = letter <= _LAST_LATIN
        word.has_case = _NINE < letter <= _LAST_CASED or _LATIN_EXTENDED[0] <= letter <= _LATIN_EXTENDED[1]
        word.is_katakana, word.is_one_letter = _KATAKANA[0] <= letter <= _KATAKANA[1], _THAI <= letter <= _LAST_KHMER
        word.first_entry, word.stop_entry = find_entries(index, key)
        word.begins_name = may_be(index.filter, key, np.int64(BEGINNING))
        note_facts(word, lexicon, key)
        while first < stop and _ZERO <= letters[first] <= _NINE:
            word.number, word.n_digits = 10 * word.number + letters[first] - _ZERO, word.n_digits + 1
            first += 1
        # After digits, the cue is the unit of "70km".
        key = mix(hash_letters(letters, first, stop)[0]) if word.n_digits else key
        row, end = find_rows(Rows(lexicon.cue_fingerprint, lexicon.cue_directory, lexicon.cue_shift), key)
        if row < end and (word.n_digits == 0 or lexicon.cues[row].in_english == Cue.UNIT):
            cue = lexicon.cues[row]
            word.english_cue, word.other_cue, word.amount = cue.in_english, cue.elsewhere, cue.amount
    return words


@inner
def note_facts(word: Record, lexicon: Lexicon, key: np.uint64) -> None:
    """Fill in what the lexicon says of a spelling."""
    word.first_fact, word.stop_fact = find_facts(lexicon, key)
    word.english_zipf = word.top_zipf = word.mean_zipf = 0
    word.given_name = word.surname = word.like_places = word.like_people = 0
    word.capital_share = -1
    for row in range(word.first_fact, word.stop_fact):
        about, steps = lexicon.facts[row].about, lexicon.facts[row].steps
        if about < N_LANGUAGES:
            zipf = steps / STEPS_A_ZIPF
            word.top_zipf = max(word.top_zipf, zipf)
            word.mean_zipf += (zipf - _UNLISTED_ZIPF) / N_LANGUAGES
            if about == IN_ENGLISH:
                word.english_zipf = zipf
        elif about == Trait.CAPITAL_SHARE:
            word.capital_share = steps / STEPS_A_SHARE
        elif about == Trait.GIVEN_NAME:
            word.given_name = steps / STEPS_A_SHARE
        elif about == Trait.SURNAME:
            word.surname = steps / STEPS_A_SHARE
        elif about == Trait.LIKE_PLACES:
            word.like_places = steps / STEPS_A_SHARE
        elif about == Trait.LIKE_PEOPLE:
            word.like_people = steps / STEPS_A_SHARE


@inner
def cue_of(word: Record, passage: Record) -> int:
    return word.english_cue if passage.language == IN_ENGLISH else word.other_cue


@inner
def zipf_of(word: Record, passage: Record, facts: np.ndarray) -> float:
    """A word's frequency in a passage's language."""
    if passage.language == IN_ENGLISH:
        return word.english_zipf
    return zipf_in(facts, word.first_fact, word.stop_fact, passage.language)


@inner
def opens_sentence(gap: int) -> bool:
    """Whether the token after this gap may; an abbreviation's period looks the same."""
    return gap & GAP_BREAK != 0 or gap & (GAP_PERIOD | GAP_SPACE) == GAP_PERIOD | GAP_SPACE


@kernel
def split_passages(
    tokens: Tokens, words: np.ndarray, facts: np.ndarray, max_tokens: int, passage_tokens: int
) -> np.ndarray:
    """The `PASSAGE`s of the first `max_tokens` of every field. A document's text comes after its other fields."""
    n_documents, n_fields = tokens.start.shape
    passages = np.zeros(n_documents * n_fields + len(tokens.word) // (passage_tokens // 2), PASSAGE)
    scores, n, context = np.empty(N_LANGUAGES, np.float32), 0, -1
    for document in range(n_documents):
        context += 1
        for field in range(n_fields - 1, -1, -1):
            start = tokens.start[document, field]
            length = min(tokens.stop[document, field] - start, max_tokens)
            n_parts = -(-length // passage_tokens)
            for part in range(n_parts):
                context += part > 0
                passage = passages[n]
                passage.document, passage.field, passage.context = document, field, context
                passage.first, passage.stop = start + length * part // n_parts, start + length * (part + 1) // n_parts
                passage.field_first, passage.field_stop = start, start + length
                _note_language(passage, tokens, words, facts, scores)
                _note_capitals(passage, tokens, words)
                n += 1
    return passages[:n]


@inner
def _note_language(passage: Record, tokens: Tokens, words: np.ndarray, facts: np.ndarray, scores: np.ndarray) -> None:
    for language in range(N_LANGUAGES):
        scores[language] = _ENGLISH_LEAD * (language == IN_ENGLISH)
    for token in range(passage.first, min(passage.stop, passage.first + _LANGUAGE_TOKENS)):
        word = words[tokens.word[token]]
        # The "LA" of an address says nothing for French.
        weight = 0.25 if tokens.flags[token] & ALL_CAPITALS else 1.0
        for row in range(word.first_fact, word.stop_fact):
            if facts[row].about < N_LANGUAGES:
                scores[facts[row].about] += weight * max(facts[row].steps / STEPS_A_ZIPF - _FREQUENT_ZIPF, 0)
    for language in range(N_LANGUAGES):
        if scores[language] > passage.language_evidence:
            passage.language, passage.language_evidence = language, scores[language]


@inner
def _note_capitals(passage: Record, tokens: Tokens, words: np.ndarray) -> None:
    """The shares of words with capitals, apart from those that open a sentence, where a capital says nothing."""
    n_words = n_capitalised = n_all_capitals = 0
    for token in range(passage.first, passage.stop):
        if words[tokens.word[token]].has_case and not opens_sentence(tokens.gap[token]):
            n_words += 1
            n_capitalised += tokens.flags[token] & CAPITALISED != 0
            n_all_capitals += tokens.flags[token] & ALL_CAPITALS != 0
    passage.capital_share = n_capitalised / max(n_words, 1)
    passage.all_capitals_share = n_all_capitals / max(n_words, 1)
