"""Piles on a default point: rows that a geocoder could not place, and put on the middle of a country or the like.

A pile is told from a real place by its texts. The text most like one from a real place is usually from there too,
whereas those of a pile resemble texts from anywhere.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from geovw.corpus import sketches
from geovw.corpus.hashing import hash_strings, occurrence
from geovw.corpus.rows import IDENTITY, Rows
from geovw.geo import sphere, towns
from geovw.geo.sphere import degrees_of

# Points that agree to this many decimals, about ten metres, are one.
POINT_DECIMALS = 4
# Fewer documents cannot be judged, and a smaller share draws few answers. Towns often hold more, with good reason.
FEWEST_DOCUMENTS = 20
LEAST_SHARE, LARGE_SHARE = 0.01, 0.05
# In a corpus of town centres every point holds many documents, and a pile must stand out from those.
TIMES_THE_MEDIAN_POINT = 5
TOWN_KM, TOWN_POPULATION = 15.0, 5000
# The documents that are compared: from the point, and from elsewhere.
N_JUDGED, N_OTHERS = 300, 3000
# Two documents are neighbours if they are as close as this share of all pairs, which suits a city as well as the world.
NEIGHBOURLY_SHARE = 0.05
# Where a corpus's texts say less about place than this, as chat does, a place cannot be expected to show in them.
LEAST_TELLING_COHERENCE = 0.15
# A pile's coherence, as a share of the corpus's. A real place has about 1, and a pile of one country's texts 0.5.
MOST_COHERENCE_IN_TOWN, MOST_COHERENCE_OUT_OF_TOWN = 0.5, 0.7
STANDARD_ERRORS = 2


class _Coherence(NamedTuple):
    """How often the text most like a document's is a neighbour's: 0 at the rate of chance, and 1 if always."""

    value: float
    margin: float


def find_piles(rows: Rows, evidence: np.ndarray) -> list[np.ndarray]:
    """The point of each pile, as judged by the rows in the mask `evidence`."""
    points = rows.cells(POINT_DECIMALS)
    judged = np.flatnonzero(evidence)
    fewest = max(FEWEST_DOCUMENTS, LEAST_SHARE * len(judged))
    if np.unique(points[judged], return_counts=True)[1].max(initial=0) < fewest:
        return []
    judged = judged[np.argsort(rows[IDENTITY][judged])]
    if rows.has_users:
        # One person's posts resemble each other wherever they are.
        users = rows.table["user"].take(judged)
        judged = judged[(occurrence(hash_strings(users)) == 0) | users.is_null().to_numpy()]
    distinct, firsts, counts = np.unique(points[judged], return_index=True, return_counts=True)
    fewest = max(FEWEST_DOCUMENTS, LEAST_SHARE * len(judged), TIMES_THE_MEDIAN_POINT * np.median(counts))
    found = []
    for candidate in np.flatnonzero((counts >= fewest) & (len(judged) - counts >= FEWEST_DOCUMENTS)):
        is_own, point = points[judged] == distinct[candidate], rows.degrees[judged[firsts[candidate]]]
        if _is_pile(rows, judged[is_own], judged[~is_own], point):
            found.append(point.round(POINT_DECIMALS))
    return found


def on_point(rows: Rows, point: np.ndarray) -> np.ndarray:
    return (rows.degrees.round(POINT_DECIMALS) == point).all(axis=1)


def _is_pile(rows: Rows, own: np.ndarray, others: np.ndarray, point: np.ndarray) -> bool:
    is_large, in_town = len(own) >= LARGE_SHARE * (len(own) + len(others)), _is_in_town(point)
    if in_town and not is_large:
        return False
    here, elsewhere = _coherences(rows, own[:N_JUDGED], others[:N_OTHERS])
    if is_large and not in_town and here.value <= here.margin:
        return True
    most = elsewhere.value * (MOST_COHERENCE_IN_TOWN if in_town else MOST_COHERENCE_OUT_OF_TOWN)
    return elsewhere.value >= LEAST_TELLING_COHERENCE and here.value + here.margin < most


def _is_in_town(point: np.ndarray) -> bool:
    table = towns.load_towns()
    degrees = degrees_of(table)[table["population"].to_numpy() >= TOWN_POPULATION]
    return bool(
        (sphere.to_vectors(degrees) @ sphere.to_vectors(point)).max() >= np.cos(TOWN_KM / sphere.EARTH_RADIUS_KM)
    )


def _coherences(rows: Rows, own: np.ndarray, others: np.ndarray) -> tuple[_Coherence, _Coherence]:
    """That of the rows on the point, and that of the others."""
    pool = np.sort(np.concatenate([own, others]))
    asked = np.searchsorted(pool, np.concatenate([own, others[:N_JUDGED]]))
    is_own = np.arange(len(asked)) < len(own)
    likeness = _cosines(pa.concat_arrays([sketches.plain(texts).letters for texts in rows.read("text", pool)]), asked)
    likeness[np.arange(len(asked)), asked] = 0
    vectors = sphere.to_vectors(rows.degrees[pool])
    # Rounding keeps documents on one point from being told apart by the last bit.
    closeness = (vectors[asked] @ vectors.T).round(12)
    among_others = closeness[~is_own][:, np.searchsorted(pool, others)]
    # Pairs on one point are left out, or a second pile would shrink the neighbourhood to nothing.
    apart = among_others[among_others < 1]
    is_neighbour = closeness >= (np.quantile(apart, 1 - NEIGHBOURLY_SHARE, method="higher") if len(apart) else 1)
    hit = is_neighbour[np.arange(len(asked)), likeness.argmax(axis=1)] & likeness.any(axis=1)

    def coherence(chosen: np.ndarray) -> _Coherence:
        rate, chance = hit[chosen].mean(), min(is_neighbour[chosen].mean(), 1 - NEIGHBOURLY_SHARE)
        error = np.sqrt(max(rate * (1 - rate), chance * (1 - chance)) / chosen.sum())
        return _Coherence((rate - chance) / (1 - chance), STANDARD_ERRORS * error / (1 - chance))

    return coherence(is_own), coherence(~is_own)


def _cosines(letters: pa.Array, asked: np.ndarray) -> np.ndarray:
    """`(asked, texts)`: cosines between the texts' sets of shingles, weighted by inverse document frequency."""
    from scipy.sparse import csr_array

    owners, hashes = sketches.shingles(letters)
    distinct, features = np.unique(hashes, return_inverse=True)
    matrix = csr_array((np.ones(len(owners)), (owners, features)), shape=(len(letters), len(distinct)))
    matrix.data = np.log(len(letters) / np.bincount(matrix.indices))[matrix.indices]
    norms = np.sqrt(matrix.power(2).sum(axis=1))
    return (matrix[asked] @ matrix.T).toarray() / np.where(norms > 0, norms, 1)
