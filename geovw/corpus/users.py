"""Each user's posts together: joined into one document, or judged as a whole. The corpus is sorted by user on disk."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import filters, limits, parts
from geovw.corpus.checks import as_mask, count_first_reasons
from geovw.corpus.columns import CITY, field_names, name_key
from geovw.corpus.documents import SPLITS, Tally
from geovw.corpus.hashing import combine, hash_strings, occurrence
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.splits import NOT_GIVEN, split_codes
from geovw.corpus.values import Column, as_numbers
from geovw.errors import GeovwError
from geovw.geo.sphere import degrees_of

PARTITION_BYTES = 64 * 2**20
# TextGrounder's bounds on a user who is neither a spammer nor a robot.
FEWEST_POSTS, MOST_POSTS = 10, 1000
SPAM_COUNTS = {"followers": (10, np.inf), "following": (5, 1000)}
# Other fields describe the user, and are taken from the earliest post that has them.
JOINED_FIELDS = {"replyto"}
# A point can lie within the radius of several cities, and counts for each of this many.
CITIES_PER_POINT = 8


def requiring_users(posts: Iterable[pa.Table], name: str) -> Iterator[pa.Table]:
    for batch in posts:
        if batch["user"].null_count:
            raise GeovwError(
                f"{name}: posts cannot be joined into users, as some have no user. "
                "Name the column with --set user_column=NAME."
            )
        yield batch


def partitions(posts: Iterable[pa.Table], scratch: Path) -> Iterator[pa.Table]:
    """The same posts in tables of bounded size that each hold whole users, in the order of the users' hashes."""
    with TemporaryDirectory(dir=scratch, prefix="users-") as name:
        spooled = parts.write_parts(posts, Path(name))
        n_partitions = 1 + sum(file.stat().st_size for file in spooled) // PARTITION_BYTES
        files = [Path(name, f"{number}.arrows") for number in range(n_partitions)]
        for file in spooled:
            _scatter(parts.map_table(file), files)
            file.unlink()
        for file in filter(Path.exists, files):
            with pa.OSFile(str(file)) as source:
                pieces = []
                while source.tell() < source.size():
                    pieces.append(pa.ipc.open_stream(source).read_all())
            file.unlink()
            yield parts.concatenate(pieces)


def _scatter(batch: pa.Table, files: list[Path]) -> None:
    """Append each post to its user's file. Every piece is a stream of its own, as sources differ in their fields."""
    # Each file takes an equal range of hashes.
    targets = ((_user_keys(batch) >> 32) * len(files) >> 32).astype(np.int64)
    order = np.argsort(targets, kind="stable")
    found, starts = np.unique(targets[order], return_index=True)
    for target, rows in zip(found, np.split(order, starts)[1:], strict=True):
        with files[target].open("ab") as sink, pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_table(batch.take(rows))


def _post_keys(posts: pa.Table) -> np.ndarray:
    return combine(hash_strings(posts["id"]), hash_strings(posts["text"]), _times(posts))


def _user_keys(posts: pa.Table) -> np.ndarray:
    """A post without a user stands alone."""
    keys, anonymous = hash_strings(posts["user"]), as_mask(posts["user"].is_null())
    keys[anonymous] = _post_keys(posts.filter(anonymous))
    return keys


def _times(posts: pa.Table) -> np.ndarray:
    return posts["date"].cast(pa.int64()).fill_null(np.iinfo(np.int64).max).to_numpy()


