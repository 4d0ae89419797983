"""Other systems' answers, from files of `id`, `lat` and `lon`."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.checks import check_on_land, check_tally
from geovw.corpus.documents import Tally
from geovw.corpus.hashing import hash_strings, occurrence
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError
from geovw.evaluation import metrics
from geovw.geo.sphere import degrees_of
from geovw.model.outputs import unescaped


class Rival:
    """A file of answers, checked as any table is. An unusable answer counts as none, and is in `tally`."""

    def __init__(self, path: Path, max_bad_share: float) -> None:
        self.path, self.tally = path, Tally()
        settings = CorpusSettings(max_bad_share=max_bad_share)
        for _ in read_documents(path, settings, self.tally, text_optional=True):
            pass
        # A row without a point is no fault: the system abstained.
        self.tally.set_aside = {reason: aside for reason, aside in self.tally.set_aside.items() if aside.fault}
        check_tally(self.tally, settings, str(path))
        # Read again with every row kept, since repeated ids are paired in order.
        batches = read_documents(path, settings, Tally(), labelled=False, text_optional=True)
        self._answers = pa.concat_tables(batch.select(["id", "lat", "lon"]) for batch in batches)
        check_on_land(degrees_of(self._answers.drop_null()), str(path))

    def errors_km(
        self, ids: pa.ChunkedArray, gold: np.ndarray, centre: np.ndarray
    ) -> tuple[np.ndarray, dict[str, int]]:
        """The system's errors on some documents, with its `n_unanswered` among them and the file's `n_dropped`."""
        their_ids = self._answers["id"]
        found = pc.index_in(_keys(ids), _keys(their_ids))
        if found.null_count == len(ids):
            raise GeovwError(
                f"{self.path}: none of its ids, such as {their_ids[0]}, is the corpus's, such as {ids[0]}."
            )
        answers = self._answers.take(found)
        counts = {"n_unanswered": answers["lat"].null_count, "n_dropped": self.tally.n_dropped}
        return metrics.errors_km(degrees_of(answers), gold, centre), counts


def _keys(ids: pa.ChunkedArray) -> pa.Array:
    """A hash of each id and of how often it came before."""
    hashes = hash_strings(unescaped(pc.utf8_trim_whitespace(ids)))
    return pa.array(hashes + occurrence(hashes).astype(np.uint64))
