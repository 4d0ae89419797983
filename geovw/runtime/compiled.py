"""Compiling loops with numba, and the few small loops that many kernels share."""

from collections import namedtuple
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numba
import numpy as np
from numba.core import caching
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from geovw.runtime.files import cache_folder, file_lock
from geovw.runtime.sources import kernel_digest

# Sums may be reordered, which lets loops use vector instructions. Infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}

Record: TypeAlias = Any
"""One element of a structured array, whose fields a kernel reads as attributes."""


class _ByContent(caching.InTreeCacheLocator):
    """Numba notices edits to a function's own file alone. This folder's name also covers what that file imports."""

    _digest: str

    def get_cache_path(self) -> str:
        return str(cache_folder() / "compiled" / self._digest)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_ByContent":
        locator = cls(function, file)
        locator._digest = kernel_digest(function.__module__)
        return locator


class _LockedCache(caching.FunctionCache):
    """Numba's index has no lock, so two jobs that compile at once could give two signatures the same file."""

    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = [_ByContent]  # noqa: RUF012

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load everything that compiling needs, which takes half a second. A compilation still does.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        Path(self.cache_path).mkdir(parents=True, exist_ok=True)
        with file_lock(Path(self.cache_path, "lock")):
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile `function` on first use, keep the machine code on disk, and run it without the GIL."""
    dispatcher: Any = numba.njit(function, nogil=True, error_model="numpy", fastmath=_FAST_MATH, **options)
    dispatcher._cache = _LockedCache(function)
    return dispatcher


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that neither makes nor returns an array, and so can skip the counting of references.

    In an inner loop that counting costs more than the work.
    """
    return kernel(function, _nrt=False)


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `subroutine`, but quicker to compile: it needs no way in from Python and no cache of its own."""
    return register_jitable(_nrt=False, no_cfunc_wrapper=True, error_model="numpy", fastmath=_FAST_MATH)(function)


def numbered(columns: Iterable[str]) -> Any:
    """Each column's number by its name, in a form that kernels can read too.

    >>> numbered({"log_p": 0.7, "log_width": 0.0}).log_width
    1
    """
    names = list(columns)
    return namedtuple("Columns", names)(*range(len(names)))


@kernel
def mix(value: np.uint64) -> np.uint64:
    """SplitMix64's finaliser: every bit of the result depends on every bit of `value`."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def chain(state: np.uint64, item: np.uint64) -> np.uint64:
    """The hash of a sequence, from the hash of all but its last item (0 at first)."""
    return mix(state * np.uint64(0x9E3779B97F4A7C15) + item + np.uint64(1))


@kernel
def table_size(n_items: int) -> int:
    """A power of two that leaves a hash table of `n_items` at most half full."""
    size = 16
    while size < 2 * n_items:
        size *= 2
    return size


@subroutine
def best(values: np.ndarray, n: int, k: int, out: np.ndarray) -> int:
    """Put the indices of the `k` largest of `values[:n]` in `out`, largest first, and return how many there are.

    Among equals the earlier wins.
    """
    size = 0
    for index in range(n):
        value = values[index]
        if size < k:
            size += 1
        elif value <= values[out[size - 1]]:
            continue
        place = size - 1
        while place > 0 and values[out[place - 1]] < value:
            out[place] = out[place - 1]
            place -= 1
        out[place] = index
    return size


@subroutine
def squared_km(xyz_km: np.ndarray, a: int, b: int) -> np.float32:
    """The squared chord between two rows of `xyz_km`. It is within 1% of the arc up to 3,000 km."""
    x, y, z = xyz_km[a, 0] - xyz_km[b, 0], xyz_km[a, 1] - xyz_km[b, 1], xyz_km[a, 2] - xyz_km[b, 2]
    return x * x + y * y + z * z
