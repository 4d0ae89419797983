"""Training one model: a study of one configuration, made by the same stages as any other."""

import filecmp
import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geovw.corpus.dataframe import is_frame, write_frame
from geovw.corpus.download import fetch, is_remote
from geovw.corpus.parts import read_tally
from geovw.errors import GeovwError, did_you_mean
from geovw.evaluation.summary import training_summary
from geovw.pipeline.direct import run_directly
from geovw.pipeline.launch import LOCK_FILE, run_with_progress, with_advice
from geovw.pipeline.plan import BUILT_IN, Plan, expand
from geovw.pipeline.study import Configuration, CorpusEntry, Study
from geovw.runtime.files import DRAFT_PREFIX, discard, file_lock, read_json, remove_drafts, write_json
from geovw.runtime.publishing import published
from geovw.runtime.store import check_replaceable, open_model, publish
from geovw.runtime.threads import available_cores
from geovw.settings import Settings, from_preset, validated

if TYPE_CHECKING:
    import pandas as pd

    from geovw.model.model import Model

Source = str | os.PathLike[str]

# Beyond this, starting jobs is a small part of the time, and Snakemake keeps them within the memory.
MOST_BYTES_IN_ONE_PROCESS = 400 * 10**6
_CONFIG_FILE = "geovw-train.json"
_FRAME_FILE = "documents.parquet"
_KEPT_VW = re.compile(r"\d+\.(vw|model)|(features|labels|rows)\.parquet")
_STUDY_KEYS = ("batches", "max_memory_mb")
_CORPUS_KEYS = set(CorpusEntry.model_fields) - {"source", "fields", "predictions", "map_text"}


def train(
    corpus: "Source | Sequence[Source] | pd.DataFrame",
    output: Source,
    *,
    preset: str = "full",
    fields: Sequence[str] | None = None,
    cores: int | None = None,
    workdir: Source | None = None,
    quiet: bool = False,
    **settings: Any,
) -> "Model":
    """Train on files, URLs or a DataFrame with `text`, `lat` and `lon`; save the model in `output`, and open it.

    Further keywords are model or corpus settings. Work is kept in `workdir` if one is given, and otherwise in
    `output.work` until training succeeds, so that a run which was cut short goes on where it stopped.

    >>> import geovw, pandas as pd, tempfile
    >>> towns = {"fjord ferry": (60.39, 5.32), "tango steak": (-34.6, -58.38)}
    >>> posts = pd.DataFrame([(text, *point) for text, point in towns.items()] * 30, columns=["text", "lat", "lon"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model = geovw.train(posts, f"{folder}/model", preset="text", quiet=True)
    ...     model.predict(["a ferry", "Tango!"])[["lat", "lon", "country"]]
         lat    lon country
    0  60.39   5.32      NO
    1 -34.60 -58.38      AR
    """
    from geovw.model.model import load

    named = settings if fields is None else settings | {"fields": fields}
    train_model(corpus, Path(output), preset, named, cores, Path(workdir) if workdir else None, quiet=quiet)
    return load(output)


def train_model(
    corpus: Any,
    output: Path,
    preset: str,
    settings: dict[str, Any],
    cores: int | None,
    workdir: Path | None,
    *,
    quiet: bool,
) -> tuple[Path, Path]:
    """Returns the folders of the result and of the prepared corpus, which last only if `workdir` is given."""
    check_replaceable(output)
    output = output.resolve()
    folder = (workdir or output.with_name(f"{output.name}.work")).resolve()
    named = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
    sources = [str(folder / _FRAME_FILE)] if is_frame(corpus) else _absolute(named)
    config = _config(sources, preset, settings)
    study = Study(config)
    ((result, configuration),) = study.configurations.items()
    if configuration.settings.keep_vw:
        _vw_folder(output)
    _check_workdir(folder, output)
    # Here the user sees a download's progress, and the job then finds it in the cache.
    config["corpora"]["corpus"]["source"] = [fetch(name, quiet=quiet) if is_remote(name) else name for name in sources]
    folder.mkdir(parents=True, exist_ok=True)
    # Snakemake works in a subfolder under its own lock. This one also covers what happens before and after.
    with file_lock(folder / LOCK_FILE, wait=False):
        remove_drafts(folder)
        write_json(folder / _CONFIG_FILE, config)
        if is_frame(corpus):
            _write_if_changed(corpus, folder / _FRAME_FILE)
        (run := folder / "run").mkdir(exist_ok=True)
        _discard_if_damaged(run / result)
        _make(study, configuration, run, cores or available_cores(), quiet=quiet)
        _deliver(run / result, output)
        metrics = read_json(run / result / "metrics.json")
        prepared = run / metrics["work"]["corpus"][0]
        if not quiet:
            _summarise(metrics, prepared, output)
        if workdir is None:
            # The config goes last, as it marks the folder as ours.
            discard(run)
            (folder / _FRAME_FILE).unlink(missing_ok=True)
            shutil.rmtree(folder)
    return run / result, prepared


