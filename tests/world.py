"""A small invented world whose texts tell where they are from, and ways to run geovw on it."""

import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

REPOSITORY = Path(__file__).parent.parent
TOWNS = {
    "Bergen": (60.39, 5.32, "fjord ferry herring"),
    "Buenos Aires": (-34.61, -58.38, "tango steak mate"),
    "Kyoto": (35.02, 135.75, "sushi shrine geisha"),
    "Nairobi": (-1.28, 36.82, "safari matatu ugali"),
    "Austin": (30.27, -97.74, "brisket taco longhorn"),
    "Porto": (41.15, -8.61, "francesinha douro tram"),
    "Munich": (48.14, 11.58, "pretzel isar beer"),
    "Perth": (-31.95, 115.86, "quokka swan surf"),
    "Suva": (-18.14, 178.43, "kava reef bula"),
    "Quebec": (46.81, -71.21, "poutine maple carnaval"),
    "Chennai": (13.09, 80.28, "dosa marina carnatic"),
    "Cusco": (-13.52, -71.97, "alpaca inca ceviche"),
}
COMMON = ["the", "a", "good", "day", "with", "friends", "rain", "today", "lunch", "walk", "near", "home", "again"]


def documents(n=1200, seed=0):
    """One text in eight has nothing but common words, so no model can be right much more than 89% of the time."""
    random, rows = np.random.default_rng(seed), []
    for number in range(n):
        name = list(TOWNS)[number % len(TOWNS)]
        lat, lon, local = TOWNS[name]
        words = list(random.choice(COMMON, 4))
        if random.random() > 1 / 8:
            words += [*random.choice(local.split(), 2), *["in " + name] * (random.random() < 0.3)]
        point = (np.array([lat, lon]) + random.normal(0, 0.08, 2)).round(5)
        rows.append((f"doc-{seed}-{number}", " ".join(random.permutation(words)), *point))
    return pd.DataFrame(rows, columns=["id", "text", "lat", "lon"])


def command(*arguments):
    return [sys.executable, "-m", "geovw", *map(str, arguments)]


def geovw(*arguments, status=0, **options):
    """Run the command line, and check its exit status and that it shows no traceback."""
    done = subprocess.run(command(*arguments), capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def write_study(folder, corpora, experiments, **more):
    (folder / "config.yaml").write_text(yaml.safe_dump({"corpora": corpora, "experiments": experiments, **more}))


def run_here(folder, corpus, preset, **settings):
    """Run a configuration's jobs in this process, which spares a test their start-up. Returns the result's folder."""
    from geovw.pipeline.direct import run_directly
    from geovw.pipeline.plan import Plan
    from geovw.pipeline.study import Study

    corpus = corpus if isinstance(corpus, dict) else {"source": os.fspath(corpus)}
    study = Study({"corpora": {"corpus": corpus}, "experiments": {"model": {"preset": preset, **settings}}})
    ((result, configuration),) = study.configurations.items()
    with chdir(folder):
        run_directly(Path(Plan(study).result(configuration)), cores=2)
    return folder / result


def training(corpus, output, *more):
    """The arguments of a `geovw train` that makes the same model as the `model` fixture."""
    return ["train", corpus, "-o", output, "--set", "hold_out_test=true", *more]


def drafts(folder):
    return list(folder.rglob(".draft-*"))


def jobs_in(folder):
    """The outputs of finished jobs, as the workflow names them."""
    return [output.relative_to(folder) for output in folder.glob("work/*/*/*/[0-9]*")]
