"""What the text around a match says of it, before any one place is considered.

Features are shifted and divided to lie within a few units of 0. Any such numbers would do, but a change needs a refit.
"""

import numpy as np

from geovw.features.tokens import ALL_CAPITALS, CAPITALISED, GAP_NAMES, GAP_SPACE, HASHTAG, UNSPACED, Tokens
from geovw.runtime.compiled import Record, chain, inner, kernel, mix, table_size
from geovw.toponyms.cues import Cue
from geovw.toponyms.index import N_FORMS, N_KINDS, Index
from geovw.toponyms.lexicon import IN_ENGLISH, IN_GERMAN, Lexicon
from geovw.toponyms.limits import Limits
from geovw.toponyms.matching import MAX_NAME_TOKENS, NOT_GIVEN
from geovw.toponyms.network import features
from geovw.toponyms.series import note_series
from geovw.toponyms.variants import N_LIKENESSES
from geovw.toponyms.words import WORD, cue_of, note_facts, opens_sentence, zipf_of

_N_GAPS, _N_CUES = len(GAP_NAMES), len(Cue)
LOGIT_UNIT, _MOST_REPEATS = 4, 8
_NEARBY_MATCHES = 2 * MAX_NAME_TOKENS

NEIGHBOUR = features(
    "absent capitalised all_capitals joined_capital number initial zipf capital_share given_name surname like_places"
    " like_people in_match same_word series_chance series_population",
    gap=_N_GAPS,
    cue=_N_CUES,
    further_cue=_N_CUES,
)
"""The word on one side of a match, what parts them, the cue of the word beyond, and the rest of a series there."""
_OWN = features(
    # Its letters.
    "constant capitalised last_capitalised all_capitals caseless unspaced latin hashtag several_words log_letters"
    " two_letters given part_of_span log_changed name_zipf name_mean_zipf"
    # The word that it is.
    " zipf english_zipf top_zipf mean_zipf unlisted_word no_capital_share capital_share given_name surname like_places"
    " like_people rarest_zipf is_cue"
    # Its field.
    " log_field_tokens share_of_field log_position opens_sentence field_capital_share field_all_capitals_share"
    " field_without_capitals english german language_evidence"
    # The gazetteer.
    " log_population log_namesakes log_names inside_match across_match around_match"
    # The first pass's verdicts on it, on the same name elsewhere, and on the matches that overlap it.
    " logit least_logit greatest_logit log_repeats rival_logit person_elsewhere",
    likeness=N_LIKENESSES,
    kinds=N_KINDS,
    forms=N_FORMS,
)
MENTION = np.dtype([("own", _OWN), ("before", NEIGHBOUR), ("after", NEIGHBOUR)])

_NAME = np.dtype(
    [
        *((name, np.float32) for name in ("least_logit", "greatest_logit", "person")),
        *((name, np.int32) for name in ("count", "first_match", "first_kept")),
    ]
)


@kernel
def describe_mentions(
    index: Index, lexicon: Lexicon, tokens: Tokens, words: np.ndarray, passages: np.ndarray, matches: np.ndarray
) -> np.ndarray:
    """A `MENTION` for each match."""
    mentions, phrase = np.zeros(len(matches), MENTION), np.zeros(1, WORD)[0]
    for number, match in enumerate(matches):
        mention, passage = mentions[number], passages[match.passage]
        word = words[tokens.word[match.first]]
        _note_letters(mention.own, match, tokens, words, passage, lexicon.facts)
        if match.spelling != word.spelling:
            note_facts(phrase, lexicon, mix(match.spelling))
            if match.stop > match.first + 1:
                word = phrase
            else:
                mention.own.name_zipf = scaled_zipf(zipf_of(phrase, passage, lexicon.facts))
                mention.own.name_mean_zipf = phrase.mean_zipf
        _note_word(mention.own, word, passage, lexicon.facts)
        _note_field(mention.own, match, passage, tokens.gap[match.first])
        _note_entries(mention.own, match, index)
        _note_neighbour(mention.before, tokens, words, lexicon.facts, passage, match.first - 1, np.int64(-1))
        _note_neighbour(mention.after, tokens, words, lexicon.facts, passage, match.stop, np.int64(1))
        # Nothing marks where a Japanese loan word ends but a change of script.
        mention.before.same_word *= words[tokens.word[match.first]].is_katakana
        mention.after.same_word *= words[tokens.word[match.stop - 1]].is_katakana
        _note_overlaps(mention, matches, number)
    return mentions


