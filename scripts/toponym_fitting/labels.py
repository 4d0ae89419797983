"""Which readings of each match agree with an example. Where an example cannot tell, several readings do."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geovw.features.tokens import Tokens
from geovw.geo.sphere import EARTH_RADIUS_KM, NEAR_KM, to_vectors
from geovw.toponyms.index import FORMS, SPELLED_OUT, TOWN, Index
from geovw.toponyms.matching import NOT_GIVEN
from geovw.toponyms.offsets import read_offset
from geovw.toponyms.resolver import Matched
from geovw.toponyms.variants import INFLECTED, MISSPELLED, PART
from toponym_fitting.examples import SALADS, WRITTEN, Example

# A candidate is the annotated place if it lies this far beyond its own radius, and agrees with a text's point within
# the second distance. Where no candidate does, one within `NEAR_KM` will do.
SAME_KM, AROUND_KM = 25.0, 60.0
# In texts longer than this on average, a name far from the text's point may well be a place.
PROSE_TOKENS = 60
PROMINENT_LOG_POPULATION = np.log(150_000)


class Labels(NamedTuple):
    may_be_word: np.ndarray
    """For each match, whether it may be no place name."""
    allowed: np.ndarray
    """For each candidate, whether it may be meant."""
    is_assumed: np.ndarray
    """For each match, whether it only teaches which place is meant, and not whether one is."""


class Candidates(NamedTuple):
    start: np.ndarray
    place: np.ndarray


def gold_tokens(examples: list[Example], tokens: Tokens, offsets: np.ndarray) -> pd.DataFrame:
    """A row for each annotated name, with its document and its run of tokens."""
    rows = []
    for document, example in enumerate(examples):
        first, stop = tokens.start[document, 0], tokens.stop[document, 0]
        for name in example.names or ():
            run = (
                offsets[first:stop, 1].searchsorted(name.start, "right"),
                offsets[first:stop, 0].searchsorted(name.end),
            )
            rows.append(
                (document, first + run[0], first + run[1], name.lat, name.lon, name.geonameid, example.spans_given)
            )
    return pd.DataFrame(rows, columns=["document", "first", "stop", "lat", "lon", "geonameid", "is_given"]).query(
        "first < stop"
    )


def label(
    examples: list[Example],
    gold: pd.DataFrame,
    index: Index,
    geonameids: np.ndarray,
    tokens: Tokens,
    matched: Matched,
    candidates: Candidates,
) -> Labels:
    rows = _match_table(examples, gold, index, tokens, matched)
    mention = np.repeat(np.arange(len(rows)), np.diff(candidates.start))
    is_unlisted, agrees = candidates.place < 0, _agreeing(rows, mention, candidates, index, geonameids)
    rows["agrees"] = np.logical_or.reduceat(agrees, candidates.start[:-1])
    annotated, by_point = _annotated_readings(rows), _point_readings(rows)
    word, unlisted, any_place = (
        np.where(rows.is_annotated, *both) for both in zip(annotated[:3], by_point[:3], strict=True)
    )
    agreeing = np.where(rows.is_annotated, annotated.agreeing, by_point.agreeing)
    allowed = any_place[mention] | (is_unlisted & unlisted[mention]) | (agrees & agreeing[mention])
    return Labels(word, allowed, (rows.is_given | (~rows.is_annotated & rows.is_prose & ~word)).to_numpy())


class Readings(NamedTuple):
    """For each match, whether it may be each of these."""

    word: pd.Series
    unlisted: pd.Series
    any_place: pd.Series
    agreeing: pd.Series


def _match_table(
    examples: list[Example], gold: pd.DataFrame, index: Index, tokens: Tokens, matched: Matched
) -> pd.DataFrame:
    """A row a match: its example, the annotated name that it overlaps, and the point that it should agree with."""
    matches, own = matched.matches, matched.mentions["own"]
    documents = pd.DataFrame(examples).assign(n_tokens=(tokens.stop - tokens.start).ravel())
    documents["is_annotated"] = documents.names.notna()
    documents["is_prose"] = documents.groupby("corpus").n_tokens.transform("mean") > PROSE_TOKENS
    documents["has_ids"] = documents.corpus.isin(documents.corpus[gold.document[gold.geonameid > 0]])
    rows = documents.iloc[matched.passages["document"][matches["passage"]]].reset_index(names="document")
    rows = rows.assign(first=matches["first"], stop=matches["stop"], likeness=matches["likeness"])
    at_token = np.full(len(tokens.word), -1)
    for number, (first, stop) in enumerate(zip(gold["first"], gold["stop"], strict=True)):
        at_token[first:stop] = number
    rows["gold"] = np.maximum(at_token[matches["first"]], at_token[matches["stop"] - 1])
    rows["is_given"] = matches["given"] != NOT_GIVEN
    rows.loc[rows.is_given, "gold"] = np.flatnonzero(gold.is_given)[matches["given"][rows.is_given]]
    named = gold.reset_index(drop=True).reindex(rows.gold).reset_index(drop=True)
    rows = rows.assign(lat=named.lat.fillna(rows.lat), lon=named.lon.fillna(rows.lon), geonameid=named.geonameid)
    rows["is_exact"] = (rows["first"] == named["first"]) & (rows["stop"] == named["stop"])
    top = index.entries[matches["first_entry"]]
    place = index.places[top["place"]]
    rows["is_demonym"], rows["is_code"] = (
        top["forms"] >> FORMS.index("demonym") & 1 > 0,
        top["forms"] & SPELLED_OUT == 0,
    )
    zipf, log10_population = 2 + 2 * own["zipf"], place["log_population"] / np.log(10)
    is_large = (place["log_population"] > PROMINENT_LOG_POPULATION) & (zipf < log10_population - 0.5)
    is_inflected_name = (rows.likeness == INFLECTED) & (own["name_mean_zipf"] > 0) & (own["name_zipf"] > 0.5)
    rows["is_prominent"] = is_large & ~rows.is_code & ((rows.likeness < MISSPELLED) | is_inflected_name)
    is_area = place["kind"] != TOWN
    rows["is_bare_word"] = (zipf > 5.5) & ~(is_area & rows.is_prominent) & ((own["capitalised"] == 0) | rows.is_copy)
    rows["ends_field"] = matched.mentions["after"]["absent"] > 0
    rows["offset_km"] = np.nan_to_num(
        [
            read_offset(tokens, matched.words, matched.passages[match["passage"]], match["first"])[1] if near else 0
            for match, near in zip(
                matches,
                matched.mentions["before"]["gap"].any(axis=1) & ~rows.is_annotated & ~rows.is_prose,
                strict=True,
            )
        ]
    )
    return rows


def _agreeing(
    rows: pd.DataFrame, mention: np.ndarray, candidates: Candidates, index: Index, geonameids: np.ndarray
) -> np.ndarray:
    """The candidates with the gold's id; or else those at its point; or else those near it."""
    places, is_listed = index.places[candidates.place], candidates.place >= 0
    xyz_km = np.column_stack([places[axis] for axis in ("x_km", "y_km", "z_km")])
    gold_km = to_vectors(rows[["lat", "lon"]].to_numpy()) * EARTH_RADIUS_KM
    km = np.linalg.norm(xyz_km - gold_km[mention], axis=1) - 1.2 * rows.offset_km.to_numpy()[mention]
    beyond_km = km - np.where(rows.is_annotated, 1.0, 1.8)[mention] * places["radius_km"]
    same_id = (geonameids[candidates.place] == rows.geonameid.to_numpy()[mention]) & (geonameids[candidates.place] > 0)
    agrees = np.zeros(len(mention), bool)
    for tier in (same_id, beyond_km < np.where(rows.is_annotated, SAME_KM, AROUND_KM)[mention], km < NEAR_KM):
        agrees |= tier & is_listed & ~np.logical_or.reduceat(agrees, candidates.start[:-1])[mention]
    return agrees


