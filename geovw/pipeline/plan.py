"""Naming the steps that a configuration needs. The rules in `workflow/rules/` run them.

A step is one stage with the settings that matter to it, and lives in `work/{corpus}/{stage}/{digest}/`. The digest
covers those settings and the steps before it, so configurations share exactly the work that is the same. The folder's
`step.json` records them for the step's jobs, each of which makes one numbered subfolder.
"""

import glob
from math import ceil
from pathlib import Path
from typing import Any

from geovw.corpus.download import is_remote
from geovw.errors import GeovwError
from geovw.pipeline.study import Configuration, Study
from geovw.pipeline.task import STEP_FILE, Needs, Task
from geovw.runtime.files import digest, write_json
from geovw.settings import Settings
from geovw.training.memory import fixed_bits

BUILT_IN = "airports"
MAX_READ_JOBS, MAX_TOKENS_JOBS = 128, 64
_WIKI_READ_JOBS = 8
_BYTES_A_TOKENS_JOB = 500 * 10**6
# What a download and the built-in corpus are taken to weigh, since jobs are laid out before either is opened.
_REMOTE_BYTES, _BUILT_IN_BYTES = 200 * 10**6, 10**6
# With the root's own job these make 2, 4, 8 and 32, which fill any usual number of cores.
_BATCHES_BY_BYTES = {10**5: 1, 8 * 10**6: 3, 2 * 10**9: 7}
_MOST_BATCHES = 31
_NOT_FOR_READING = {
    *("holdout_max", "label_keys", "cities", "user_point", "city_min_posts", "city_radius_km"),
    *("box", "near_city_km", "languages", "word_filter", "empty_filter", "bulk_filter"),
    *("personal", "folds", "fold", "copy_filter", "pile_filter", "max_uncertainty_km"),
}


