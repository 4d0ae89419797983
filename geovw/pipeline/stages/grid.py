from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from geovw.geo.cities import GEONAMES, load_cities
from geovw.geo.sphere import degrees_of, nearest
from geovw.grids.build import build_city_grid, build_grid
from geovw.pipeline.corpus_job import CorpusJob
from geovw.pipeline.task import Task
from geovw.runtime.store import save


def run(task: Task, out: Path) -> None:
    job = CorpusJob(task)
    if job.settings.grid == "city":
        tree, layout = build_city_grid(*_cities_of_training_rows(job), job.settings)
    else:
        tree, layout = build_grid(job.training_degrees(), job.settings)
    save(out, "tree", tree)
    save(out, "layout", layout)


def _cities_of_training_rows(job: CorpusJob) -> tuple[np.ndarray, np.ndarray]:
    """The cities' points, and each row's city: the one that the corpus names, or else the nearest."""
    cities = load_cities(job.task.step["cities"] or GEONAMES)
    city = nearest(job.training_degrees(), degrees_of(cities))
    if "city" in job.corpus.rows.column_names:
        named = pc.index_in(job.corpus.rows["city"].take(job.rows("train")), cities["label"].combine_chunks())
        city = pc.coalesce(named.cast("int64"), city).to_numpy()
    return degrees_of(cities), city
