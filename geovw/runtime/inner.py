"""Subroutines that only kernels call."""

from collections.abc import Callable
from typing import Any, TypeAlias

from numba.extending import register_jitable

from geovw.runtime.compiled import _FAST_MATH

Record: TypeAlias = Any
"""One element of a structured array, whose fields a kernel reads as attributes."""


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `subroutine`, but quicker to compile: it needs no way in from Python and no cache of its own."""
    return register_jitable(_nrt=False, no_cfunc_wrapper=True, error_model="numpy", fastmath=_FAST_MATH)(function)
