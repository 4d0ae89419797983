"""The built-in model `world`: place names and the world's population, without any corpus."""

from pathlib import Path
from typing import Any, NoReturn

import numpy as np

import geovw
from geovw.blend.combiner import Combiner
from geovw.evidence.atlas import learn_evidence
from geovw.features import alphabet
from geovw.features.extract import Recipe
from geovw.features.keys import index_keys
from geovw.features.vocabulary import Statistics, Vocabulary
from geovw.geo.gazetteer import edition, load_gazetteer
from geovw.geo.sphere import PRIVATE_DECIMALS, degrees_of
from geovw.grids.boxes import Boxes
from geovw.grids.build import build_grid
from geovw.model.locator import Locator
from geovw.runtime.store import publish, save
from geovw.settings import from_preset

# The cells are where people live: so many points, each for an equal share of the towns' population.
_N_PEOPLE, _CELL_DEGREES = 20_000, 4


class _Population:
    """What stands in for the training documents."""

    has_users = False

    def __init__(self) -> None:
        settings = from_preset("full", {"evidence": ["places"], "grid": "uniform", "size": _CELL_DEGREES, "depth": 1})
        self.settings = settings.model_copy(update={"method": "prior", "words": False, "mentions": False})
        places = load_gazetteer().places
        people = np.cumsum(places["population"].to_numpy() * (places["kind"].to_numpy() == "town"))
        self._degrees = degrees_of(places)[np.searchsorted(people, np.linspace(0, people[-1], _N_PEOPLE))]
        self.grid = build_grid(self._degrees, self.settings)
        recipe = Recipe(np.zeros(1, bool), np.zeros(1, bool), words=False, mentions=False)
        self.vocabulary = Vocabulary(
            recipe, index_keys(np.zeros(0, np.uint64)), Statistics(np.zeros((0, 2), np.float32), 0, 0)
        )

    def training_degrees(self) -> np.ndarray:
        return self._degrees

    def training_vectors(self, *_: Any) -> NoReturn:
        raise NotImplementedError("People are not texts.")

    training_posts = training_vectors


def build_world(scratch: Path, folder: Path) -> None:
    """Make the model's parts in `scratch`, and publish them as `folder`."""
    population = _Population()
    settings, (tree, layout) = population.settings.model_dump(mode="json", warnings=False), population.grid
    population.vocabulary.write(scratch)
    save(scratch, "alphabet", alphabet.current_alphabet())
    save(scratch, "tree", tree)
    save(scratch, "boxes", Boxes.of(layout, private=False))
    learn_evidence(population, None, scratch)
    locator = Locator(scratch, settings)
    Combiner.unfitted(settings, locator.sites.scales_km, locator.columns).write(scratch)
    manifest = {
        "preset": "world",
        "settings": settings,
        "fields": [],
        "has_users": False,
        "has_cities": False,
        "centre": layout.centroid[0].round(PRIVATE_DECIMALS).tolist(),
        "metrics": {"dev": None, "test": None},
        "n_train": 0,
        "n_cells": len(tree.leaves),
        "versions": {"geovw": geovw.__version__, "tokeniser": alphabet.VERSION, "gazetteer": edition()},
    }
    publish(scratch, manifest, folder)
