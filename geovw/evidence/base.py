"""What a kind of evidence is: it learns from the corpus, proposes a few sites, and describes everybody's in numbers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, Protocol

import numpy as np

from geovw.blend.scales import AROUND
from geovw.evidence.area import Area
from geovw.evidence.region import Region
from geovw.evidence.sites import OwnSites, Sites
from geovw.features.alphabet import Alphabet
from geovw.features.tokens import UNSPACED, Tokens
from geovw.features.vectors import Vectors, Weighting
from geovw.features.vocabulary import Bags, Vocabulary
from geovw.grids.tree import Layout, Tree
from geovw.runtime.compiled import kernel
from geovw.settings import EVIDENCE, Settings

Texts = Sequence[Sequence[str | None]]
"""Some documents as they were given: one list for the text, then one for each field."""


class Training(Protocol):
    """The training documents, as far as a kind may learn from them."""

    @property
    def settings(self) -> Settings: ...

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def grid(self) -> tuple[Tree, Layout]: ...

    @property
    def has_users(self) -> bool: ...

    def training_degrees(self) -> np.ndarray: ...

    def training_vectors(self, weighting: Weighting) -> Vectors: ...

    def training_posts(self) -> Iterator[dict[str, list[Any]]]:
        """Batches of `text`, `lat` and `lon`, with `screen_name` and `reply_to` where the corpus has them."""


class SharedParts(NamedTuple):
    """The parts of a saved model that belong to no one kind."""

    folder: Path
    settings: dict[str, Any]
    alphabet: Alphabet
    vocabulary: Vocabulary
    tree: Tree
    sites: Sites


class Query(NamedTuple):
    texts: Texts
    tokens: Tokens
    bags: Bags
    region: Region
    area: Area | None
    """Where the documents lie, if they are one collection."""


class Proposal(NamedTuple):
    """`(documents, slots)` arrays, best first."""

    site: np.ndarray
    """-1 marks an empty slot."""
    width_km: np.ndarray
    """About how far from the site the truth lies, if the candidate is right."""
    strength: np.ndarray
    notes: Any = None
    """Whatever the proposer wants back when it adds its columns."""
    offset_km: np.ndarray | None = None
    """`(documents, slots, 3)`, for candidates that lie some way from their sites."""
    standalone_mass: np.ndarray | None = None
    """`(documents, scales, slots)` chances that hold for any kind of text, on which a model can fall back."""
    best_slot: np.ndarray | int = 0
    """For each document, where the slots are not best first."""


class Pool(NamedTuple):
    """All the proposals side by side: `(documents, slots)` sites, and their `(documents, 3, slots)` positions."""

    site: np.ndarray
    xyz_km: np.ndarray


class Evidence(ABC):
    columns: dict[str, float]
    """The name of each number that describes a candidate, with its weight where there is no dev data to fit one."""

    @classmethod
    def learn(cls, training: Training, folder: Path) -> OwnSites:
        """Save the kind's arrays and constants in the model's folder, and return the points that it may propose."""
        return OwnSites()

    def __init__(self, parts: SharedParts, own_sites: slice) -> None:
        """Load what `learn` saved. The points that it returned are now `own_sites` of the model's sites."""
        self.parts, self.sites, self.own_sites = parts, parts.sites, own_sites

    def for_tuning(self, training: Training) -> "Evidence":
        """The kind with whatever its users will give it when they predict, taken from the training documents."""
        return self

    @abstractmethod
    def propose(self, query: Query, earlier: dict[str, Proposal]) -> Proposal: ...

    @abstractmethod
    def add_columns(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        """Fill `out`, which is `(columns, documents, slots)` and zero. The proposal is slots `own` of the pool."""

    def log_lift(self, features: np.ndarray, sites: np.ndarray) -> np.ndarray | None:
        """For explanations: how much each feature raises the log odds of the surroundings of its site."""
        return None

    def place_names(self, query: Query, proposal: Proposal, answer_site: np.ndarray) -> Iterable[tuple[int, str]]:
        """For explanations: pairs of a document and a name in it that speaks for its answer."""
        return []

    def closeness(self, sites: np.ndarray, answer_site: np.ndarray) -> np.ndarray:
        """Of `(documents, slots)` sites to each document's answer: 1 on it, and 0 far off or for an empty slot."""
        squared_km = np.square(self.sites.xyz_km[sites] - self.sites.xyz_km[answer_site, None]).sum(axis=2)
        return (sites >= 0) / (1 + squared_km / self.sites.scales_km[AROUND] ** 2) ** 2


def kinds_in(evidence: Iterable[str]) -> dict[str, type[Evidence]]:
    """The cells, and then the kinds that the setting `evidence` names, in the registry's order."""
    return {name: resolve_name(path) for name, path in EVIDENCE.items() if name in {"cells", *evidence}}


def spell_span(tokens: Tokens, first: int, stop: int) -> str:
    spaced = (("" if tokens.flags[at] & UNSPACED else " ") + tokens.spell(tokens.word[at]) for at in range(first, stop))
    return "".join(spaced).strip()


@kernel
def support(
    pool_xyz_km: np.ndarray, xyz_km: np.ndarray, sites: np.ndarray, weights: np.ndarray, scales_km: np.ndarray
) -> np.ndarray:
    """`(scales, documents, slots)` sums, over some `(documents, n)` sites, of weight / (1 + (distance / scale)²)²."""
    n_documents, _, n_slots = pool_xyz_km.shape
    out, one = np.zeros((len(scales_km), n_documents, n_slots), np.float32), np.float32(1)
    for scale in range(len(scales_km)):
        inverse = np.float32(1 / scales_km[scale] ** 2)
        for document in range(n_documents):
            xs, ys, zs = pool_xyz_km[document, 0], pool_xyz_km[document, 1], pool_xyz_km[document, 2]
            total = out[scale, document]
            for index, site in enumerate(sites[document]):
                if site >= 0:
                    x, y, z, weight = xyz_km[site, 0], xyz_km[site, 1], xyz_km[site, 2], weights[document, index]
                    for slot in range(n_slots):
                        far = one + ((xs[slot] - x) ** 2 + (ys[slot] - y) ** 2 + (zs[slot] - z) ** 2) * inverse
                        total[slot] += weight / (far * far)
    return out
