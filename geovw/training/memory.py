"""How large a VW table is, and what it costs. The Snakefile imports this, so it must stay light."""

from typing import Any

from geovw.settings import Settings

_ONLINE_BYTES_PER_WEIGHT = 8
_PROCESS_MB = 300


def class_stride(n_classes: int) -> int:
    """VW rounds the classes up to a power of two, and keeps feature f's weight for class c at f x that + c."""
    return 1 << (n_classes - 1).bit_length()


def fixed_bits(settings: Settings, *, root: bool) -> int | None:
    return settings.bits if root else settings.sub_bits or settings.bits


def table_mb(bits: int, settings: Settings) -> int:
    bytes_per_weight = 16 + 8 * settings.mem if settings.optimizer == "bfgs" else _ONLINE_BYTES_PER_WEIGHT
    return (bytes_per_weight << bits) // 10**6


def fit_mb(shards: list[dict[str, Any]], settings: Settings) -> int:
    """The peak of a job that fits these shards: the largest table with its copy, and all the weights twice."""
    table = max((table_mb(shard["bits"], settings) + (12 << shard["bits"]) // 10**6 for shard in shards), default=0)
    n_weights = sum(shard["n_features"] * (shard["n_classes"] + 1) for shard in shards)
    # L-BFGS also remembers its prediction for every row and class.
    n_predictions = max((shard["n_rows"] * (shard["n_classes"] + 4) for shard in shards), default=0)
    return _PROCESS_MB + table + (8 * n_weights + 8 * n_predictions * (settings.optimizer == "bfgs")) // 10**6
