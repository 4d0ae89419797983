"""Every job lists the sizes of its files, so that no later job uses one that was cut short or deleted."""

from pathlib import Path

from geovw.errors import GeovwError
from geovw.pipeline.job import Job
from geovw.runtime.files import discard, file_sizes, read_json, size_mismatch, write_json

_SIZES_FILE = ".sizes.json"


def record_sizes(output: Path) -> None:
    write_json(output / _SIZES_FILE, file_sizes(output))


def check_inputs(job: Job) -> None:
    """Stop at a damaged input, and delete it so that the next run makes it again."""
    for folder in job.inputs:
        maker = Job(folder)
        # A prepared corpus refers to the text where it was read. It goes too, or Snakemake would see no gap to fill.
        for used in [folder, *(maker.inputs if maker.step["stage"] == "corpus" else [])]:
            if found := _damage(used):
                discard(folder)
                discard(used)
                raise GeovwError(f"{found} Run the same command again to make it afresh.")


def _damage(output: Path) -> str | None:
    try:
        return size_mismatch(output.absolute(), read_json(output / _SIZES_FILE))
    except (FileNotFoundError, ValueError):
        return f"{output.absolute()}: the folder is damaged or missing."
