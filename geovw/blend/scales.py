"""The distances at which evidence is weighed. For the whole world they are 1.5, 8, 47, 270 and 1,500 km."""

import numpy as np

N_SCALES = 5
ON, AT, NEAR, AROUND, WIDE = range(N_SCALES)
MIDDLE_SCALES = slice(AT, WIDE)
_FINEST_KM, _WIDEST_KM, _LEAST_WIDEST_KM, _LEAST_RATIO = 1.5, 1500, 2, 200


def scales_for(spread_km: float = _WIDEST_KM) -> np.ndarray:
    """From a town's size to a corpus's spread, and finer for a corpus that is less than a continent wide."""
    widest = float(np.clip(spread_km, _LEAST_WIDEST_KM, _WIDEST_KM))
    return np.geomspace(min(_FINEST_KM, widest / _LEAST_RATIO), widest, N_SCALES)
