"""How large a VW table is, and what a fit costs. The Snakefile imports this, so it must stay light."""

from typing import NamedTuple

from geovw.settings import MAX_BITS, Settings

_LEAST_BITS = 4
_ONLINE_BYTES_PER_WEIGHT, _BFGS_BYTES_PER_WEIGHT, _BYTES_PER_REMEMBERED_STEP = 8, 16, 8
# A fitted weight is held twice, and so is L-BFGS's prediction for every row and class.
_BYTES_PER_COPIED_NUMBER = 8
_SECONDS_PER_UPDATE = 1e-7


class Problem(NamedTuple):
    """The size of one parent's training data."""

    n_rows: int
    n_classes: int
    n_features: int
    n_entries: int

    def bits(self, fixed: int | None) -> int:
        """Of the largest table that it may need."""
        return min(fixed or MAX_BITS, table_bits(self.n_features + 1, self.n_classes))


def table_bits(n_indices: int, n_classes: int) -> int:
    return max(_LEAST_BITS, (n_indices * class_stride(n_classes) - 1).bit_length())


def class_stride(n_classes: int) -> int:
    """VW rounds the classes up to a power of two, and keeps feature f's weight for class c at f x that + c."""
    return 1 << (n_classes - 1).bit_length()


def fixed_bits(settings: Settings, *, root: bool) -> int | None:
    return settings.bits if root else settings.sub_bits or settings.bits


def table_mb(bits: int, settings: Settings) -> int:
    bfgs_bytes = _BFGS_BYTES_PER_WEIGHT + _BYTES_PER_REMEMBERED_STEP * settings.mem
    return 2**bits * (bfgs_bytes if settings.optimizer == "bfgs" else _ONLINE_BYTES_PER_WEIGHT) // 10**6


def fit_mb(problems: list[Problem], settings: Settings) -> int:
    """The peak of a job that fits these in turn: the largest table, and all the weights."""
    table = max((table_mb(problem.bits(settings.bits), settings) for problem in problems), default=0)
    n_numbers = sum(problem.n_features * problem.n_classes for problem in problems)
    if settings.optimizer == "bfgs":
        n_numbers += max((problem.n_rows * problem.n_classes for problem in problems), default=0)
    return table + _BYTES_PER_COPIED_NUMBER * n_numbers // 10**6


def fit_seconds(problems: list[Problem], settings: Settings) -> float:
    """Several times what it should take. A pass visits each entry for each class, and sweeps the table."""
    n_updates = sum(problem.n_entries * problem.n_classes + 2 ** problem.bits(settings.bits) for problem in problems)
    return settings.passes * n_updates * _SECONDS_PER_UPDATE