class Posts:
    """Posts sorted by user, and each user's from the earliest. Those without a date come last, as they were read."""

    def __init__(self, unsorted: pa.Table) -> None:
        keys = _user_keys(unsorted)
        order = np.lexsort((_times(unsorted), keys))
        self.table = unsorted.take(order)
        _, self.starts, self.owners, self.counts = np.unique(
            keys[order], return_index=True, return_inverse=True, return_counts=True
        )
        self.located = as_mask(self.table["lat"].is_valid())

    def first(self, wanted: np.ndarray) -> np.ndarray:
        """The row of each user's first wanted post, or of their first post if none is wanted."""
        rows = np.minimum.reduceat(np.where(wanted, np.arange(len(wanted)), len(wanted)), self.starts)
        return np.where(rows < len(wanted), rows, self.starts)

    def joined(self) -> pa.Table:
        """One document a user, at their earliest point and in the most held-out split of any of their posts."""
        documents = self.table.drop_columns("text").take(self.first(self.located))
        sides = np.maximum.reduceat(split_codes(self.table["split"]), self.starts)
        columns = {name: documents[name] for name in documents.column_names} | {
            "id": documents["user"],
            "text": self._lines(self.table["text"]),
            "split": pa.array(SPLITS).take(pa.array(sides, mask=sides == NOT_GIVEN)),
        }
        longest = int(np.argmax(sizes := pc.binary_length(columns["text"]).to_numpy()))
        if sizes[longest] > limits.MAX_TEXT_BYTES:
            raise limits.text_too_long(f"the joined posts of user {documents['user'][longest].as_py()}")
        for name in field_names(documents.column_names):
            field = self.table[name]
            if name_key(name) in JOINED_FIELDS:
                columns[name] = self._lines(field)
            else:
                columns[name] = field.take(self.first(~filters.is_blank(field)))
        return pa.table(columns).select(self.table.column_names)

    def _lines(self, strings: Column) -> pa.Array:
        """Each user's strings that are not empty, one a line."""
        filled = pc.binary_length(strings).to_numpy() > 0
        offsets = np.concatenate([[0], np.cumsum(np.add.reduceat(filled.astype(np.int64), self.starts))])
        lists = pa.LargeListArray.from_arrays(offsets, strings.filter(filled).combine_chunks())
        return pc.binary_join(lists, pa.scalar("\n", strings.type))

    def one_each(self) -> np.ndarray:
        """The row of one post for each user: a geotagged one if they have any, a held-out one first, else by hash."""
        order = np.lexsort((_post_keys(self.table), -split_codes(self.table["split"]), ~self.located, self.owners))
        return order[self.starts]

    def spammers(self) -> np.ndarray:
        spam = (self.counts < FEWEST_POSTS) | (self.counts > MOST_POSTS)
        for name, (least, most) in SPAM_COUNTS.items():
            # A count that no post gives is NaN, which is not held against the user.
            counts = np.fmax.reduceat(as_numbers(filters.needed_field(self.table, name, "spam_filter")), self.starts)
            spam |= (counts < least) | (counts > most)
        return spam

    def home_cities(self, cities: pa.Table, settings: CorpusSettings) -> np.ndarray:
        """Each user's row in `cities` by WNUT 2016's rule, or -1. If two qualify, more posts win, then nearer."""
        from scipy.spatial import KDTree

        from geovw.geo.sphere import chord, to_vectors

        owners = self.owners[self.located]
        chords, near = KDTree(to_vectors(degrees_of(cities))).query(
            to_vectors(degrees_of(self.table)[self.located]),
            CITIES_PER_POINT,
            distance_upper_bound=chord(settings.city_radius_km),
        )
        within = np.isfinite(chords)
        pairs, pair_of, votes = np.unique(
            (owners[:, None] * len(cities) + near)[within], return_inverse=True, return_counts=True
        )
        voters, candidates = np.divmod(pairs, len(cities))
        order = np.lexsort((np.bincount(pair_of, chords[within]), -votes, voters))
        best = order[occurrence(voters[order]) == 0]
        n_points = np.bincount(owners, minlength=len(self.starts))[voters[best]]
        best = best[(n_points >= settings.city_min_posts) & (2 * votes[best] >= n_points)]
        homes = np.full(len(self.starts), -1)
        homes[voters[best]] = candidates[best]
        return homes


def prepare_users(
    posts: Iterable[pa.Table], settings: CorpusSettings, scratch: Path, tally: Tally, *, by_city: bool
) -> Iterator[pa.Table]:
    """The documents of `settings.level`, from the users who pass the spam filter and, if `by_city`, have a city."""
    from geovw.geo.cities import GEONAMES, load_cities

    cities = load_cities(settings.cities or GEONAMES) if by_city else None
    for partition in partitions(posts, scratch):
        if settings.level == "user":
            partition = filters.drop(partition, as_mask(partition["user"].is_null()), "a post without a user", tally)
        # A stream delivers some tweets twice.
        repeated = occurrence(combine(_post_keys(partition), _user_keys(partition))) > 0
        partition = filters.drop(
            partition, repeated & as_mask(partition["id"].is_valid()), "a post that was read before", tally
        )
        if len(partition):
            yield _documents(Posts(partition), cities, settings, tally)


def _documents(posts: Posts, cities: pa.Table | None, settings: CorpusSettings, tally: Tally) -> pa.Table:
    unwanted = {"a user without a geotagged post": ~posts.located[posts.first(posts.located)]}
    if settings.spam_filter:
        unwanted["a user whom the spam filter removes"] = posts.spammers()
    if cities is not None:
        homes = posts.home_cities(cities, settings)
        unwanted["a user with too few points in any one city"] = homes < 0
    names = posts.table["user"].take(posts.starts)
    kept = count_first_reasons(tally, unwanted, lambda user: f"user {names[user].as_py()}", fault=False)
    if settings.level == "document":
        return posts.table.filter(kept[posts.owners])
    if settings.level == "tweet":
        return posts.table.take(posts.one_each()[kept])
    documents = posts.joined().filter(kept)
    if cities is not None:
        home = cities.take(homes[kept])
        for name, column in (("lat", home["lat"]), ("lon", home["lon"]), (CITY, home["label"])):
            documents = parts.replace(documents, name, column)
    return documents