@inner
def _note_letters(
    own: Record, match: Record, tokens: Tokens, words: np.ndarray, passage: Record, facts: np.ndarray
) -> None:
    flags, word = tokens.flags[match.first], words[tokens.word[match.first]]
    own.constant, own.capitalised, own.hashtag = 1, flags & CAPITALISED != 0, flags & HASHTAG != 0
    own.last_capitalised, own.unspaced = tokens.flags[match.stop - 1] & CAPITALISED != 0, flags & UNSPACED != 0
    own.all_capitals = flags & ALL_CAPITALS != 0 or (word.n_letters == 1 and flags & CAPITALISED != 0)
    own.caseless, own.latin, own.several_words = not word.has_case, word.is_latin, match.stop > match.first + 1
    n_letters, rarest = 0, np.inf
    for token in range(match.first, match.stop):
        n_letters += words[tokens.word[token]].n_letters
        rarest = min(rarest, zipf_of(words[tokens.word[token]], passage, facts))
    own.log_letters, own.two_letters, own.rarest_zipf = np.log(n_letters) - 2, n_letters <= 2, scaled_zipf(rarest)
    own.likeness[match.likeness], own.log_changed = 1, np.log1p(match.n_changed)
    own.given, own.part_of_span = match.given != NOT_GIVEN, match.n_left_out > 0


@inner
def scaled_zipf(zipf: float) -> float:
    return max(zipf - 2, 0) / 2


@inner
def scaled_population(log_population: float) -> float:
    """0 for a town of 20,000, and about 1 more for each factor of 20."""
    return (log_population - 10) / 3


@inner
def _note_word(own: Record, word: Record, passage: Record, facts: np.ndarray) -> None:
    own.zipf, own.english_zipf = scaled_zipf(zipf_of(word, passage, facts)), scaled_zipf(word.english_zipf)
    own.top_zipf, own.mean_zipf, own.unlisted_word = scaled_zipf(word.top_zipf), word.mean_zipf, word.top_zipf == 0
    own.no_capital_share, own.capital_share = word.capital_share < 0, max(word.capital_share, 0)
    own.given_name, own.surname, own.is_cue = word.given_name, word.surname, cue_of(word, passage) != Cue.NONE
    own.like_places, own.like_people = word.like_places, word.like_people


@inner
def _note_field(own: Record, match: Record, passage: Record, gap: int) -> None:
    n_tokens = passage.stop - passage.first
    own.log_field_tokens, own.share_of_field = np.log(n_tokens) / 3, min((match.stop - match.first) / n_tokens, 1)
    own.log_position, own.opens_sentence = np.log1p(match.first - passage.first) / 3, opens_sentence(gap)
    own.field_capital_share, own.field_all_capitals_share = passage.capital_share, passage.all_capitals_share
    own.field_without_capitals = passage.capital_share == 0
    own.language_evidence = np.log1p(passage.language_evidence) / 2
    own.english, own.german = passage.language == IN_ENGLISH, passage.language == IN_GERMAN


@inner
def _note_entries(own: Record, match: Record, index: Index) -> None:
    """The most prominent place of this name, and the kinds and forms among the first few."""
    if match.stop_entry == match.first_entry:
        return
    top = index.places[index.entries[match.first_entry].place]
    own.log_population, own.log_names = scaled_population(top.log_population), np.log(top.n_names) / 2
    own.log_namesakes = np.log(match.stop_entry - match.first_entry) / 2
    for rank in range(min(match.stop_entry - match.first_entry, 8) - 1, -1, -1):
        entry = index.entries[match.first_entry + rank]
        own.kinds[index.places[entry.place].kind] = 0.5 if rank else 1
        for form in range(N_FORMS):
            if entry.forms >> form & 1:
                own.forms[form] = 0.5 if rank else 1


