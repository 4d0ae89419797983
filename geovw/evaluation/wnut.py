"""Submissions to the WNUT 2016 geolocation shared task: writing them, and scoring them as its own script does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.checks import degrees_of
from geovw.corpus.documents import Tally
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.steps import read_users
from geovw.corpus.streams import text_lines
from geovw.errors import GeovwError
from geovw.geo import sphere
from geovw.geo.cities import nearest_city
from geovw.runtime.files import atomic_write

Level = Literal["tweet", "user"]
ID_KEYS: dict[Level, str] = {"tweet": "hashed_tweet_id", "user": "hashed_user_id"}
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


@dataclass(frozen=True)
class Score:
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
    with atomic_write(out) as draft, draft.open("wb") as stream:
        for batch in answers:
            degrees = degrees_of(batch)
            degrees[np.isnan(degrees).any(axis=1)] = largest
            labels = nearest_city(degrees, cities)
            if "city" in batch.column_names:
                labels = pc.coalesce(batch["city"].cast(pa.string()), labels)
            degrees[degrees == 0] = NEARLY_ZERO_DEGREES
            for item, city, (lat, lon) in zip(
                batch["id"].to_pylist(), labels.to_pylist(), degrees.tolist(), strict=True
            ):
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
    """Score anyone's submission, at the level of the gold file. What the official script refuses is refused."""
    level, given, truth = _read_both(submission, gold)
    return _score(level, [(given[item], truth[item]) for item in truth])


def score_by_period(submission: Path, gold: Path, tweets: Path) -> dict[str, Score]:
    """Scores before 2016 and from then on, by the dates in the test tweets. A user's date is their first tweet's."""
    level, given, truth = _read_both(submission, gold)
    years: dict[str, int | None] = {}
    for batch in read_items(tweets, CorpusSettings(), level):
        years.update(zip(batch["id"].to_pylist(), pc.year(batch["date"]).to_pylist(), strict=True))
    periods: dict[str, list[tuple[Answer, Answer]]] = {f"before {LATE_YEAR}": [], f"from {LATE_YEAR}": []}
    early, late = periods.values()
    for item, answer in truth.items():
        if (year := years.get(item)) is None:
            raise GeovwError(f"{tweets}: there is no dated tweet for {item!r}, which is in {gold}.")
        (early if year < LATE_YEAR else late).append((given[item], answer))
    return {period: _score(level, pairs) for period, pairs in periods.items() if pairs}


def _score(level: Level, pairs: Sequence[tuple[Answer, Answer]]) -> Score:
    given, truth = (np.array([(answer.lat, answer.lon) for answer in side]) for side in zip(*pairs, strict=True))
    errors_km = sorted((sphere.distance_km(given, truth) * OFFICIAL_RADIUS_KM / sphere.EARTH_RADIUS_KM).tolist())
    n = len(pairs)
    n_right = sum(ours.city == theirs.city for ours, theirs in pairs)
    return Score(
        level,
        n,
        accuracy=round(n_right / (n + OFFICIAL_EPSILON), 3),
        median_km=round(errors_km[n // 2], 1),
        mean_km=round(sum(errors_km) / (n + OFFICIAL_EPSILON), 1),
    )


def _read_both(submission: Path, gold: Path) -> tuple[Level, dict[str, Answer], dict[str, Answer]]:
    where, first = next(_objects(gold), (str(gold), {}))
    level = next((level for level, key in ID_KEYS.items() if key in first), None)
    if level is None:
        raise GeovwError(f"{where}: a gold file's lines have {' or '.join(ID_KEYS.values())}, city, lat and lon.")
    truth = _read_answers(gold, ID_KEYS[level], allow_zero=True)
    # The official script cannot read a gold file with a point at 0, so there is no refusal of its to foretell.
    given = _read_answers(submission, ID_KEYS[level], allow_zero=not all(map(all, truth.values())))
    for ids, problem in ((truth.keys() - given.keys(), "lacks"), (given.keys() - truth.keys(), "goes beyond")):
        if ids:
            raise GeovwError(
                f"{submission}: it {problem} the ids of {gold} in {len(ids):,} cases, such as {min(ids)!r}. "
                "A submission answers for each of them and no other."
            )
    return level, given, truth


def _objects(path: Path) -> Iterator[tuple[str, dict]]:
    for number, line in text_lines(path, "utf-8"):
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            record = None
        if not isinstance(record, dict):
            raise GeovwError(f"{path}, line {number}: not a JSON object.")
        yield f"{path}, line {number}", record


def _read_answers(path: Path, id_key: str, *, allow_zero: bool) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    for where, record in _objects(path):
        for key in (id_key, *Answer._fields):
            if not record.get(key) and not (allow_zero and record.get(key) == 0):
                raise GeovwError(f"{where}: `{key}` is missing, empty or exactly 0, which the official script refuses.")
        for key, limit in (("lat", 90), ("lon", 180)):
            if not isinstance(record[key], int | float) or abs(record[key]) > limit:
                raise GeovwError(f"{where}: `{key}` is {record[key]!r}, not a number between -{limit} and {limit}.")
        if (item := str(record[id_key])) in answers:
            raise GeovwError(f"{where}: the id {item!r} occurs twice.")
        answers[item] = Answer(record["city"], record["lat"], record["lon"])
    return answers
