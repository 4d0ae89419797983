"""The order in which a corpus is sifted and divided: copies, people, points that teach nothing, then splits."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import authors, filters, parts, people, piles, splits
from geovw.corpus.checks import as_mask, count_aside, with_reasons
from geovw.corpus.columns import NO_COLUMN, UNCERTAINTY_KM
from geovw.corpus.copies import Copies, find_copies
from geovw.corpus.documents import SPLITS, Tally
from geovw.corpus.rows import IDENTITY, Rows
from geovw.corpus.splits import CROSSED, DEV, NOT_GIVEN, TEST, TRAIN, Splitter

DUPLICATE = "a copy of another document"
NO_AUTHOR = -1
# A given dev split that keeps less than this share of its rows, as the rest copy training rows, is made up anew.
LEAST_DEV_KEPT = 0.5


class Division:
    """The rows of a corpus, of which each step may set some aside."""

    def __init__(self, rows: Rows, splitter: Splitter, tally: Tally, author_fields: Sequence[str] | None) -> None:
        """`author_fields` are those that may name the authors, or None if the formats leave no doubt."""
        self.rows, self.splitter, self.settings, self.tally = rows, splitter, splitter.settings, tally
        self.codes = splits.split_codes(rows.table["split"])
        if self.settings.split_by == "date" or self.settings.folds:
            self.codes[:] = NOT_GIVEN
        self.copies = self._find_copies()
        authors_column = self._find_authors(author_fields)
        # A few reposts do not make a corpus one of posts.
        self.protection = people.choose_protection(self._distinct_rows(), self.settings, tally.text_column)
        tally.people = people.in_words(self.protection, self.settings, authors_column)

    def divided(self) -> pa.Table:
        """The rows that are kept, with their `split`, `group` and `author`."""
        if self.settings.folds:
            self.codes = splits.fold_codes(self._groups(), self.settings, self.splitter.name)
        else:
            self._keep_given_test_apart()
        n_given_dev = np.count_nonzero(self.codes == DEV)
        self._set_aside_doubtful_points()
        self._set_aside(splits.crossed(self.codes, self.copies.cluster), splits.REASONS[CROSSED])
        self._set_aside(self._redundant() & (self.codes != TEST), DUPLICATE)
        if not len(self.rows):
            raise with_reasons(f"{self.splitter.name}: no document is left after the preparation.", self.tally)
        groups = self._groups()
        self.rows = Rows(self.rows.table.append_column("group", pa.array(groups)), self.rows.files)
        self._split(groups, more_dev=bool(np.count_nonzero(self.codes == DEV) < LEAST_DEV_KEPT * n_given_dev))
        table = parts.replace(self.rows.table, "split", pa.array(SPLITS).take(self.codes))
        return table.append_column("author", pa.array(self._authors()))

    def _find_copies(self) -> Copies:
        return find_copies(self.rows) if self.settings.copy_filter else Copies.none(len(self.rows))

    def _find_authors(self, fields: Sequence[str] | None) -> str | None:
        """Fill the column `user` from the field that names the authors, and return that field's name."""
        settings = self.settings
        if settings.user_column:
            return None if settings.user_column == NO_COLUMN else settings.user_column
        if fields is None or self.rows.has_users or settings.personal is False:
            return None
        name = authors.find_authors(self._distinct_rows(), fields, self.splitter.name)
        if name:
            table = parts.replace(self.rows.table, "user", authors.read_column(self.rows, name))
            self.rows = Rows(table, self.rows.files)
            # Who wrote two texts bears on whether they are copies.
            self.copies = self._find_copies()
        return name

    def _distinct_rows(self) -> Rows:
        return self.rows.filter(self._is_first(self.copies.cluster))

    def _redundant(self) -> np.ndarray:
        """Rows that add nothing: the same text at the same place, or a repost of a text that is there."""
        cluster, duplicate, is_repost = self.copies
        return ~self._is_first(duplicate) | (is_repost & ~self._is_first(cluster))

    def _is_first(self, labels: np.ndarray) -> np.ndarray:
        return self._firsts(labels) == np.arange(len(labels))

    def _firsts(self, labels: np.ndarray) -> np.ndarray:
        """For each row, the likeliest original among those with its label: no repost, the earliest, else by hash."""
        firsts, shared = np.arange(len(labels)), np.flatnonzero(np.bincount(labels)[labels] > 1)
        times = self.rows.table["date"].take(shared).cast(pa.int64()).fill_null(np.iinfo(np.int64).max).to_numpy()
        order = shared[np.lexsort((self.rows[IDENTITY][shared], times, self.copies.is_repost[shared], labels[shared]))]
        firsts[order] = order[np.searchsorted(labels[order], labels[order])]
        return firsts

    def _set_aside(self, unwanted: np.ndarray, reason: str) -> None:
        count_aside(self.tally, reason, unwanted, lambda row: filters.row_name(self.rows.table, row), fault=False)
        if unwanted.any():
            kept = ~unwanted
            self.rows, self.copies, self.codes = self.rows.filter(kept), self.copies.filter(kept), self.codes[kept]

    def _keep_given_test_apart(self) -> None:
        """A given test set stays whole. Rows that repeat one of its own go, and those merely like one are let be."""
        is_test = self.codes == TEST
        if is_test.any():
            repeats_test = np.isin(self.copies.duplicate, self.copies.duplicate[is_test]) & ~is_test
            self.copies = self.copies.without(is_test)
            self._set_aside(repeats_test, splits.REASONS[CROSSED])

    def _set_aside_doubtful_points(self) -> None:
        """A fold keeps its own, as it is there to have every row answered."""
        settings = self.settings

        def outside_fold(unwanted: np.ndarray) -> np.ndarray:
            return unwanted & (self.codes != TEST) if settings.folds else unwanted

        if UNCERTAINTY_KM in self.rows.table.column_names:
            vague = as_mask(pc.greater(self.rows.table[UNCERTAINTY_KM], settings.max_uncertainty_km))
            self._set_aside(
                outside_fold(vague), f"a point that is uncertain by over {settings.max_uncertainty_km:g} km"
            )
        if settings.pile_filter:
            evidence = self._is_first(self.copies.cluster) & (self.codes != TEST)
            for point in piles.find_piles(self.rows, evidence):
                lat, lon = point
                reason = f"one of a pile of unrelated texts at {lat}, {lon}, which seems a default point"
                self._set_aside(outside_fold(piles.on_point(self.rows, point)), reason)

    def _groups(self) -> np.ndarray:
        """Equal for the rows of one person. A row of nobody's goes with its original."""
        persons = people.person_keys(self.rows, self.protection)
        own = pc.coalesce(persons, self.rows[IDENTITY]).to_numpy()
        return np.where(as_mask(persons.is_valid()), own, own[self._firsts(self.copies.cluster)])

    def _split(self, groups: np.ndarray, *, more_dev: bool) -> None:
        given, splitter = self.codes, self.splitter
        if self.settings.split_by == "date" and not self.settings.folds:
            self.codes = splitter.by_date(self.rows.table["date"], self.rows[IDENTITY])
        else:
            # A place may be many people's, so it is no reason to give up rows whose splits are given.
            keys = splits.apart_by_side(groups, given) if self.protection == "places" else groups
            self.codes = splitter.by_group(given, keys, more_dev=more_dev)
        self.codes[splits.crossed(self.codes, self.copies.cluster)] = CROSSED
        if not (np.any(self.codes == TRAIN) and np.any(self.codes == DEV)):
            raise splits.unsplittable(given, self.protection, splitter.name)
        for code, reason in splits.REASONS.items():
            self._set_aside(self.codes == code, reason)

    def _authors(self) -> np.ndarray:
        """A number for each row's writer. Where people are protected, those who are unknown count as one.

        A copy of another's text has `NO_AUTHOR`, so that it vouches for none of its words.
        """
        if self.protection == "none":
            return self._firsts(self.copies.cluster).astype(np.int32)
        persons = people.person_keys(self.rows, self.protection).fill_null(0).dictionary_encode().indices.to_numpy()
        return np.where(persons == persons[self._firsts(self.copies.cluster)], persons, NO_AUTHOR).astype(np.int32)
