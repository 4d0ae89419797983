"""WNUT 2016's label files, which give the tweets or users of other files a point, a city and a split."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import filters, parts, values
from geovw.corpus.checks import check_tally, count_aside, drop_unusable
from geovw.corpus.columns import CITY, LINE, find_column
from geovw.corpus.documents import Tally
from geovw.corpus.formats import FORMATS
from geovw.corpus.formats.source import Source
from geovw.corpus.hashing import hash_strings
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError, did_you_mean

# The keys of id, city, latitude and longitude: in the training and dev files, then in the test oracles.
LAYOUTS = {
    "user": [
        ("user_id", "user_city", "user_latitude", "user_longitude"),
        ("hashed_user_id", "city", "lat", "lon"),
    ],
    "id": [
        ("tweet_id", "tweet_city", "tweet_latitude", "tweet_longitude"),
        ("hashed_tweet_id", "city", "lat", "lon"),
    ],
}
_SPLIT_WORDS = values.SPLIT_NAMES | {"oracle": "test", "gold": "test"}


class Labels:
    """All the label files, in memory. At user level the users' labels are used if every file has them."""

    def __init__(self, settings: CorpusSettings, tally: Tally) -> None:
        self._tally, self._name = tally, ", ".join(settings.labels)
        renamed = _renamed_keys(settings)
        paths = [Path(name) for name in settings.labels]
        firsts = {path: next(_source(path).batches(), pa.table({LINE: []})) for path in paths}
        self.of_users = settings.level == "user" and all(_layout(first, "user", renamed) for first in firsts.values())
        self._column = "user" if self.of_users else "id"
        tables = []
        for path in paths:
            keys = _layout(firsts[path], self._column, renamed)
            if keys is None:
                raise GeovwError(
                    f"{path}: not a file of tweet labels, whose keys are {', '.join(LAYOUTS['id'][0])}. Users' labels "
                    "need --set level=user, and other names for keys --set label_keys=tweet_city=NAME,..."
                )
            source = _source(path)
            tables += [_read(raw, keys, source) for raw in source.batches()]
            check_tally(source.tally, settings, str(path))
            for reason, entry in source.tally.set_aside.items():
                tally.set_aside[f"in {path.name}, {reason}"] = entry
        table = pa.concat_tables(tables)
        self._hashes, firsts_of_hash = np.unique(table["hash"].to_numpy(), return_index=True)
        self._table = table.take(firsts_of_hash).combine_chunks()

    def join(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """The labelled posts, with their label's point, city and split in place of their own."""
        used = np.zeros(len(self._hashes), bool)
        for batch in batches:
            wanted = hash_strings(batch[self._column])
            rows = np.minimum(np.searchsorted(self._hashes, wanted), len(self._hashes) - 1)
            found = self._hashes[rows] == wanted
            used[rows[found]] = True
            labels = self._table.take(rows[found])
            batch = filters.drop(batch, ~found, "a post without a label", self._tally)
            for name in ("lat", "lon", CITY):
                batch = parts.replace(batch, name, labels[name])
            yield parts.replace(batch, "split", pc.coalesce(labels["split"], batch["split"]))
        if not used.any():
            raise GeovwError(
                f"{self._name}: no label matches the `{self._column}` of any document; the first is for "
                f"{self._table['id'][0].as_py()!r}."
            )
        ids = self._table["id"]
        count_aside(self._tally, "a label without a post", ~used, lambda row: f"id {ids[row].as_py()}", fault=False)


def split_of(path: Path) -> str | None:
    """The split that a word in the file's name gives, or else its folder's whole name.

    >>> [split_of(Path(name)) for name in ("training.json.gz", "valid/label.tweet.json", "oracle.user.json", "a.json")]
    ['train', 'dev', 'test', None]
    """
    return values.split_in_name(path, _SPLIT_WORDS) or _SPLIT_WORDS.get(path.parent.name.lower())


def _source(path: Path) -> Source:
    """The task's files are UTF-8, whatever the documents are."""
    return Source(path, FORMATS["jsonl"], CorpusSettings(), Tally())


def _renamed_keys(settings: CorpusSettings) -> dict[str, str]:
    known = {key for layouts in LAYOUTS.values() for keys in layouts for key in keys}
    renamed = {}
    for pair in settings.label_keys:
        usual, _, actual = pair.partition("=")
        if usual not in known or not actual:
            raise GeovwError(f"`label_keys`: {pair!r} is not like user_city=NAME. {did_you_mean(usual, known)}")
        renamed[usual] = actual
    return renamed


def _layout(raw: pa.Table, column: str, renamed: dict[str, str]) -> list[str] | None:
    for usual in LAYOUTS[column]:
        keys = [find_column(renamed.get(key, key), raw.drop_columns(LINE).column_names) for key in usual]
        if all(keys):
            return list(filter(None, keys))
    return None


def _read(raw: pa.Table, keys: list[str], source: Source) -> pa.Table:
    ids, cities, lat, lon = (raw[key] if key in raw.column_names else pa.nulls(len(raw), pa.string()) for key in keys)
    ids = values.blank_to_null(values.as_strings(ids))
    table = pa.table(
        {
            "id": ids,
            "hash": hash_strings(ids),
            CITY: values.blank_to_null(values.as_strings(cities)),
            "lat": values.as_degrees(lat, "NS"),
            "lon": values.as_degrees(lon, "EW"),
            "split": pa.repeat(pa.scalar(split_of(source.path), pa.string()), len(raw)),
            LINE: raw[LINE],
        }
    )
    tally = source.tally
    incomplete = pc.or_(table["id"].is_null(), table[CITY].is_null()).to_numpy()
    count_aside(tally, "no id or no city", incomplete, lambda row: source.at(raw[LINE][row].as_py()), fault=True)
    table = drop_unusable(table.filter(~incomplete), source.at, tally, keep_pointless=False)
    tally.read += len(table)
    return table.drop_columns(LINE)
