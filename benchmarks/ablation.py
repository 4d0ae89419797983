"""What each part of the `full` preset adds, on dev, as a Markdown table of acc@161 / mean km / median km.

    python benchmarks/ablation.py airports posts.parquet posts.parquet:user_location,lang

Names after a colon are metadata fields.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from studies import make, print_row, source

from geovw.pipeline.study import Study
from geovw.runtime.files import read_json

PARTS = {
    "best cell": {"evidence": [], "combine": "cell"},
    "blend of cells": {"evidence": []},
    "+ neighbours": {"evidence": ["neighbours"]},
    "+ places alone": {"evidence": ["places"]},
    "+ both (`full`)": {},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+")
    typed = [name.partition(":") for name in parser.parse_args().corpora]
    corpora = {
        f"c{number}": {"source": source(name), "fields": fields.split(",") if fields else []}
        for number, (name, _, fields) in enumerate(typed)
    }
    experiments = {f"e{number}": {"preset": "full", **changes} for number, changes in enumerate(PARTS.values())}
    config = {"corpora": corpora, "experiments": experiments, "batches": 1}
    files = {(it.corpus, it.experiment): f"{it.folder}/metrics.json" for it in Study(config).configurations.values()}
    with TemporaryDirectory() as folder:
        make(config, list(files.values()), Path(folder))
        print_row("corpus", *PARTS, heading=True)
        for corpus, (name, _, fields) in zip(corpora, typed, strict=True):
            scores = [read_json(Path(folder, files[corpus, experiment]))["dev"] for experiment in experiments]
            cells = ["{acc161:.1f} / {mean_km:,.0f} / {median_km:,.1f}".format(**each) for each in scores]
            print_row(Path(name).stem + " with fields" * bool(fields), *cells)


if __name__ == "__main__":
    main()
