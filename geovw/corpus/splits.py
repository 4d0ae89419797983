"""Train, dev and test: as given or derived, with each person and each text's copies on one side only.

People are divided first, and then any copy that has crossed to another side is set aside. Dividing both at once would
chain users through their reposts into one group that no split could hold.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.documents import SPLITS
from geovw.corpus.hashing import combine
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.values import Column
from geovw.errors import GeovwError

TRAIN, DEV, TEST = range(3)
NOT_GIVEN = -1
# Rows that belong in no split.
LEAKED, OTHER_LEVEL, CROSSED = 3, 4, 5
REASONS = {
    LEAKED: "its user also has documents in a held-out split",
    OTHER_LEVEL: "its user is held out for the task's other level",
    CROSSED: "a copy of a document in another split",
}
HELD_OUT_SHARE = 0.1
# However few rows a given split leaves for training, no derived split takes more than this share of them.
MOST_CARVED_SHARE = 0.25
# The blend and the confidence are fitted on dev, so a small corpus gives it more than its share, up to this.
ENOUGH_DEV_ROWS = 150


def split_codes(names: Column) -> np.ndarray:
    return pc.index_in(names, pa.array(SPLITS)).fill_null(NOT_GIVEN).to_numpy().astype(np.int8)


def claims(codes: np.ndarray) -> np.ndarray:
    """Which copy stays: one in test, as a published test set must not change; else one in train, to learn from."""
    return np.select([codes == TEST, codes <= TRAIN, codes == DEV], [3, 2, 1], 0).astype(np.int8)


def crossed(codes: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The rows that have a copy on a side with a better claim."""
    own, best = claims(codes), np.zeros(clusters.max(initial=0) + 1, np.int8)
    np.maximum.at(best, clusters, own)
    return (own < best[clusters]) & (codes < len(SPLITS))


def fold_codes(groups: np.ndarray, settings: CorpusSettings, name: str) -> np.ndarray:
    """Splits as if given, with one fold of the groups as test."""
    distinct, ranks = np.unique(groups, return_inverse=True)
    n_folds = settings.folds or 1
    if len(distinct) < n_folds:
        raise GeovwError(f"{name}: {len(distinct)} users or distinct documents are too few for {n_folds} folds.")
    return np.where(ranks % n_folds == settings.fold, TEST, NOT_GIVEN).astype(np.int8)


@dataclass(frozen=True)
class Splitter:
    """Gives each row its index in `SPLITS`, or a key of `REASONS`.

    Only hashes and dates decide, so the order of rows and their division into files do not matter.
    """

    settings: CorpusSettings
    name: str
    hold_out_test: bool

    def _size(self, side: int, n_rows: int) -> int:
        """The rows that a derived split should have."""
        size = max(1, round(HELD_OUT_SHARE * n_rows))
        if side == DEV:
            size = max(size, min(ENOUGH_DEV_ROWS, int(MOST_CARVED_SHARE * n_rows)))
        return min(self.settings.holdout_max, size)

    def by_group(self, given: np.ndarray, keys: np.ndarray, *, more_dev: bool) -> np.ndarray:
        """Rows with equal `keys` stay together. With `more_dev`, dev rows are carved even if some are given."""
        _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        sides = np.full(len(sizes), TRAIN, np.int8)
        np.maximum.at(sides, groups, given)
        # Giving up the user's training rows leaves a published test set as it is.
        leaked = np.maximum(given, TRAIN) != sides[groups]
        if np.any(given != NOT_GIVEN):
            wanted = [(DEV, DEV)] if more_dev or not np.any(sides == DEV) else []
        else:
            wanted = self._derived_sides()
        for side, code in wanted:
            free = np.flatnonzero(sides == TRAIN)
            if len(free) > 1:
                room = min(self._size(side, len(keys)), max(1, int(MOST_CARVED_SHARE * sizes[free].sum())))
                sides[free[_fill(sizes[free], room)]] = code
        return np.where(leaked, LEAKED, sides[groups]).astype(np.int8)

    def _derived_sides(self) -> list[tuple[int, int]]:
        """Each split to carve, with the code that its rows get."""
        wanted = [(side, side) for side in ([DEV, TEST] if self.hold_out_test else [DEV])]
        if self.settings.user_point != "city" or self.settings.level == "document":
            return wanted
        # WNUT 2016 trains both levels on the same users, and holds out different ones for each.
        others = [(side, OTHER_LEVEL) for side, _ in wanted]
        return wanted + others if self.settings.level == "user" else others + wanted

    def by_date(self, dates: Column, keys: np.ndarray) -> np.ndarray:
        """The newest rows are held out. `keys` settle ties."""
        sides = [TEST, DEV] if self.hold_out_test else [DEV]
        n_dated = len(dates) - dates.null_count
        if n_dated < self._size(TEST, len(keys)) * len(sides):
            raise GeovwError(
                f"{self.name}: `split_by` is `date`, but only {n_dated:,} of {len(dates):,} documents have one. "
                "Name the column with --set date_column=NAME."
            )
        undated = np.iinfo(np.int64).min
        newest_first = np.lexsort((keys, dates.cast(pa.int64()).fill_null(undated).to_numpy()))[::-1]
        codes = np.full(len(keys), TRAIN, np.int8)
        dated = newest_first[:n_dated]
        for side in sides:
            held_out, dated = np.split(dated, [self._size(side, len(keys))])
            codes[held_out] = side
        return codes


def apart_by_side(keys: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Keys that join only those rows that were given the same split."""
    return combine(keys, np.maximum(given, TRAIN).astype(np.int64))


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


def unsplittable(given: np.ndarray, protection: str, name: str) -> GeovwError:
    if not np.any(given <= TRAIN):
        return GeovwError(
            f"{name}: no document is in the train split. To derive new splits, use --set split_column=none."
        )
    if len(given) > 2 and protection != "none":
        return GeovwError(
            f"{name}: the documents cannot be split with each person on one side only, as there are too few people or "
            "all of them are held out. If the texts are not personal, use --set user_column=none --set personal=false. "
            "That ends all protection: the model will keep exact points and every word."
        )
    return GeovwError(f"{name}: too few distinct documents ({len(given)}) to train on some and check on others.")
