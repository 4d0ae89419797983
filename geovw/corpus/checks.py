"""Which rows are unusable, and when there are too many of them to go on."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from geovw.corpus.columns import LINE
from geovw.corpus.documents import EXAMPLES_PER_REASON, Tally
from geovw.corpus.parts import replace
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.values import Column, as_splits
from geovw.errors import GeovwError
from geovw.geo.sphere import degrees_of

NOT_GEOTAGGED = "not geotagged"
LOOKS_SWAPPED = "latitude out of range, but valid as a longitude"
# A quarter of the world's documents lie beyond 90 degrees east or west. Typing errors are far rarer than this.
SWAPPED_SHARE = 0.05
SWAPPED_ROWS = 3
LAND_SAMPLE_POINTS = 500
LAND_MIN_POINTS = 20
NEAR_TOWN_KM = 25.0
# Shares of points near a town. The gap between them spares corpora of ships or wilderness, far from towns either way.
SETTLED_SHARE, UNSETTLED_SHARE = 0.9, 0.4


def as_mask(column: Column) -> np.ndarray:
    return np.asarray(column.fill_null(False).to_numpy(zero_copy_only=False))


def count_aside(tally: Tally, reason: str, mask: np.ndarray, where: Callable[[int], str], *, fault: bool) -> None:
    """Count the rows of `mask` under one reason, asking `where` for the place of the first few."""
    rows = np.flatnonzero(mask)
    if len(rows):
        tally.extend(reason, [where(row) for row in rows[:EXAMPLES_PER_REASON].tolist()], len(rows), fault=fault)


def count_first_reasons(
    tally: Tally, reasons: dict[str, np.ndarray], where: Callable[[int], str], *, fault: bool
) -> np.ndarray:
    """Count each row under the first reason whose mask holds it, and return the mask of the rows that none does."""
    kept = np.ones_like(next(iter(reasons.values())))
    for reason, mask in reasons.items():
        count_aside(tally, reason, mask & kept, where, fault=fault)
        kept &= ~mask
    return kept


def with_reasons(message: str, tally: Tally) -> GeovwError:
    return GeovwError("\n  ".join([message, *tally.lines()]))


def usable_points(table: pa.Table) -> np.ndarray:
    lat, lon = np.abs(degrees_of(table)).T
    return (lat <= 90) & (lon <= 180) & (lat + lon > 0)


def drop_unusable(batch: pa.Table, where: Callable[[int], str], tally: Tally, *, keep_pointless: bool) -> pa.Table:
    """Set aside the rows whose point or split is no use, each under the first reason that applies."""
    lat, lon = np.abs(degrees_of(batch)).T
    pointless = np.isnan(lat) | np.isnan(lon)
    placeholder = lat + lon == 0
    faults = {
        "coordinates that are not numbers": np.isinf(lat) | np.isinf(lon),
        "half-missing coordinates": (np.isnan(lat) != np.isnan(lon)) & (not keep_pointless),
        LOOKS_SWAPPED: (lat > 90) & (lat <= 180) & (lon <= 90),
        "coordinates out of range": (lat > 90) | (lon > 180),
        "a split that is not train, dev or test": as_mask(batch["split"].is_valid())
        & as_mask(as_splits(batch["split"]).is_null()),
    }

    def line(row: int) -> str:
        return where(batch[LINE][row].as_py())

    kept = count_first_reasons(tally, faults, line, fault=True)
    if keep_pointless:
        for name in ("lat", "lon"):
            batch = replace(batch, name, pa.array(batch[name].to_numpy(), mask=pointless | placeholder))
    else:
        # Such rows are no fault: to place them is often why a model is trained.
        unplaced = {"missing coordinates": pointless, "coordinates of exactly 0, 0, which stand for none": placeholder}
        kept &= count_first_reasons(tally, {why: mask & kept for why, mask in unplaced.items()}, line, fault=False)
    return batch if kept.all() else batch.filter(kept)


def check_not_swapped(tally: Tally, name: str) -> None:
    entry = tally.set_aside.get(LOOKS_SWAPPED)
    if entry and entry.count >= SWAPPED_ROWS and entry.count > SWAPPED_SHARE * (tally.read + entry.count):
        raise GeovwError(
            f"{name}: latitude and longitude seem to be swapped: {entry.count:,} latitudes are beyond 90 degrees "
            f"(first at {entry.examples[0]}). Exchange the columns, or name them with `lat_column` and `lon_column`."
        )


def shares_near_towns(degrees: np.ndarray) -> tuple[float, float]:
    """The share of the points that are near a town: as they are given, and with their coordinates exchanged."""
    from geovw.geo import sphere, towns

    sample = _land_sample(degrees)
    places = degrees_of(towns.load_towns())
    both = np.concatenate([sample, sample[:, ::-1]])
    near = sphere.distance_km(both, places[sphere.nearest(both, places)]) <= NEAR_TOWN_KM
    as_given, exchanged = near.reshape(2, -1).mean(axis=1)
    return as_given, exchanged


def _land_sample(degrees: np.ndarray) -> np.ndarray:
    return np.unique(degrees[:: max(1, len(degrees) // LAND_SAMPLE_POINTS)], axis=0)


def check_on_land(degrees: np.ndarray, name: str) -> None:
    """Stop if the points lie far from any town, but beside towns when their coordinates are exchanged.

    A swap within 90 degrees of Greenwich, as for Europe, Africa or New York, leaves every coordinate in range.
    """
    sample = _land_sample(degrees)
    if len(sample) < LAND_MIN_POINTS or np.abs(sample).max() > 90:
        return
    as_given, exchanged = shares_near_towns(degrees)
    if exchanged >= SETTLED_SHARE and as_given <= UNSETTLED_SHARE:
        raise GeovwError(
            f"{name}: latitude and longitude seem to be swapped: {as_given:.0%} of the points are near a town, but "
            f"{exchanged:.0%} would be the other way round. Exchange the columns, or name them with `lat_column` and "
            "`lon_column`, which also ends this check."
        )


def check_tally(tally: Tally, settings: CorpusSettings, name: str) -> None:
    """Stop on swapped coordinates, no usable row, or more faulty rows than `max_bad_share` allows."""
    check_not_swapped(tally, name)
    if not tally.read:
        raise with_reasons(f"{name}: there is no usable row.", tally)
    n_faulty = sum(entry.count for entry in tally.set_aside.values() if entry.fault)
    n_rows = tally.read + n_faulty
    if n_faulty > max(1, settings.max_bad_share * n_rows):
        remedy = "Mend them, or go on without them with --set max_bad_share=1."
        raise with_reasons(f"{name}: {n_faulty:,} of {n_rows:,} rows are unusable. {remedy}", tally)
