"""Gathering what the steps learned from the training rows into the parts of one model."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, diags_array

from geovw.evidence.atlas import learn_evidence
from geovw.evidence.towns.names import is_name, load_gazetteer
from geovw.features.alphabet import current_alphabet
from geovw.features.extract import word_keys
from geovw.features.keys import find_all
from geovw.features.tokens import Tokens
from geovw.features.vectors import Weighting
from geovw.geo.cities import GEONAMES, load_cities
from geovw.grids.boxes import Boxes
from geovw.pipeline.job import Job
from geovw.runtime.store import load, save
from geovw.training.counts import Counts, language_models, select_features
from geovw.training.merge import merge
from geovw.training.parameters import Embeddings, Fitted


def city_source(job: Job) -> str | None:
    return job.task.step["cities"] or (GEONAMES if job.settings.grid == "city" else None)


def assemble(job: Job, out: Path) -> None:
    settings, (tree, layout), vocabulary = job.settings, job.grid, job.vocabulary
    vocabulary.write(out)
    save(out, "alphabet", current_alphabet())
    save(out, "tree", tree)
    save(out, "boxes", Boxes.of(layout, private=job.has_users))
    if settings.method == "lr":
        fits = [load(folder, "fitted", Fitted) for folder in job.task.folders("fits")]
        save(out, "weights", merge(fits, tree, vocabulary.size, settings))
        del fits
        save(out, "weighting", load(job.folder("features"), "weighting", Weighting))
    elif settings.method == "embedding":
        save(out, "embeddings", load(job.folder("embed"), "embeddings", Embeddings))
        save(out, "weighting", load(job.folder("features"), "weighting", Weighting))
    else:
        _save_language_models(job, out)

    learn_evidence(job, load_cities(source) if (source := city_source(job)) else None, out, job.task.threads)


def _save_language_models(job: Job, out: Path) -> None:
    tree, settings = job.grid[0], job.settings
    counts = load(job.folder("counts"), "counts", Counts).matrix(len(tree.parent))
    if settings.cutoff:
        keep = select_features(counts, job.vocabulary.keys.hashes, _place_words(job), settings)
        counts = csr_array(diags_array(keep.astype(np.float32)) @ counts)
        counts.eliminate_zeros()
    save(out, "language", language_models(counts, tree, settings))


def _place_words(job: Job) -> np.ndarray:
    """Which features are words of the text that name a town."""
    marked = np.zeros(job.vocabulary.size + 1, bool)
    if "places" in job.settings.also_keep:
        gazetteer = load_gazetteer(job.settings.geonames_file)

        def features(tokens: Tokens) -> np.ndarray:
            return find_all(job.vocabulary.keys, word_keys(tokens)[is_name(gazetteer, tokens)])

        for _, found in job.each_part(job.rows("train"), features):
            marked[found] = True
    return marked[:-1]
