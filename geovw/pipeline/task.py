"""What one job is asked to do: its step's settings, its share of the work, and the folders that it may read."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from geovw.runtime.files import read_json

STEP_FILE = "step.json"

Needs = dict[str, list[str]]
"""The output folders of earlier steps, by the names that a rule gives its inputs."""


class Task:
    def __init__(self, output: Path, threads: int = 1, max_memory_mb: int = 0, needs: Needs | None = None) -> None:
        self.output, self.threads, self.max_memory_mb = output, threads, max_memory_mb
        self.step: dict[str, Any] = read_json(output.parent / STEP_FILE)
        self.stage, self.share, self.n_shares = self.step["stage"], int(output.name), self.step["n_shares"]
        self.needs: Needs = needs or self.step["needs"]
        self.settings: Any = SimpleNamespace(**self.step["settings"])
        """Only those that the step's name covers, so that it cannot depend on another unnoticed."""
        self.cancel: Callable[[], None] = lambda: None
        """Set by a job that another thread can cut short."""

    @property
    def inputs(self) -> list[Path]:
        return [folder for name in self.needs for folder in self.folders(name)]

    @property
    def files(self) -> list[Path]:
        """The user's own files that the job reads."""
        sources = self.step["sources"][self.share] if "sources" in self.step else []
        named = map(Path, [*self.step.get("files", []), *sources])
        return [path for top in named for path in [top, *sorted(top.rglob("*"))] if path.is_file()]

    def folders(self, name: str) -> list[Path]:
        return [Path(folder) for folder in self.needs.get(name, [])]

    def folder(self, name: str) -> Path:
        return self.folders(name)[0]
