from collections.abc import Callable
from pathlib import Path

import numpy as np

from geovw.blend.scales import NEAR, scales_for
from geovw.errors import GeovwError
from geovw.features.census import Census, mention_keys
from geovw.features.concentration import Usage, concentration
from geovw.features.extract import Hashed, Recipe, extract, mask_rare_words
from geovw.features.keys import index_keys
from geovw.features.tokens import Tokens
from geovw.features.vectors import Weighting
from geovw.features.vocabulary import Vocabulary
from geovw.geo.sphere import EARTH_RADIUS_KM, spread_km, to_vectors
from geovw.pipeline.job import Job
from geovw.pipeline.task import Task
from geovw.runtime.files import write_json
from geovw.runtime.store import save

# Where the usual document of a field has fewer words than this, whole words are too few to go on.
_SHORT_FIELD_TOKENS = 20
_LEAD_WEIGHT = 1.0
_NO_LIMIT = 2**31


def run(task: Task, out: Path) -> None:
    job = Job(task)
    job.vocabulary = _count_features(job)
    job.vocabulary.write(out)
    if task.step["weighted"]:
        weighting = Weighting.of(job.settings.weighting, _max_features(job), _LEAD_WEIGHT, has_users=job.has_users)
        vectors = job.training_vectors(weighting)
        save(out, "vectors", vectors)
        save(out, "weighting", weighting)
        n_features = int(np.count_nonzero(np.bincount(vectors.feature)))
        write_json(out / "vectors.json", {"n_features": n_features, "n_entries": len(vectors.feature)})


def _max_features(job: Job) -> int:
    settings = job.settings
    if settings.max_features == "auto":
        return max(settings.feature_budget // job.vocabulary.statistics.n_documents, settings.least_features)
    return _NO_LIMIT if settings.max_features == "all" else settings.max_features


def _count_features(job: Job) -> Vocabulary:
    settings, rows = job.settings, job.rows("train")
    lengths = np.concatenate([part for _, part in job.each_part(rows, lambda tokens: tokens.stop - tokens.start)])
    short = np.array([field.any() and np.median(field[field > 0]) < _SHORT_FIELD_TOKENS for field in lengths.T])
    bigrams, grams = (
        short if choice == "auto" else np.full(len(short), choice)
        for choice in (settings.bigrams, settings.character_grams)
    )
    recipe = Recipe(bigrams, grams, settings.words, settings.mentions)
    users = job.corpus.rows["author"].to_numpy()[rows]
    min_users = settings.min_users if job.has_users else 1
    # The people in a corpus must not be found by their handles, however many friends mention them.
    withheld = mention_keys(job.corpus.handles(), len(short)) if min_users > 1 else None

    def count(features: Callable[[Tokens], Hashed]) -> tuple[np.ndarray, Usage]:
        census = Census(min_users, withheld)
        for own, hashed in job.each_part(rows, features):
            census.add(hashed, users[own])
        return census.result()

    if min_users > 1 and grams.any():
        whole_words = recipe._replace(character_grams=np.zeros_like(grams))
        shared = index_keys(count(lambda tokens: extract(tokens, whole_words))[0])
        keys, usage = count(lambda tokens: extract(mask_rare_words(tokens, shared), recipe))
    else:
        keys, usage = count(lambda tokens: extract(tokens, recipe))
    if not len(keys):
        raise GeovwError(
            f"No word is shared by {settings.min_users} users of the training documents, so nothing can be learned "
            "without giving people away. If the documents are not personal, set min_users to 1."
            if job.has_users and lengths.any()
            else "The training documents have no words to learn from."
        )
    return Vocabulary.of(recipe, keys, usage.n_documents, _concentration(job, usage), len(rows))


def _concentration(job: Job, usage: Usage) -> np.ndarray:
    degrees = job.training_degrees()
    scales_km = scales_for(spread_km(degrees))[NEAR:]
    writers = job.users(job.rows("train"))
    return concentration(usage, EARTH_RADIUS_KM * to_vectors(degrees), writers, scales_km, job.task.threads)
