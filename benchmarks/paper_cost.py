"""How much longer the paper's settings take to fit than `hierlr`'s.

    python benchmarks/paper_cost.py CORPUS

It fits all of `hierlr`, but only the root and a sample of the other parents of `paper`, which still takes
12 GB and several minutes.
"""

import argparse
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from studies import make, source

from geovw.grids.tree import Tree
from geovw.pipeline.plan import Plan
from geovw.pipeline.study import Study
from geovw.pipeline.task import Task
from geovw.runtime.files import read_json
from geovw.runtime.store import load
from geovw.training.parameters import Fitted

SAMPLE_ONE_IN = 60


def fit(corpus: str, preset: str, batches: int) -> None:
    """Fit the root and one batch of the other parents, and scale the batch's time by the number of parents."""
    config = {"corpora": {"corpus": corpus}, "experiments": {preset: None}, "batches": batches}
    study = Study(config)
    result = Task(Path(Plan(study).result(*study.configurations.values())))
    root, *_, batch = result.folders("fits")
    make(config, [str(root), str(batch), str(result.folder("grid"))], Path.cwd())
    root_seconds, seconds = (read_json(job / ".record.json")["costs"][str(job)]["seconds"] for job in (root, batch))
    n_parents, n_fitted = (
        (load(result.folder("grid"), "tree", Tree).n_children[1:] > 1).sum(),
        len(load(batch, "fitted", Fitted).parent),
    )
    print(
        f"{preset}: root {root_seconds:.0f} s; {n_fitted:,} of {n_parents:,} other parents {seconds:.0f} s; "
        f"in all {root_seconds + seconds * n_parents / n_fitted:,.0f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    corpus = source(parser.parse_args().corpus)
    with TemporaryDirectory() as folder, chdir(folder):
        fit(corpus, "hierlr", 1)
        fit(corpus, "paper", SAMPLE_ONE_IN)


if __name__ == "__main__":
    main()