def _make(study: Study, configuration: Configuration, run: Path, cores: int, *, quiet: bool) -> None:
    plan, sources = Plan(study, run), study.corpora[configuration.corpus].source
    if any(map(is_remote, sources)) or plan.corpus(configuration.corpus)[1] > MOST_BYTES_IN_ONE_PROCESS:
        arguments = [f"{configuration.folder}/metrics.json", "--configfile", f"../{_CONFIG_FILE}"]
        # SNAKEMAKE_PROFILE may name a cluster, which is for studies.
        run_with_progress([*arguments, "--profile", "none", "--cores", str(cores)], run, quiet=quiet)
        return
    try:
        run_directly(Path(plan.result(configuration)), cores, study.max_memory_mb or 0, quiet=quiet)
    except GeovwError as error:
        raise GeovwError(with_advice(str(error))) from error


def _check_workdir(folder: Path, output: Path) -> None:
    if folder.is_relative_to(output) or output.is_relative_to(folder / "run"):
        raise GeovwError(f"{folder}: the work and the model need separate folders. Name another with --workdir.")
    if not folder.exists() or (folder / _CONFIG_FILE).exists():
        return
    if any(path.name != LOCK_FILE and not path.name.startswith(DRAFT_PREFIX) for path in folder.iterdir()):
        raise GeovwError(f"{folder}: it holds files that are not geovw's. Name an empty folder with --workdir.")


def _write_if_changed(frame: "pd.DataFrame", target: Path) -> None:
    """A file with a new date would make Snakemake repeat every job."""
    fresh = target.with_name(f"{DRAFT_PREFIX}new-{target.name}")
    write_frame(frame, fresh)
    if target.exists() and filecmp.cmp(fresh, target, shallow=False):
        fresh.unlink()
    else:
        fresh.replace(target)


def _discard_if_damaged(result: Path) -> None:
    """Snakemake looks only at whether files exist, and a delivered model shares its files with this one."""
    try:
        open_model(result / "model")
    except GeovwError:
        discard(result)
        remove_drafts(result.parent)


def _absolute(names: Sequence[Any]) -> list[str]:
    """The workflow runs in another folder."""
    return [
        path if is_remote(path) or (path == BUILT_IN and not Path(path).exists()) else str(Path(path).absolute())
        for name in map(os.fspath, names)
        for path in ([name] if is_remote(name) else expand(name))
    ]


def _config(sources: list[str], preset: str, settings: dict[str, Any]) -> dict[str, Any]:
    known = {*Settings.model_fields, *_CORPUS_KEYS, *_STUDY_KEYS}
    for key in settings.keys() - known:
        raise GeovwError(f"There is no setting {key!r}. {did_you_mean(key, known)}")
    typed = {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in settings.items()}
    chosen = {key: value for key, value in typed.items() if key in Settings.model_fields}
    model = from_preset(preset, chosen).pick(*chosen)
    chosen = {"source": sources, "hold_out_test": False} | {key: typed[key] for key in typed.keys() & _CORPUS_KEYS}
    corpus = validated(CorpusEntry, chosen, "settings").model_dump(mode="json", include=set(chosen))
    for values, key in [(model, "geonames"), (corpus, "geo_tags"), (corpus, "cities"), (corpus, "labels")]:
        if values.get(key) and values[key] != "geonames":
            values[key] = _absolute(values[key]) if key == "labels" else _absolute([values[key]])[0]
    corpus["fields"] = model.pop("fields", None)
    study = {key: typed[key] for key in typed.keys() & _STUDY_KEYS}
    return {"corpora": {"corpus": corpus}, "experiments": {"model": {"preset": preset} | model}} | study


def _deliver(result: Path, output: Path) -> None:
    manifest, arrays = open_model(result / "model")
    publish(arrays, manifest, output, keep=True)
    if (result / "vw").exists():
        with published(_vw_folder(output)) as draft:
            shutil.copytree(result / "vw", draft)


def _vw_folder(output: Path) -> Path:
    """Where `keep_vw` puts VW's files. They describe single documents, so they stay out of the model."""
    folder = output.with_name(f"{output.name}.vw")
    if folder.exists() and (folder.is_file() or not all(_KEPT_VW.fullmatch(path.name) for path in folder.iterdir())):
        raise GeovwError(
            f"{folder}: it exists and holds something other than VW's files, so it will not be overwritten."
        )
    return folder


def _summarise(metrics: dict[str, Any], prepared: Path, output: Path) -> None:
    tally = read_tally(prepared)
    trained = f"Trained {output} on {metrics['n_train']:,} documents, in {metrics['n_cells']:,} cells."
    print(trained, *training_summary(metrics), tally.people, *tally.lines(), sep="\n", file=sys.stderr)