@inner
def _note_neighbour(
    side: Record, tokens: Tokens, words: np.ndarray, facts: np.ndarray, passage: Record, token: int, step: int
) -> None:
    """Describe `token`, which is one `step` away from a match."""
    if not passage.field_first <= token < passage.field_stop:
        side.absent = 1
        return
    word, flags, gap = words[tokens.word[token]], tokens.flags[token], tokens.gap[token + (step < 0)]
    for bit in range(_N_GAPS):
        side.gap[bit] = gap >> bit & 1
    side.capitalised, side.all_capitals = flags & CAPITALISED != 0, flags & ALL_CAPITALS != 0
    side.joined_capital = flags & CAPITALISED != 0 and gap == GAP_SPACE and not opens_sentence(tokens.gap[token])
    side.number, side.initial = word.n_digits > 0, word.n_letters == 1 and flags & CAPITALISED != 0
    side.zipf, side.capital_share = scaled_zipf(zipf_of(word, passage, facts)), word.capital_share
    side.cue[cue_of(word, passage)], side.same_word = 1, word.is_katakana and gap == 0
    if flags & CAPITALISED or passage.capital_share == 0:
        side.given_name, side.surname = word.given_name, word.surname
        side.like_places, side.like_people = word.like_places, word.like_people
    if passage.field_first <= token + step < passage.field_stop:
        side.further_cue[cue_of(words[tokens.word[token + step]], passage)] = 1


@inner
def _note_overlaps(mention: Record, matches: np.ndarray, number: int) -> None:
    match, own = matches[number], mention.own
    for nearby in range(max(number - _NEARBY_MATCHES, 0), min(number + _NEARBY_MATCHES, len(matches))):
        other = matches[nearby]
        if other.passage != match.passage or other.stop < match.first or other.first > match.stop or nearby == number:
            continue
        if other.stop == match.first:
            mention.before.in_match = 1
        elif other.first == match.stop:
            mention.after.in_match = 1
        elif other.first <= match.first and match.stop <= other.stop:
            own.inside_match = 1
        elif match.first <= other.first and other.stop <= match.stop:
            own.around_match = 1
        else:
            own.across_match = 1


@kernel
def keep_likely(
    limits: Limits, matches: np.ndarray, passages: np.ndarray, mentions: np.ndarray, logit: np.ndarray
) -> tuple:
    """Note the first pass's verdicts, and move the matches and mentions that it keeps to the front.

    Returns the original number of each that is kept, and the first kept one with the same name in its context.
    """
    name_of, names = _group_names(matches, passages, mentions, logit)
    note_series(matches, mentions, logit)
    for number, match in enumerate(matches):
        own, name = mentions[number].own, names[name_of[number]]
        own.logit = logit[number] / LOGIT_UNIT
        own.least_logit, own.greatest_logit = name.least_logit / LOGIT_UNIT, name.greatest_logit / LOGIT_UNIT
        own.log_repeats, own.person_elsewhere = np.log(min(name.count, _MOST_REPEATS)), name.person
        for nearby in range(max(number - _NEARBY_MATCHES, 0), min(number + _NEARBY_MATCHES, len(matches))):
            other = matches[nearby]
            if other.first < match.stop and match.first < other.stop and nearby != number:
                own.rival_logit = max(own.rival_logit, (logit[nearby] - limits.least_logit) / 8)
    kept, first_of_name, n = np.empty(len(matches), np.int64), np.empty(len(matches), np.int64), 0
    for number in range(len(matches)):
        if logit[number] >= limits.least_logit or matches[number].given != NOT_GIVEN:
            name = names[name_of[number]]
            if name.first_kept < 0:
                name.first_kept = n
            kept[n], first_of_name[n] = number, name.first_kept
            matches[n], mentions[n] = matches[number], mentions[number]
            n += 1
    return kept[:n], first_of_name[:n]


@kernel
def _group_names(matches: np.ndarray, passages: np.ndarray, mentions: np.ndarray, logit: np.ndarray) -> tuple:
    """Each match's slot in a hash table of `_NAME`s, one for each run of entries in each context; and that table."""
    name_of, names = np.empty(len(matches), np.int64), np.zeros(table_size(len(matches)), _NAME)
    for number, match in enumerate(matches):
        context = passages[match.passage].context
        slot = np.int64(chain(np.uint64(context), np.uint64(match.first_entry))) & (len(names) - 1)
        while names[slot].count:
            other = matches[names[slot].first_match]
            same_entries = other.first_entry == match.first_entry and other.stop_entry == match.stop_entry
            if same_entries and passages[other.passage].context == context:
                break
            slot = (slot + 1) & (len(names) - 1)
        name, before, name_of[number] = names[slot], mentions[number].before, slot
        if not name.count:
            name.first_match, name.first_kept, name.least_logit, name.greatest_logit = number, -1, np.inf, -np.inf
        name.count += 1
        name.least_logit = min(name.least_logit, logit[number])
        name.greatest_logit = max(name.greatest_logit, logit[number])
        name.person = max(name.person, before.joined_capital * before.given_name, before.cue[Cue.TITLE.value])
    return name_of, names
