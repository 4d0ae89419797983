"""Submissions to the WNUT 2016 geolocation shared task: writing them, and scoring them as its own script does."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.documents import Tally
from geovw.corpus.labels import LAYOUTS
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.steps import read_users
from geovw.corpus.streams import text_lines
from geovw.errors import GeovwError
from geovw.geo import sphere
from geovw.geo.cities import nearest_city
from geovw.geo.sphere import degrees_of
from geovw.runtime.publishing import output_stream

Level = Literal["tweet", "user"]
ID_KEYS: dict[Level, str] = {"tweet": "hashed_tweet_id", "user": "hashed_user_id"}
_LAYOUTS = {"tweet": LAYOUTS["id"], "user": LAYOUTS["user"]}
# The official script's radius, and what it adds to each count that it divides by.
OFFICIAL_RADIUS_KM = 6372.8
OFFICIAL_EPSILON = 1e-6
# The script takes a coordinate of exactly 0 for a missing one. This is a tenth of a metre away.
NEARLY_ZERO_DEGREES = 1e-6
# The task's Tables 3 and 4 part the test set at the start of this year.
LATE_YEAR = 2016


class Answer(NamedTuple):
    city: str
    lat: float
    lon: float


class Score(NamedTuple):
    """The official figures, rounded as the script rounds them."""

    level: Level
    n: int
    accuracy: float
    median_km: float
    mean_km: float

    def official_line(self, submission: Path) -> str:
        return "& ".join(map(str, (submission, self.level.upper(), self.accuracy, self.median_km, self.mean_km)))


def read_items(path: Path, settings: CorpusSettings, level: Level, *, fields: Sequence[str] = ()) -> Iterator[pa.Table]:
    """What is to be placed in a file of tweets: each tweet, or each user with their tweets joined."""
    if level == "user":
        return read_users(path, settings, fields=fields)
    return read_documents(path, settings, Tally(), labelled=False, fields=fields)


def write_submission(answers: Iterable[pa.Table], out: Path, level: Level, cities: pa.Table) -> int:
    """Write batches of `id`, `lat`, `lon` and perhaps `city` as a submission, and return how many there were.

    The task allows no abstaining, so an answer without a point gets the largest of `cities`. One without a city
    gets the nearest.
    """
    seen: set[str] = set()
    largest = degrees_of(cities)[cities["population"].to_numpy().argmax()]
    with output_stream(out) as stream:
        for batch in answers:
            degrees = degrees_of(batch)
            degrees[np.isnan(degrees).any(axis=1)] = largest
            labels = nearest_city(degrees, cities)
            if "city" in batch.column_names:
                labels = pc.coalesce(batch["city"].cast(pa.string()), labels)
            degrees[degrees == 0] = NEARLY_ZERO_DEGREES
            ids, city_labels = batch["id"].to_pylist(), labels.to_pylist()
            for item, city, (lat, lon) in zip(ids, city_labels, degrees.tolist(), strict=True):
                if not item:
                    raise GeovwError(f"{out}: cannot be written, as {level} {len(seen) + 1:,} has no id.")
                if item in seen:
                    raise GeovwError(
                        f"{out}: cannot be written, as the id {item!r} occurs twice. "
                        "A file with several tweets of each user needs --level user."
                    )
                seen.add(item)
                stream.write(orjson.dumps({ID_KEYS[level]: item, "city": city, "lat": lat, "lon": lon}) + b"\n")
    return len(seen)


def score(submission: Path, gold: Path) -> Score:
    """Score anyone's submission, against a test oracle or dev labels. What the official script refuses is refused."""
    level, pairs = _read_both(submission, gold)
    return _score(level, list(pairs.values()))


def score_by_period(submission: Path, gold: Path, tweets: Path) -> dict[str, Score]:
    """Scores before 2016 and from then on, by the dates in the test tweets. A user's date is their first tweet's."""
    level, pairs = _read_both(submission, gold)
    years: dict[str, int] = {}
    for batch in read_items(tweets, CorpusSettings(), level):
        dated = batch.filter(batch["date"].is_valid())
        years.update(zip(dated["id"].to_pylist(), pc.year(dated["date"]).to_pylist(), strict=True))
    if undated := pairs.keys() - years.keys():
        raise GeovwError(f"{tweets}: there is no dated tweet for {min(undated)!r}, which is in {gold}.")
    early = [pair for item, pair in pairs.items() if years[item] < LATE_YEAR]
    late = [pair for item, pair in pairs.items() if years[item] >= LATE_YEAR]
    periods = {f"before {LATE_YEAR}": early, f"from {LATE_YEAR}": late}
    return {period: _score(level, its_pairs) for period, its_pairs in periods.items() if its_pairs}


