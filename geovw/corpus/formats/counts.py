"""Text for a document that was released as word counts only."""

from collections.abc import Collection

from geovw.corpus.formats.source import BadRecord

# More than any article or user's history, yet little enough that a count of billions does no harm.
MAX_TEXT_CHARACTERS = 2**21


def counts_text(counts: Collection[tuple[str, int]]) -> str:
    """Each word as often as it was counted, one a line, so that no word pairs are invented.

    Counts that would pass the limit are scaled down together, and every word stays at least once.

    >>> counts_text([("rain", 2), ("tacos", 1)])
    'rain\\nrain\\ntacos'
    """
    if any(count < 0 for _, count in counts):
        raise BadRecord("a negative word count")
    characters = sum((len(word) + 1) * count for word, count in counts)
    if characters > MAX_TEXT_CHARACTERS:
        counts = [(word, max(1, count * MAX_TEXT_CHARACTERS // characters)) for word, count in counts if count]
    return "".join([f"{word}\n" * count for word, count in counts])[:-1]