def _annotated_readings(rows: pd.DataFrame) -> Readings:
    in_name, length = rows.gold >= 0, rows["stop"] - rows["first"]
    # Of the matches in an annotated name, the longest that agrees stands for it; or else the one that spells it.
    worth = (rows.agrees * 100 + rows.is_exact * 50 * ~rows.agrees + length * (rows.agrees | rows.is_exact)).where(
        in_name, 0
    )
    best = worth.groupby(rows.gold).transform("max")
    stands_for, is_stray_part = (in_name & (worth == best) & (best > 0)) | rows.is_given, in_name & (best == 0)
    # Corpora differ on whether "Syrian" is a name. Those without ids also miss names, and misplace small ones.
    marks_demonyms = (in_name & rows.is_demonym).groupby(rows.corpus).transform("sum") > 0.3 * rows.is_demonym.groupby(
        rows.corpus
    ).transform("sum")
    is_unsure = ~in_name & (
        (rows.is_demonym & ~marks_demonyms)
        | (rows.is_prominent & (~rows.has_ids | (rows.corpus == SALADS)))
        | ((rows.likeness == PART) & ~rows.corpus.isin(WRITTEN))
    )
    is_unplaced = (
        stands_for
        & ~rows.agrees
        & (rows.lat.isna() | (~rows.has_ids & rows.is_exact) | rows.is_prominent & rows.is_demonym)
    )
    return Readings(~stands_for, (stands_for & ~rows.agrees) | is_stray_part, is_unsure | is_unplaced, stands_for)


def _point_readings(rows: pd.DataFrame) -> Readings:
    agrees = rows.agrees & ~(rows.is_bare_word & ~(rows.ends_field & rows.is_code))
    reach = rows["stop"].where(agrees, 0)
    # Matches come in the order of first tokens and then of lengths.
    is_inside = (reach.groupby(rows.document).cummax().shift(fill_value=0) >= rows["stop"]) | (
        reach.groupby(rows["first"]).transform("max") > rows["stop"]
    )
    is_place = agrees & ~is_inside
    is_unsure = ~agrees & ~is_inside & (rows.is_prose | rows.is_prominent) | (
        is_place & (rows.is_demonym | rows.is_bare_word)
    )
    return Readings(~is_place | is_unsure, ~agrees & ~is_inside & ~rows.is_bare_word, is_unsure, is_place)
