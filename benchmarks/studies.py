"""What the benchmarks that run the workflow share."""

import json
from pathlib import Path
from typing import Any

from geovw.pipeline.launch import run_with_progress
from geovw.runtime.threads import available_cores


def make(config: dict[str, Any], targets: list[str], folder: Path) -> None:
    """Have Snakemake make some of a study's files in `folder`."""
    (folder / "study.json").write_text(json.dumps(config))
    run_with_progress([*targets, "--configfile", "study.json", "--cores", str(available_cores())], folder, quiet=False)


def source(name: str) -> str:
    """The workflow runs in another folder."""
    return str(Path(name).absolute()) if Path(name).exists() else name


def print_row(*cells: Any, heading: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if heading:
        print("|---" + "|--:" * (len(cells) - 1) + "|")
