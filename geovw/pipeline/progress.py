"""Showing which job is at work: a bar on a terminal, and elsewhere a line for each step."""

import sys

from tqdm import tqdm


class Progress:
    def __init__(self, *, quiet: bool) -> None:
        self._bar = tqdm(desc="planning", unit="job", leave=False, disable=True if quiet else None)
        self._prints_lines, self._announced = self._bar.disable and not quiet, set[str]()

    def started(self, step: str) -> None:
        self._bar.set_description(step)
        if self._prints_lines and step not in self._announced:
            self._announced.add(step)
            print(step, file=sys.stderr)

    def finished(self, n_jobs: int) -> None:
        """One more of `n_jobs` is done. After the last, the bar makes way for the result."""
        self._bar.total = n_jobs
        self._bar.update()
        if self._bar.n == n_jobs:
            self.close()

    def close(self) -> None:
        self._bar.close()
