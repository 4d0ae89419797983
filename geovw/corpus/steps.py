"""The order of the preparation: labels, filters on posts, users, then words."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import filters, parts, users
from geovw.corpus.checks import NOT_GEOTAGGED, as_mask
from geovw.corpus.columns import ROW, ids_or_numbers
from geovw.corpus.documents import Tally
from geovw.corpus.labels import Labels
from geovw.corpus.read import read_documents
from geovw.corpus.rows import OFFSET
from geovw.corpus.settings import CorpusSettings


def prepared_parts(
    first_rows: Mapping[Path, int], settings: CorpusSettings, out: Path, tally: Tally
) -> tuple[Sequence[Path], Iterator[pa.Table]]:
    """The files that hold the prepared documents, and for each a table of those documents with their `OFFSET` in it.

    `first_rows` has the parts that were read, each with the number of rows that other jobs read before its own job's.
    The text is written again, to `out`, only if the preparation changes it or its order.
    """
    posts = (_numbered_from(parts.map_table(file), first) for file, first in first_rows.items())
    if settings.groups_posts or settings.word_filter:
        files = parts.write_parts(_prepared(posts, settings, out, tally), out)
        return files, (with_offsets(parts.map_table(file)) for file in files)
    return list(first_rows), _prepared(map(with_offsets, posts), settings, out, tally)


def read_prepared(
    paths: Sequence[Path],
    settings: CorpusSettings,
    tally: Tally,
    *,
    fields: Sequence[str] = (),
    trained_on: str | None = None,
) -> Iterator[pa.Table]:
    """Stream labelled documents through the preparation without splitting them, to evaluate on or to look at.

    A `city` that labels or the rule for users give is in the column `columns.CITY`. Bulk uploads are not filtered.
    A row without an id gets its number. `trained_on` is the column of text that a model remembers.
    """
    posts = (
        batch for path in paths for batch in read_documents(path, settings, tally, fields=fields, trained_on=trained_on)
    )
    n_documents = 0
    with TemporaryDirectory(prefix="geovw-") as scratch:
        for batch in filter(len, _prepared(posts, settings, Path(scratch), tally)):
            n_documents += len(batch)
            yield parts.replace(batch, "id", ids_or_numbers(batch))
    tally.read = n_documents


def read_users(path: Path, settings: CorpusSettings, *, fields: Sequence[str] = ()) -> Iterator[pa.Table]:
    """Stream a file of unlabelled posts as one document a user, whose `id` is the user's. Nobody is filtered out."""
    posts = read_documents(path, settings, Tally(), labelled=False, fields=fields)
    with TemporaryDirectory(prefix="geovw-") as scratch:
        for partition in users.partitions(users.requiring_users(posts, str(path)), Path(scratch)):
            yield from parts.regroup([users.Posts(partition).joined()])


def _numbered_from(table: pa.Table, first: int) -> pa.Table:
    return parts.replace(table, ROW, pc.add(table[ROW], first))


def with_offsets(table: pa.Table) -> pa.Table:
    return table.append_column(OFFSET, pa.array(np.arange(len(table), dtype=np.int32)))


def _prepared(posts: Iterator[pa.Table], settings: CorpusSettings, scratch: Path, tally: Tally) -> Iterator[pa.Table]:
    by_city = settings.user_point == "city"
    if settings.labels:
        labels = Labels(settings, tally)
        posts = labels.join(posts)
        # Whoever made the labels has applied the rule already, to tweets that may since have been deleted.
        by_city = by_city and settings.level == "user" and not labels.of_users
    posts = (filters.filter_posts(batch, settings, tally) for batch in posts)
    if settings.groups_posts:
        posts = users.prepare_users(posts, settings, scratch, tally, by_city=by_city)
    for batch in posts:
        located = filters.drop(batch, as_mask(batch["lat"].is_null()), NOT_GEOTAGGED, tally)
        yield parts.replace(located, "text", filters.filter_words(located["text"])) if settings.word_filter else located
