"""Saves a short-lived process the half second that pyarrow spends importing pandas, to ask if a list is a Series."""

import sys
from importlib.abc import MetaPathFinder


class _Refusal(MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("This process does without pandas.", name=name)


def do_without_pandas() -> None:
    """Make pandas look uninstalled from now on. For commands and jobs only, as pyarrow never asks a second time."""
    sys.meta_path.insert(0, _Refusal())