class Plan:
    def __init__(self, study: Study, root: Path = Path()) -> None:
        """`root` holds `work/` and `results/`."""
        self.study, self.root = study, root
        self._corpora: dict[str, tuple[list[str], int]] = {}

    def result(self, configuration: Configuration) -> str:
        """The job that makes a configuration's result, named as if it had an output folder in `work/`."""
        name, settings = configuration.name, configuration.settings
        corpus, n_bytes = self.corpus(configuration.corpus)
        n_jobs = min(1 + n_bytes // _BYTES_A_TOKENS_JOB, MAX_TOKENS_JOBS)
        fields = settings.pick("fields", "optional_fields") if settings.fields is None else settings.pick("fields")
        needs = {
            "corpus": corpus,
            "tokens": self._step(configuration.corpus, "tokens", fields, {"corpus": corpus}, n_jobs),
        }
        features = settings.pick("words", "mentions", "bigrams", "character_grams", "min_users")
        if weighted := settings.method in ("lr", "embedding"):
            features |= settings.pick("weighting", "max_features", "feature_budget", "least_features")
        needs["features"] = self._step(name, "features", features, needs, weighted=weighted)
        needs["grid"] = self._grid(configuration, settings)
        if settings.method == "lr":
            needs["fits"] = self._fits(configuration, needs["features"], n_bytes)
        elif settings.method == "embedding":
            data = {"features": needs["features"], "grid": needs["grid"]}
            needs["embed"] = self._step(name, "embed", settings.pick("dimensions", "passes", "learning_rate"), data)
        else:
            needs["counts"] = self._step(name, "counts", settings.pick("frequency"), needs)
        cities = self.study.corpora[configuration.corpus].cities
        about: dict[str, Any] = {"folder": str(self.root / configuration.folder), "preset": configuration.preset}
        files = _existing([settings.geonames, cities])
        (job,) = self._step(
            name, "result", settings.model_dump(mode="json"), needs, files=files, cities=cities, **about
        )
        return job

    def corpus(self, name: str) -> tuple[list[str], int]:
        """The prepared corpus, and about how many bytes its sources have."""
        if name not in self._corpora:
            entry, reads, n_bytes = self.study.corpora[name], [], 0
            settings = {key: value for key, value in entry.reading().items() if key not in _NOT_FOR_READING}
            about: dict[str, Any] = {"fields": entry.fields or [], "files": _existing([entry.geo_tags])}
            if local := [path for source in entry.source if not is_remote(source) for path in expand(source)]:
                per_job = ceil(len(local) / MAX_READ_JOBS)
                sources = [local[first : first + per_job] for first in range(0, len(local), per_job)]
                reads = self._step(name, "read", settings, {}, len(sources), sources=sources, **about)
                files = [path for read in reads for path in Task(Path(read)).files]
                n_bytes = sum(path.stat().st_size for path in files) or _BUILT_IN_BYTES
            for source in filter(is_remote, entry.source):
                download = {"download": self._step(name, "download", {}, {}, source=source)}
                n_jobs = _WIKI_READ_JOBS if source.startswith("wikipedia:") else 1
                reads += self._step(name, "read", settings, download, n_jobs, **about)
                n_bytes += _REMOTE_BYTES
            about = {"hold_out_test": entry.hold_out_test, "files": _existing([*entry.labels, entry.cities])}
            self._corpora[name] = self._step(name, "corpus", entry.reading(), {"read": reads}, **about), n_bytes
        return self._corpora[name]

    def _grid(self, configuration: Configuration, settings: Settings) -> list[str]:
        shape = settings.pick("grid", "size", "sf", "depth", "leaf_documents", "kd_split")
        if settings.depth == 1:
            shape["sf"] = 1
        if "auto" not in (settings.size, settings.depth):
            shape["leaf_documents"] = 1
        cities = self.study.corpora[configuration.corpus].cities if settings.grid == "city" else None
        needs = {"corpus": self.corpus(configuration.corpus)[0]}
        return self._step(configuration.name, "grid", shape, needs, cities=cities, files=_existing([cities]))

    def _fits(self, configuration: Configuration, features: list[str], n_bytes: int) -> list[str]:
        """The root's job, then the batches of other parents."""
        settings = configuration.settings
        training = settings.pick("optimizer", "l2", "mem", "learning_rate", "negatives", "min_documents", "keep_vw")
        training |= settings.pick("vw_arguments")

        def fit(grid: Settings, passes: int, n_jobs: int, *, root: bool) -> list[str]:
            own = {"passes": passes, "bits": fixed_bits(settings, root=root)}
            needs = {"features": features, "grid": self._grid(configuration, grid)}
            return self._step(configuration.name, "fit", training | own, needs, n_jobs, root=root)

        # With a size given, the first level is the flat grid of that size, whose root every sf and depth can share.
        flat = settings if settings.size == "auto" else settings.model_copy(update={"depth": 1})
        fits = fit(flat, settings.passes, 1, root=True)
        if settings.depth != 1:
            by_size = next((n for most, n in _BATCHES_BY_BYTES.items() if n_bytes < most), _MOST_BATCHES)
            n_batches = self.study.entries.batches or by_size
            fits += fit(settings, settings.sub_passes or settings.passes, n_batches, root=False)
        return fits

    def _step(
        self, name: str, stage: str, settings: dict[str, Any], needs: Needs, n_shares: int = 1, **more: Any
    ) -> list[str]:
        """Record a step and return its jobs' folders. It keeps the `name` of the first configuration to ask."""
        step = {"stage": stage, "settings": settings, "needs": needs, "n_shares": n_shares, **more}
        folder = self.root / "work" / name.partition("/")[0] / stage / digest(step)
        if not (folder / STEP_FILE).exists():
            write_json((folder / STEP_FILE), {"name": name} | step)
        return [f"{folder}/{share}" for share in range(n_shares)]


def expand(source: str) -> list[str]:
    """The files that a name or a pattern stands for."""
    if Path(source).exists() or source == BUILT_IN:
        return [source]
    # Path.glob takes no absolute pattern.
    if matches := sorted(glob.glob(str(Path(source).expanduser()), recursive=True)):  # noqa: PTH207
        return matches
    raise GeovwError(f"{source}: there is no such file.")


def _existing(names: list[str | None]) -> list[str]:
    return [path for name in names if name and name != "geonames" for path in expand(name)]
