"""What a model's sites are called."""

from typing import NamedTuple

import numpy as np

LABEL_COLUMNS = ("place", "country", "admin1", "city")


class SiteLabels(NamedTuple):
    """Label i is `text[start[i]:start[i + 1]]`: the `LABEL_COLUMNS` in UTF-8, each ended by a tab."""

    start: np.ndarray
    text: np.ndarray
    country: np.ndarray

    def columns(self, labels: np.ndarray) -> dict[str, list[str | None]]:
        """Label -1, and a part that is empty, give None."""
        text, width = self.text.data, len(LABEL_COLUMNS)
        bounds = zip(self.start[labels].tolist(), self.start[labels + 1].tolist(), strict=True)
        parts = b"".join([text[first:last] or b"\t" * width for first, last in bounds]).decode().split("\t")[:-1]
        return {name: [part or None for part in parts[first::width]] for first, name in enumerate(LABEL_COLUMNS)}
