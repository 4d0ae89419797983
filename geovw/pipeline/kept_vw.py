"""What `keep_vw` keeps: each parent's data and VW model, and three tables that say what their numbers stand for."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from geovw.features.extract import MAX_FIELDS, kinds_of
from geovw.features.spelling import KIND_NAMES, spell_features
from geovw.pipeline.job import Job
from geovw.runtime.files import link_or_copy


def keep_vw_files(job: Job, cell_degrees: np.ndarray, out: Path) -> None:
    """Fill `out`. The ids of people's documents are left out, as they would tie each person's words to a place."""
    out.mkdir()
    shards = sorted((int(path.stem), path) for folder in job.task.folders("fits") for path in folder.glob("*.npz"))
    if not shards:
        return
    words, ids, tree = _words(job), job.corpus.rows["id"].take(job.rows("train")), job.grid[0]
    features, labels, rows = [], [], []
    for cell, path in shards:
        for kept in (path.with_suffix(".vw"), path.with_suffix(".model")):
            link_or_copy(kept, out / kept.name)
        with np.load(path) as shard:
            features.append(_of_cell(cell, words.take(shard["features"]).add_column(0, "index", [shard["indices"]])))
            lines = {"line": np.arange(1, len(shard["rows"]) + 1), "id": ids.take(shard["rows"])}
        rows.append(_of_cell(cell, pa.table(lines)))
        children = np.arange(tree.first_child[cell], tree.first_child[cell + 1])
        lat, lon = cell_degrees[children].T
        named = {"label": np.arange(1, len(children) + 1), "child": children, "lat": lat, "lon": lon}
        labels.append(_of_cell(cell, pa.table(named)))
    pq.write_table(pa.concat_tables(features), out / "features.parquet")
    pq.write_table(pa.concat_tables(labels), out / "labels.parquet")
    if not job.has_users:
        pq.write_table(pa.concat_tables(rows), out / "rows.parquet")


def _of_cell(cell: int, table: pa.Table) -> pa.Table:
    return table.add_column(0, "cell", [np.full(len(table), cell, np.int32)])


def _words(job: Job) -> pa.Table:
    """A row for each feature of the vocabulary, and so for none that too few people wrote."""
    keys, recipe, spellings = job.vocabulary.keys.hashes, job.vocabulary.recipe, dict[int, str]()
    for _, found in job.each_part(job.rows("train"), lambda tokens: spell_features(tokens, recipe)):
        spellings |= found
    field, kind = pa.array(["text", *job.fields]).take(keys % MAX_FIELDS), pa.array(KIND_NAMES).take(kinds_of(keys))
    return pa.table({"field": field, "kind": kind, "text": [spellings[key] for key in keys.tolist()]})
