"""The memory and time that a job declares, from the size of its inputs."""

from pathlib import Path

from geovw.pipeline.job import Job
from geovw.runtime.files import read_json
from geovw.training.memory import fit_mb

_PROCESS_MB, _THREAD_MB = 600, 200
# For each stage: megabytes of memory for each megabyte of those inputs that it does not merely stream.
_MEMORY_PER_MB: dict[str, dict[str, float]] = {
    "corpus": {"read": 0.3},
    "vocabulary": {"tokens": 1.0, "corpus": 2.0},
    "vectors": {"tokens": 0.8, "vocabulary": 1.0},
    "counts": {"tokens": 3.0},
    "grid": {"corpus": 6.0},
    "shard": {"vectors": 1.0, "vocabulary": 1.0, "grid": 2.0},
    "result": {"fits": 1.6, "tokens": 1.0, "counts": 5.0, "vocabulary": 2.0, "corpus": 6.0},
}
# Times are several times what one slow core takes, since a job that is cut off wastes more than one that waits.
_SECONDS_PER_MB, _SECONDS_PER_SOURCE_MB, _LEAST_MINUTES = 0.2, 5.0, 10
_SECONDS_PER_UPDATE, _SECONDS_PER_WEIGHT = 1e-7, 1e-7


def _megabytes(folders: list[Path]) -> float:
    return sum(path.stat().st_size for folder in folders for path in folder.glob("*") if path.is_file()) / 10**6


def _shards(job: Job) -> list[dict]:
    listing = job.inputs[0] / "shards.json"
    return read_json(listing) if listing.exists() else []


def memory_mb(job: Job, attempt: int) -> int:
    """Each retry doubles it. Inputs that do not exist yet count as empty; Snakemake asks again when they do."""
    if job.step["stage"] == "fit":
        needed = fit_mb(_shards(job), job.settings) + _megabytes(job.folders("vectors"))
    else:
        rates = _MEMORY_PER_MB.get(job.step["stage"], {})
        held = sum(rate * _megabytes(job.folders(role)) for role, rate in rates.items() if role in job.step["needs"])
        needed = _PROCESS_MB + _THREAD_MB * job.threads + held
    return min(int(needed) << (attempt - 1), job.max_memory_mb or 2**31)


def runtime_minutes(job: Job, attempt: int) -> int:
    seconds: float
    if job.step["stage"] == "fit":
        seconds = job.settings.passes * sum(
            shard["n_entries"] * shard["n_classes"] * _SECONDS_PER_UPDATE + 2 ** shard["bits"] * _SECONDS_PER_WEIGHT
            for shard in _shards(job)
        )
    elif job.step["stage"] == "read":
        source_mb = sum(path.stat().st_size for path in job.files) / 10**6 + _megabytes(job.inputs) / job.n_jobs
        seconds = _SECONDS_PER_SOURCE_MB * source_mb
    else:
        # The prepared corpus refers to the text where it was read, so that is the size of what is tokenised.
        inputs = Job(job.folder("corpus")).inputs if job.step["stage"] == "tokens" else job.inputs
        seconds = _SECONDS_PER_MB * _megabytes(inputs)
    return int(_LEAST_MINUTES + seconds / 60) << (attempt - 1)
