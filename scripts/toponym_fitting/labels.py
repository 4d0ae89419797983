"""Which readings of each match agree with an example. Where an example cannot tell, several readings do."""

from typing import NamedTuple

import numba
import numpy as np
import pandas as pd

from geovw.features.tokens import Tokens
from geovw.geo.sphere import EARTH_RADIUS_KM, NEAR_KM, to_vectors
from geovw.toponyms.index import FORMS, SPELLED_OUT, Index
from geovw.toponyms.matching import NOT_GIVEN
from geovw.toponyms.offsets import read_offset
from geovw.toponyms.resolver import Matched
from geovw.toponyms.variants import INFLECTED, MISSPELLED, PART
from toponym_fitting.examples import SALADS, WRITTEN, Example

# A candidate agrees if it lies within so many kilometres and so many of its own radii: of an annotated name's point,
# or of a whole text's. Where none does, one within `NEAR_KM` will do.
NAME_KM, NAME_RADII, TEXT_KM, TEXT_RADII = 25.0, 1.0, 60.0, 1.8
# In a corpus whose texts are longer than this, a name far from the text's point may well be a place.
PROSE_TOKENS = 60
# A name that was not annotated may still mean a place of this size, unless the word is too frequent for one: its
# frequency on the Zipf scale is then over the logarithm of the population, less a margin.
PROMINENT_POPULATION, ZIPF_MARGIN = 150_000, 0.5
# A name in a hashtag is likewise taken for real if its frequency over all languages is this far above the rarest.
KNOWN_MEAN = 0.3
# A word this frequent that agrees with a text's point, as "in" does with Indiana, does so by chance.
FUNCTION_WORD_ZIPF = 5.5
# A corpus annotates words such as "Syrian" if it does so for this share of them.
DEMONYM_SHARE = 0.3


class Labels(NamedTuple):
    may_be_word: np.ndarray
    """For each match, whether it may be no place name."""
    allowed: np.ndarray
    """For each candidate, whether it may be meant."""
    is_assumed: np.ndarray
    """For each match, whether it only teaches which place is meant, and not whether one is."""


class Readings(NamedTuple):
    """For each match, whether it may be each of these."""

    word: pd.Series
    unlisted: pd.Series
    any_place: pd.Series
    agreeing: pd.Series


def gold_tokens(examples: list[Example], tokens: Tokens, offsets: np.ndarray) -> pd.DataFrame:
    """A row for each annotated name, with its document and its run of tokens."""
    rows = []
    for document, example in enumerate(examples):
        origin = tokens.start[document, 0]
        starts, ends = offsets[origin : tokens.stop[document, 0]].T
        for name in example.names or ():
            first, stop = origin + ends.searchsorted(name.start, "right"), origin + starts.searchsorted(name.end)
            rows.append((document, first, stop, name.lat, name.lon, name.geonameid, example.spans_given))
    gold = pd.DataFrame(rows, columns=["document", "first", "stop", "lat", "lon", "geonameid", "is_given"])
    return gold.query("first < stop").reset_index(drop=True)


def match_table(
    examples: list[Example], gold: pd.DataFrame, index: Index, tokens: Tokens, matched: Matched
) -> pd.DataFrame:
    """A row a match: its example, the annotated name that it overlaps, and the point that it should agree with."""
    matches = matched.matches
    documents = pd.DataFrame(examples).assign(n_tokens=(tokens.stop - tokens.start).ravel())
    documents["is_annotated"] = documents.pop("names").notna()
    documents["is_prose"] = documents.groupby("corpus").n_tokens.transform("mean") > PROSE_TOKENS
    documents["has_ids"] = documents.corpus.isin(documents.corpus[gold.document[gold.geonameid > 0]])
    rows = documents.drop(columns="text").iloc[matched.passages["document"][matches["passage"]]]
    rows = rows.reset_index(names="document").assign(**{name: matches[name] for name in ("first", "stop", "likeness")})

    at_token = np.full(len(tokens.word), -1)
    for number, (first, stop) in enumerate(zip(gold["first"], gold["stop"], strict=True)):
        at_token[first:stop] = number
    rows["gold"] = np.maximum(at_token[matches["first"]], at_token[matches["stop"] - 1])
    rows["is_given"] = matches["given"] != NOT_GIVEN
    rows.loc[rows.is_given, "gold"] = np.flatnonzero(gold.is_given)[matches["given"][rows.is_given]]
    named = gold.reindex(rows.gold).reset_index(drop=True)
    rows = rows.assign(lat=named.lat.fillna(rows.lat), lon=named.lon.fillna(rows.lon), geonameid=named.geonameid)
    rows["is_exact"] = (rows["first"] == named["first"]) & (rows["stop"] == named["stop"])
    rows["offset_km"] = (
        np.nan_to_num(_offsets_km(tokens, matched.words, matched.passages, matches)) * ~rows.is_annotated
    )
    return rows.assign(**_looks(index, matched))


