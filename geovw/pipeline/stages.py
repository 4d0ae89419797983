"""Each stage's job, which fills the folder `out`. Imports wait until they are needed, as most jobs are brief."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from geovw.errors import GeovwError
from geovw.pipeline.job import Job
from geovw.runtime.files import read_json, write_json
from geovw.runtime.store import save
from geovw.runtime.threads import in_threads

# Where the usual document of a field has fewer words than this, whole words are too few to go on.
SHORT_FIELD_TOKENS = 20
_LEAD_WEIGHT = 1.0


def download(job: Job, out: Path) -> None:
    from geovw.corpus.download import download

    download(job.step["source"], out)


def read(job: Job, out: Path) -> None:
    from geovw.corpus.prepare import read_source
    from geovw.corpus.settings import CorpusSettings

    if "sources" in job.step:
        paths = [Path(source) for source in job.step["sources"][job.number]]
    else:
        paths = sorted(job.folder("download").glob("[!.]*"))[job.number :: job.n_jobs]
    read_source(paths, CorpusSettings(**job.step["settings"]), out, fields=job.step["fields"])


def corpus(job: Job, out: Path) -> None:
    from geovw.corpus.prepare import prepare
    from geovw.corpus.settings import CorpusSettings

    prepare(job.folders("read"), CorpusSettings(**job.step["settings"]), out, hold_out_test=job.step["hold_out_test"])


def tokens(job: Job, out: Path) -> None:
    from geovw.features.alphabet import current_alphabet
    from geovw.features.tokens import tokenise

    alphabet, named = current_alphabet(), job.settings.fields
    fields = list(filter(job.corpus.has_field, job.settings.optional_fields) if named is None else dict.fromkeys(named))

    def run(part: int) -> None:
        columns = job.corpus.read_part(part, ["text", *fields]).columns
        save(out, str(part), tokenise([column.to_pylist() for column in columns], alphabet))

    list(in_threads(run, range(job.number, job.corpus.n_parts, job.n_jobs), job.threads))
    write_json(out / "fields.json", fields)


def vocabulary(job: Job, out: Path) -> None:
    from geovw.features.census import Census
    from geovw.features.extract import Hashed, Recipe, extract, mask_rare_words
    from geovw.features.keys import index_keys
    from geovw.features.tokens import Tokens
    from geovw.features.vocabulary import Vocabulary
    from geovw.geo.sphere import to_vectors

    settings, rows = job.settings, job.rows("train")
    lengths = np.concatenate([part for _, part in job.each_part(rows, lambda tokens: tokens.stop - tokens.start)])
    short = np.array(
        [np.median(field[field > 0]) < SHORT_FIELD_TOKENS if field.any() else False for field in lengths.T]
    )
    bigrams, grams = (
        short if choice == "auto" else np.full(len(short), choice)
        for choice in (settings.bigrams, settings.character_grams)
    )
    recipe = Recipe(bigrams, grams, settings.words, settings.mentions)
    vectors, users = to_vectors(job.training_degrees()), job.users(rows).copy()
    min_users = settings.min_users if job.has_users else 1

    def count(features: Callable[[Tokens], Hashed]) -> tuple[np.ndarray, np.ndarray]:
        census = Census(min_users)
        for own, hashed in job.each_part(rows, features):
            census.add(hashed, vectors[own], users[own])
        return census.result()

    if min_users > 1 and grams.any():
        whole_words = recipe._replace(character_grams=np.zeros_like(grams))
        shared = index_keys(count(lambda tokens: extract(tokens, whole_words))[0])
        keys, sums = count(lambda tokens: extract(mask_rare_words(tokens, shared), recipe))
    else:
        keys, sums = count(lambda tokens: extract(tokens, recipe))
    if not len(keys):
        raise GeovwError(
            f"No word is shared by {settings.min_users} users of the training documents, so nothing can be learned "
            "without giving people away. If the documents are not personal, set min_users to 1."
            if job.has_users and lengths.any()
            else "The training documents have no words to learn from."
        )
    Vocabulary.from_sums(recipe, keys, sums, np.append(vectors.sum(axis=0), len(rows))).write(out)


def vectors(job: Job, out: Path) -> None:
    from geovw.features.vectors import Weighting

    settings = job.settings
    shared_out = max(settings.feature_budget // job.vocabulary.statistics.n_documents, settings.least_features)
    most = {"auto": shared_out, "all": 2**31}.get(str(settings.max_features)) or int(settings.max_features)
    weighting = Weighting.of(settings.weighting, most, _LEAD_WEIGHT, has_users=job.has_users)
    save(out, "vectors", job.training_vectors(weighting))
    save(out, "weighting", weighting)


def grid(job: Job, out: Path) -> None:
    from geovw.grids.build import build_city_grid, build_grid

    if job.settings.grid == "city":
        tree, layout = build_city_grid(*_cities_of_training_rows(job), job.settings)
    else:
        tree, layout = build_grid(job.training_degrees(), job.settings)
    save(out, "tree", tree)
    save(out, "layout", layout)


def _cities_of_training_rows(job: Job) -> tuple[np.ndarray, np.ndarray]:
    """The cities' points, and each row's city: the one that the corpus names, or else the nearest."""
    import pyarrow.compute as pc

    from geovw.geo.cities import GEONAMES, load_cities
    from geovw.geo.sphere import nearest
    from geovw.geo.towns import town_degrees

    cities = load_cities(job.step["cities"] or GEONAMES)
    city = nearest(job.training_degrees(), town_degrees(cities))
    if "city" in job.corpus.rows.column_names:
        named = pc.index_in(job.corpus.rows["city"].take(job.rows("train")), cities["label"].combine_chunks())
        city = pc.coalesce(named.cast("int64"), city).to_numpy()
    return town_degrees(cities), city


def counts(job: Job, out: Path) -> None:
    from geovw.training.counts import count_words

    (tree, layout), rows = job.grid, job.rows("train")
    users = job.users(rows) if job.settings.frequency == "user" else None
    parts = job.each_part(rows, job.training_bags())
    save(out, "counts", count_words(parts, layout.leaf, users, job.vocabulary.size, len(tree.parent)))


def shard(job: Job, out: Path) -> None:
    from geovw.features.vectors import Vectors
    from geovw.runtime.store import load
    from geovw.training.memory import fit_mb
    from geovw.training.problems import batch_parents
    from geovw.training.shards import write_shards

    tree, layout = job.grid
    parents = [0][: int(tree.n_children[0] > 1)] if job.step["root"] else batch_parents(tree, job.number, job.n_jobs)
    vectors = load(job.folder("vectors"), "vectors", Vectors)
    write_shards(tree, layout, vectors, job.vocabulary.keys.hashes, parents, job.settings, out)
    shards = read_json(out / "shards.json")
    if job.max_memory_mb and (needed_mb := fit_mb(shards, job.settings)) > job.max_memory_mb:
        largest = max(shards, key=lambda shard: shard["bits"], default={"n_classes": 0, "n_features": 0})
        raise GeovwError(
            f"Training needs {needed_mb:,} MB, but a job may have {job.max_memory_mb:,}. The largest parent has "
            f"{largest['n_classes']:,} children and {largest['n_features']:,} features: use larger cells, more "
            "levels, or set bits."
        )


def fit(job: Job, out: Path) -> None:
    from geovw.runtime.store import load
    from geovw.training.fit import Rows, fit_batch
    from geovw.training.vw import schedule_as_batch

    schedule_as_batch()
    shards, rows = Path(job.step["paired"][job.number]), load(job.folder("vectors"), "vectors", Rows)
    save(out, "fitted", fit_batch(shards, *job.grid, rows, job.settings, out))
