"""Giving a model other people's posts, without giving away the points that it is asked for."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.checks import as_mask
from geovw.corpus.documents import Tally
from geovw.corpus.hashing import combine, hash_strings
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.sketches import text_keys
from geovw.corpus.values import strip_coordinates
from geovw.geo.sphere import degrees_of
from geovw.model.model import Model


def with_graph_from(
    model: Model, paths: Sequence[Path], settings: CorpusSettings, scored: pa.Table | None = None
) -> Model:
    """The model with the mention graph of some posts, located or not.

    Held-out splits stay out of it. So do the `scored` documents, their copies, and all posts of their users.
    """

    def posts() -> Iterator[dict[str, Any]]:
        barred = None if scored is None else np.concatenate(_identities(scored))
        for path in paths:
            for batch in read_documents(path, settings, Tally(), labelled=False):
                is_allowed = as_mask(pc.equal(batch["split"].fill_null("train"), "train"))
                if barred is not None:
                    is_allowed = is_allowed & ~np.isin(_identities(batch), barred).any(axis=0)
                yield batch.filter(is_allowed).to_pydict()

    return model.with_graph(posts()) if paths else model


def _identities(posts: pa.Table) -> np.ndarray:
    """Hashes by which a post is known again, as `(ways, posts)`: by its text, by its id and point, and by its user."""
    by_text = text_keys(strip_coordinates(posts["text"]))
    by_id = combine(hash_strings(posts["id"]), *degrees_of(posts).T)
    by_user = np.where(as_mask(posts["user"].is_valid()), hash_strings(posts["user"]), by_text)
    return np.stack([by_text, by_id, by_user])