def _looks(index: Index, matched: Matched) -> dict[str, np.ndarray]:
    """What a match seems to be, from its word and its most prominent place."""
    own, likeness = matched.mentions["own"], matched.matches["likeness"]
    top = index.entries[matched.matches["first_entry"]]
    log10_population, zipf = index.places[top["place"]]["log_population"] / np.log(10), 2 + 2 * own["zipf"]
    is_code = top["forms"] & SPELLED_OUT == 0
    is_inflected = (likeness == INFLECTED) & (own["name_zipf"] > 0)
    is_large = (log10_population > np.log10(PROMINENT_POPULATION)) & (zipf < log10_population - ZIPF_MARGIN)
    is_prominent = is_large & ~is_code & ((likeness < MISSPELLED) | is_inflected)
    is_widely_known = (2 + 2 * own["name_zipf"] < log10_population - ZIPF_MARGIN) & (own["name_mean_zipf"] > KNOWN_MEAN)
    is_marked = (own["all_capitals"] > 0) & (own["field_all_capitals_share"] < 0.7)
    return {
        "is_demonym": top["forms"] >> FORMS.index("demonym") & 1 > 0,
        "is_prominent": is_prominent,
        "is_large_part": (likeness == PART) & is_large & is_widely_known,
        "is_function_word": (zipf > FUNCTION_WORD_ZIPF) & ~is_prominent & ~is_marked,
        "is_last_code": is_code & (matched.mentions["after"]["absent"] > 0),
    }


@numba.njit
def _offsets_km(tokens: Tokens, words: np.ndarray, passages: np.ndarray, matches: np.ndarray) -> np.ndarray:
    return np.array([read_offset(tokens, words, passages[match.passage], match.first)[1] for match in matches])


def label(rows: pd.DataFrame, start: np.ndarray, place: np.ndarray, index: Index, geonameids: np.ndarray) -> Labels:
    """Match i, which is row i of a `match_table`, has the candidates `place[start[i]:start[i + 1]]`."""
    mention = np.repeat(np.arange(len(rows)), np.diff(start))
    agrees = _agreeing(
        rows[["lat", "lon", "offset_km", "is_annotated", "geonameid"]].iloc[mention], start, place, index, geonameids
    )
    rows = rows.assign(agrees=np.logical_or.reduceat(agrees, start[:-1]))
    both = zip(_annotated_readings(rows), _point_readings(rows), strict=True)
    word, unlisted, any_place, agreeing = (np.where(rows.is_annotated, *either) for either in both)
    allowed = any_place[mention] | ((place < 0) & unlisted[mention]) | (agrees & agreeing[mention])
    return Labels(word, allowed, (rows.is_given | (~rows.is_annotated & rows.is_prose & ~word)).to_numpy())


def _agreeing(
    rows: pd.DataFrame, start: np.ndarray, place: np.ndarray, index: Index, geonameids: np.ndarray
) -> np.ndarray:
    """Of each match's candidates: those with the gold's id; or else those at its point; or else those near it."""
    places = index.places[place]
    xyz_km = np.column_stack([places[axis] for axis in ("x_km", "y_km", "z_km")])
    km = np.linalg.norm(xyz_km - to_vectors(rows[["lat", "lon"]].to_numpy()) * EARTH_RADIUS_KM, axis=1)
    km -= 1.2 * rows.offset_km.to_numpy()
    radius_km = places["radius_km"]
    reach_km = np.where(rows.is_annotated, NAME_KM + NAME_RADII * radius_km, TEXT_KM + TEXT_RADII * radius_km)
    same_id = (geonameids[place] == rows.geonameid.to_numpy()) & (geonameids[place] > 0)
    agrees = np.zeros(len(place), bool)
    for tier in (same_id, km < reach_km, km < NEAR_KM):
        agrees |= tier & (place >= 0) & ~np.repeat(np.logical_or.reduceat(agrees, start[:-1]), np.diff(start))
    return agrees


def _annotated_readings(rows: pd.DataFrame) -> Readings:
    in_name = rows.gold >= 0
    # Of the matches in an annotated name, the longest that agrees stands for it; or else the one that spells it.
    worth = ((rows["stop"] - rows["first"] + 1) * rows.agrees).clip(lower=rows.is_exact.astype(int)) * in_name
    best = worth.groupby(rows.gold).transform("max")
    stands_for, is_stray_part = ((worth == best) & (best > 0)) | rows.is_given, in_name & (best == 0)
    # Corpora without ids miss names and misplace small ones. Words drawn by their frequency include real names.
    marks_demonyms = in_name.where(rows.is_demonym).astype(float).groupby(rows.corpus).transform("mean") > DEMONYM_SHARE
    may_be_missed = rows.is_prominent & (~rows.has_ids | (rows.corpus == SALADS))
    may_be_missed |= (rows.is_demonym & ~marks_demonyms) | (rows.is_large_part & ~rows.corpus.isin(WRITTEN))
    is_unplaced = stands_for & ~rows.agrees & (rows.lat.isna() | (~rows.has_ids & rows.is_exact))
    unlisted = (stands_for & ~rows.agrees) | is_stray_part
    return Readings(~stands_for, unlisted, (may_be_missed & ~in_name) | is_unplaced, stands_for)


def _point_readings(rows: pd.DataFrame) -> Readings:
    agrees = rows.agrees & (~rows.is_function_word | rows.is_last_code)
    # Matches come in the order of first tokens and then of lengths.
    reach = rows["stop"].where(agrees, 0)
    is_inside = reach.cummax().shift(fill_value=0) >= rows["stop"]
    is_inside |= reach.groupby(rows["first"]).transform("max") > rows["stop"]
    is_place, is_elsewhere = agrees & ~is_inside, ~agrees & ~is_inside & ~rows.is_function_word
    is_unsure = (is_elsewhere & (rows.is_prose | rows.is_prominent)) | (
        is_place & (rows.is_demonym | rows.is_function_word)
    )
    return Readings(~is_place | is_unsure, is_elsewhere, is_unsure, is_place)
