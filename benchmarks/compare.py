"""Run geovw's presets beside other tools on one corpus, and print Markdown tables of accuracy and cost.

    python benchmarks/compare.py CORPUS [--systems full fast napkinxc] [--bucket 25]

The peers need `pip install ".[peers]"`. Every system runs in a fresh process, and every time includes tokenising.
"""

import argparse
import json
import multiprocessing
import resource
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from peers import PEERS
from studies import print_row

import geovw
from geovw.corpus.settings import CorpusSettings
from geovw.evaluation.labelled import read_split
from geovw.evaluation.metrics import figures
from geovw.geo.sphere import distance_km
from geovw.grids.build import build_grid
from geovw.runtime.threads import available_cores
from geovw.settings import PRESETS, Settings

Locate = Callable[[list[str]], Any]

# A flat classifier's time grows with its number of cells, so scikit-learn gets no smaller ones than this.
LEAST_FLAT_BUCKET = 100
STAGES = ("read", "corpus", "tokens", "features", "counts", "grid", "fit", "result")


def write_splits(corpus: Path, folder: Path) -> None:
    """The test rows go in a file of their own, which no training sees."""
    for split in ("train", "dev", "test"):
        batches = (
            batch.select(["text", "lat", "lon", "user", "split"])
            for batch in read_split([corpus], CorpusSettings(), [], split, hold_out_test=True)
        )
        first = next(batches)
        with pq.ParquetWriter(folder / f"{split}.parquet", first.schema, compression="zstd") as writer:
            writer.write_table(first)
            for batch in batches:
                writer.write_table(batch)


def seconds(action: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def train_geovw(preset: str, data: Path, folder: Path, options: argparse.Namespace) -> tuple[Locate, dict[str, Any]]:
    corpus, work = [data / "train.parquet", data / "dev.parquet"], folder / "work"
    model = geovw.train(corpus, folder / "model", preset=preset, cores=options.cores, workdir=work, quiet=True)
    jobs = json.loads(next(work.glob("*/results/*/*/*/*/cost.json")).read_text()).values()
    stages = sum((Counter({job["stage"]: job["seconds"]}) for job in jobs), Counter())
    costs = {"peak MB": max(job["peak_mb"] for job in jobs), "stages": stages}
    return lambda texts: model.predict(texts, threads=options.cores), costs


def train_peer(name: str, data: Path, folder: Path, options: argparse.Namespace) -> tuple[Locate, dict[str, Any]]:
    rows = pd.read_parquet(data / "train.parquet")
    bucket = max(options.bucket, LEAST_FLAT_BUCKET) if name == "sklearn" else options.bucket
    _, layout = build_grid(rows[["lat", "lon"]].to_numpy(), Settings(grid="kd", size=bucket, sf=1, depth=1))
    (folder / "model").mkdir()
    classify = PEERS[name](rows.text.tolist(), layout.leaf - 1, folder / "model", options.cores, options.cost)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
    return lambda texts: layout.centroid[1 + classify(texts)], {"peak MB": peak_mb}


def measure(system: str, data: Path, options: argparse.Namespace) -> dict[str, Any]:
    test = pd.read_parquet(data / "test.parquet").query("text.str.strip() != ''")
    texts = test.text.tolist()
    with TemporaryDirectory() as name:
        started, folder = time.perf_counter(), Path(name)
        locate, costs = (train_peer if system in PEERS else train_geovw)(system, data, folder, options)
        train_seconds = time.perf_counter() - started
        answers = locate(texts)
        degrees = answers if system in PEERS else answers[["lat", "lon"]].to_numpy()
        scores = figures(distance_km(degrees, test[["lat", "lon"]].to_numpy()))
        return {
            "acc@161": f"{scores['acc161']:.1f}",
            "mean km": f"{scores['mean_km']:,.0f}",
            "median km": f"{scores['median_km']:,.1f}",
            "train s": f"{train_seconds:.0f}",
            "documents/s": f"{len(texts) / np.median([seconds(locate, texts) for _ in range(3)]):,.0f}",
            "one, ms": f"{1000 * np.median([seconds(locate, [text]) for text in texts[:200]]):.2f}",
            "model MB": sum(path.stat().st_size for path in (folder / "model").rglob("*")) // 10**6,
        } | costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file that geovw reads, or airports")
    usual = ["full", "text", "fast", "hierlr", *PEERS]
    parser.add_argument("--systems", nargs="+", default=usual, choices=[*PRESETS, *PEERS])
    parser.add_argument("--bucket", type=int, default=25, help="documents in each of the peers' cells")
    parser.add_argument("--cost", type=float, default=10, help="napkinXC's inverse regularisation")
    parser.add_argument("--cores", type=int, default=available_cores())
    options, stages = parser.parse_args(), {}
    spawn = multiprocessing.get_context("spawn")
    with TemporaryDirectory() as data, ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        pool.submit(write_splits, options.corpus, Path(data)).result()
        for system in options.systems:
            row = pool.submit(measure, system, Path(data), options).result()
            if "stages" in row:
                stages[system] = row.pop("stages")
            if system == options.systems[0]:
                print_row(options.corpus.stem, *row, heading=True)
            print_row(system, *row.values())
    print()
    print_row("job seconds", *STAGES, heading=True)
    for system, by_stage in stages.items():
        print_row(system, *(f"{by_stage[stage]:.1f}" for stage in STAGES))


if __name__ == "__main__":
    main()
