"""Train, dev and test: as given or derived, with each user on one side only."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.checks import as_mask
from geovw.corpus.documents import SPLITS
from geovw.corpus.hashing import combine, hash_strings, occurrence
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.values import Column
from geovw.errors import GeovwError

TRAIN, DEV, TEST = range(3)
NOT_GIVEN = -1
# Rows that belong in no split.
LEAKED, OTHER_LEVEL = 3, 4
REASONS = {
    LEAKED: "its user also has documents in a held-out split",
    OTHER_LEVEL: "its user is held out for the task's other level",
}
HELD_OUT_SHARE = 0.1
# However few rows a given split leaves for training, no derived split takes more than this share of them.
MOST_CARVED_SHARE = 0.25


def split_codes(names: Column) -> np.ndarray:
    return pc.index_in(names, pa.array(SPLITS)).fill_null(NOT_GIVEN).to_numpy().astype(np.int8)


def assign_splits(
    rows: pa.Table, contents: np.ndarray, settings: CorpusSettings, name: str, *, hold_out_test: bool
) -> np.ndarray:
    """Each row's index in `SPLITS`, or a key of `REASONS`. `contents` is a hash of each document.

    Only hashes and dates decide, so the order of rows and their division into files do not matter.
    """
    target = min(settings.holdout_max, max(1, round(HELD_OUT_SHARE * len(rows))))
    keys = combine(contents, occurrence(contents))
    if settings.split_by == "date":
        codes = _newest(rows["date"], keys, target, [TEST, DEV] if hold_out_test else [DEV], name)
    else:
        has_user = as_mask(rows["user"].is_valid())
        keys[has_user] = hash_strings(rows["user"].drop_null())
        codes = _by_group(split_codes(rows["split"]), keys, target, settings, hold_out_test=hold_out_test)
    if not (np.any(codes == TRAIN) and np.any(codes == DEV)):
        raise _unsplittable(rows, name)
    return codes


def _by_group(
    given: np.ndarray, keys: np.ndarray, target: int, settings: CorpusSettings, *, hold_out_test: bool
) -> np.ndarray:
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    sides = np.full(len(sizes), TRAIN, np.int8)
    np.maximum.at(sides, groups, given)
    # Giving up the user's training rows leaves a published test set as it is.
    leaked = np.maximum(given, TRAIN) != sides[groups]
    if np.any(given != NOT_GIVEN):
        wanted = [] if np.any(sides == DEV) else [DEV]
    else:
        wanted = [DEV, TEST] if hold_out_test else [DEV]
        if settings.user_point == "city" and settings.level != "document":
            # WNUT 2016 trains both levels on the same users, and holds out different ones for each.
            others = [OTHER_LEVEL] * len(wanted)
            wanted = wanted + others if settings.level == "user" else others + wanted
    for side in wanted:
        free = np.flatnonzero(sides == TRAIN)
        if len(free) > 1:
            sides[free[_fill(sizes[free], min(target, max(1, int(MOST_CARVED_SHARE * sizes[free].sum()))))]] = side
    return np.where(leaked, LEAKED, sides[groups]).astype(np.int8)


def _fill(sizes: np.ndarray, room: int) -> list[int]:
    """The first groups that fit together in `room` rows, or the smallest if none fits."""
    taken = []
    for group in np.flatnonzero(sizes <= room):
        if sizes[group] <= room:
            taken.append(int(group))
            room -= sizes[group]
        if not room:
            break
    return taken or [int(sizes.argmin())]


def _newest(dates: Column, keys: np.ndarray, target: int, sides: list[int], name: str) -> np.ndarray:
    n_dated = len(dates) - dates.null_count
    if n_dated < target * len(sides):
        raise GeovwError(
            f"{name}: `split_by` is `date`, but only {n_dated:,} of {len(dates):,} documents have one. "
            "Name the column with --set date_column=NAME."
        )
    undated = np.iinfo(np.int64).min
    newest_first = np.lexsort((keys, dates.cast(pa.int64()).fill_null(undated).to_numpy()))[::-1]
    codes = np.full(len(keys), TRAIN, np.int8)
    for position, side in enumerate(sides):
        codes[newest_first[position * target : (position + 1) * target]] = side
    return codes


def _unsplittable(rows: pa.Table, name: str) -> GeovwError:
    if not np.any(split_codes(rows["split"]) <= TRAIN):
        return GeovwError(
            f"{name}: no document is in the train split. To derive new splits, use --set split_column=none."
        )
    if len(rows) > 2 and rows["user"].null_count < len(rows):
        return GeovwError(
            f"{name}: the documents cannot be split with each user on one side only, as there are too few users or "
            "all of them are held out. To ignore users, use --set user_column=none."
        )
    return GeovwError(f"{name}: too few documents ({len(rows)}) to train on some and check on others.")