def _score(level: Level, pairs: Sequence[tuple[Answer, Answer]]) -> Score:
    given, truth = (np.array([(answer.lat, answer.lon) for answer in side]) for side in zip(*pairs, strict=True))
    errors_km = sorted((sphere.distance_km(given, truth) * OFFICIAL_RADIUS_KM / sphere.EARTH_RADIUS_KM).tolist())
    n = len(pairs)
    accuracy = sum(ours.city == theirs.city for ours, theirs in pairs) / (n + OFFICIAL_EPSILON)
    median_km, mean_km = errors_km[n // 2], sum(errors_km) / (n + OFFICIAL_EPSILON)
    return Score(level, n, round(accuracy, 3), round(median_km, 1), round(mean_km, 1))


def _read_both(submission: Path, gold: Path) -> tuple[Level, dict[str, tuple[Answer, Answer]]]:
    """The level, and for each id the answer given and the true one."""
    # Training labels have both levels' keys, so the submission says which is meant.
    level, _ = _layout(submission, list(ID_KEYS))
    truth = _read_answers(gold, level, allow_zero=True)
    # The official script cannot read a gold file with a point at 0, so there is no refusal of its to foretell.
    given = _read_answers(submission, level, allow_zero=not all(map(all, truth.values())))
    for ids, problem in ((truth.keys() - given.keys(), "lacks"), (given.keys() - truth.keys(), "goes beyond")):
        if ids:
            raise GeovwError(
                f"{submission}: it {problem} the ids of {gold} in {len(ids):,} cases, such as {min(ids)!r}. "
                "A submission answers for each of them and no other."
            )
    return level, {item: (given[item], answer) for item, answer in truth.items()}


def _objects(path: Path) -> Iterator[tuple[str, dict]]:
    for number, line in text_lines(path, "utf-8"):
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            record = None
        if not isinstance(record, dict):
            raise GeovwError(f"{path}, line {number}: not a JSON object.")
        yield f"{path}, line {number}", record


def _layout(path: Path, levels: Sequence[Level]) -> tuple[Level, tuple[str, ...]]:
    """The level of a file, and its keys of id, city, latitude and longitude."""
    where, first = next(_objects(path), (str(path), {}))
    layouts = [(level, keys) for level in levels for keys in _LAYOUTS[level]]
    for level, keys in layouts:
        if keys[0] in first:
            return level, keys
    raise GeovwError(f"{where}: the lines need the keys {'; or '.join(', '.join(keys) for _, keys in layouts)}.")


def _read_answers(path: Path, level: Level, *, allow_zero: bool) -> dict[str, Answer]:
    """A submission, a test oracle, or the task's training or dev labels, whose numbers are written as strings."""
    _, keys = _layout(path, [level])
    id_key, city_key, lat_key, lon_key = keys
    answers: dict[str, Answer] = {}
    for where, record in _objects(path):
        for key in keys:
            if not record.get(key) and not (allow_zero and record.get(key) == 0):
                raise GeovwError(f"{where}: `{key}` is missing, empty or exactly 0, which the official script refuses.")
        for key, limit in ((lat_key, 90), (lon_key, 180)):
            if id_key != ID_KEYS[level]:
                with suppress(TypeError, ValueError):
                    record[key] = float(record[key])
            if not isinstance(record[key], int | float) or not abs(record[key]) <= limit:
                raise GeovwError(f"{where}: `{key}` is {record[key]!r}, not a number between -{limit} and {limit}.")
        if (item := str(record[id_key])) in answers:
            raise GeovwError(f"{where}: the id {item!r} occurs twice.")
        answers[item] = Answer(record[city_key], record[lat_key], record[lon_key])
    return answers
