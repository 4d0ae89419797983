"""The one schema that every reader yields, and the tally of what it set aside."""

import pyarrow as pa
from pydantic import BaseModel

# These columns come first, always, null where the source has none. Any further column is a metadata field, as strings.
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "text": pa.large_string(),
        "lat": pa.float64(),
        "lon": pa.float64(),
        "split": pa.string(),
        "user": pa.string(),
        "date": pa.timestamp("ms"),
    }
)
SPLITS = ("train", "dev", "test")
EXAMPLES_PER_REASON = 5


class SetAside(BaseModel):
    count: int = 0
    examples: list[str] = []
    """The first few places, each like `posts.csv, line 7`."""
    fault: bool = True
    """False for records that a file of this kind is expected to hold, or that a filter removed."""


class Tally(BaseModel):
    """How many documents were read, and how many records were set aside for each reason."""

    read: int = 0
    n_rows: int = 0
    """The rows numbered so far, usable or not."""
    text_column: str | None = None
    """The table's own name for its text."""
    people: str | None = None
    """Whether a model of these documents protects people, in words."""
    set_aside: dict[str, SetAside] = {}

    def add(self, reason: str, where: str, *, count: int = 1, fault: bool = True) -> None:
        self.extend(reason, [where], count, fault=fault)

    def extend(self, reason: str, examples: list[str], count: int, *, fault: bool) -> None:
        entry = self.set_aside.setdefault(reason, SetAside(fault=fault))
        entry.count += count
        entry.examples += examples[: EXAMPLES_PER_REASON - len(entry.examples)]

    def merge(self, other: "Tally") -> None:
        self.read += other.read
        self.n_rows += other.n_rows
        self.text_column = self.text_column or other.text_column
        for reason, entry in other.set_aside.items():
            self.extend(reason, entry.examples, entry.count, fault=entry.fault)

    @property
    def n_dropped(self) -> int:
        return sum(entry.count for entry in self.set_aside.values())

    def lines(self) -> list[str]:
        """One line for each reason, to show at the end of a run."""
        return [
            f"{entry.count:,} set aside: {reason} ({'; '.join(entry.examples)})"
            for reason, entry in self.set_aside.items()
        ]
