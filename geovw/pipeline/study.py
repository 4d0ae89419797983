"""A study as `config.yaml` describes it: corpora, experiments, and the configurations that their sweeps make."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import psutil
import yaml
from pydantic import BaseModel, ConfigDict, Field, field_validator

from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError, did_you_mean
from geovw.runtime.files import digest
from geovw.settings import PRESETS, Settings, from_preset, validated
from geovw.training.vw_options import extra_arguments

NAME = r"[A-Za-z0-9_][A-Za-z0-9_-]*"
IN_PATH = ("grid", "size", "sf", "depth")
MAX_CONFIGURATIONS = 10_000
_LIST_VALUED = {"fields", "optional_fields", "evidence", "also_keep"}


class CorpusEntry(CorpusSettings):
    source: tuple[str, ...] = Field(
        min_length=1, description="Files, folders or patterns; URLs; `wikipedia:simplewiki`; or `airports`."
    )
    fields: tuple[str, ...] | None = Field(None, description="Metadata columns that experiments learn from.")
    hold_out_test: bool = Field(True, description="Derive a test split where the corpus has no splits.")
    predictions: dict[str, str] = Field({}, description="Other systems' answer files by name, for the report.")
    map_text: str | None = Field(None, description="The text whose cells the report maps. Default: a test document.")

    @field_validator("source", "fields", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    def reading(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(CorpusSettings.model_fields))


class StudyEntries(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    corpora: dict[str, dict[str, Any] | str] = Field(min_length=1, description="Each corpus's source and settings.")
    experiments: dict[str, dict[str, Any] | None] = Field(
        {"full": None}, min_length=1, description="Each experiment's `preset`, its `corpora`, and settings to change."
    )
    select_by: Literal["acc161", "mean_km", "median_km"] = Field(
        "acc161", description="The dev figure that picks the best configuration of each experiment and grid."
    )
    batches: int | None = Field(
        None, ge=1, le=200, description="Jobs that train a model's parents. Default: by the corpus's size."
    )
    max_memory_mb: int | None = Field(
        None, ge=1, description="The most memory that a job may have. Default: this machine's; on a cluster, any."
    )


class Configuration(NamedTuple):
    corpus: str
    experiment: str
    """With any swept settings that the rest of the path does not show, as in `hierlr.beam-5`."""
    preset: str
    settings: Settings

    @property
    def name(self) -> str:
        grid, size, sf, depth = (_slug(getattr(self.settings, name)) for name in IN_PATH)
        return f"{self.corpus}/{self.experiment}/{grid}-{size}/sf{sf}-d{depth}"

    @property
    def folder(self) -> str:
        return f"results/{self.name}"


class Study:
    """Everything is checked here, before any job runs."""

    def __init__(self, config: dict[str, Any], *, on_this_machine: bool = True) -> None:
        self.entries = validated(StudyEntries, config, "config")
        for name in [*self.entries.corpora, *self.entries.experiments]:
            if not re.fullmatch(NAME, name):
                raise GeovwError(f"config: the name {name!r} is part of paths, so use letters, digits, - and _ only.")
        machine_mb = psutil.virtual_memory().total // 10**6 if on_this_machine else None
        self.max_memory_mb = self.entries.max_memory_mb or machine_mb
        self.corpora = {
            name: validated(CorpusEntry, {"source": entry} if isinstance(entry, str) else entry, f"corpus {name}")
            for name, entry in self.entries.corpora.items()
        }
        self.configurations = {
            configuration.folder: configuration
            for name in self.entries.experiments
            for configuration in self._sweep(name)
        }

    def find(self, corpus: str, experiment: str, grid: str, size: str, sf: str, depth: str) -> Configuration:
        """The configuration that a result's path names, whether or not the study lists it."""
        folder = f"results/{corpus}/{experiment}/{grid}-{size}/sf{sf}-d{depth}"
        if folder in self.configurations:
            return self.configurations[folder]
        name, *suffixes = re.split(r"\.(?=[a-z][a-z0-9_]*-)", experiment)
        if name not in self.entries.experiments and name not in PRESETS:
            known = [*self.entries.experiments, *PRESETS]
            raise GeovwError(f"{folder}: there is no experiment or preset {name!r}. {did_you_mean(name, known)}")
        preset, _, fixed, _ = self._parts(name)
        named = {key: _unslug(key, value) for key, value in (suffix.split("-", 1) for suffix in suffixes)}
        named |= {"grid": grid, "size": size, "sf": sf, "depth": depth}
        return self._configuration(corpus, experiment, preset, fixed | named, folder)

    def answer_files(self) -> list[Path]:
        """Other systems' predictions, which the report compares."""
        paths = []
        for corpus, entry in self.corpora.items():
            for system, name in entry.predictions.items():
                from geovw.evaluation.rivals import Rival

                paths.append(Path(name).expanduser())
                if not paths[-1].is_file():
                    raise GeovwError(f"corpus {corpus}, predictions of {system!r}: there is no file {name}.")
                Rival(paths[-1], entry.max_bad_share)  # Raises now what would else end the last job.
        return paths

    def _parts(self, name: str) -> tuple[str, list[str], dict[str, Any], dict[str, list[Any]]]:
        """An experiment's preset, corpora, fixed settings and swept settings."""
        entry = dict(self.entries.experiments.get(name) or {})
        preset, corpora = str(entry.pop("preset", name)), entry.pop("corpora", list(self.corpora))
        swept = {key: value for key, value in entry.items() if _is_sweep(key, value)}
        fixed = {key: value for key, value in entry.items() if key not in swept}
        return preset, [corpora] if isinstance(corpora, str) else corpora, fixed, swept

    def _sweep(self, name: str) -> Iterator[Configuration]:
        preset, corpora, fixed, swept = self._parts(name)
        combinations = list(itertools.islice(itertools.product(corpora, *swept.values()), MAX_CONFIGURATIONS + 1))
        if not 0 < len(combinations) <= MAX_CONFIGURATIONS:
            raise GeovwError(f"experiment {name}: its lists must make 1 to {MAX_CONFIGURATIONS:,} configurations.")
        for corpus, *values in combinations:
            chosen = dict(zip(swept, values, strict=True))
            suffix = "".join(f".{key}-{_slug(value)}" for key, value in chosen.items() if key not in IN_PATH)
            where = ", ".join([f"experiment {name}", *(f"{key} {value}" for key, value in chosen.items())])
            yield self._configuration(corpus, name + suffix, preset, fixed | chosen, where)

    def _configuration(
        self, corpus: str, experiment: str, preset: str, overrides: dict[str, Any], where: str
    ) -> Configuration:
        if corpus not in self.corpora:
            raise GeovwError(f"{where}: there is no corpus {corpus!r}. {did_you_mean(str(corpus), self.corpora)}")
        settings = from_preset(preset, {"fields": self.corpora[corpus].fields} | overrides, where)
        extra_arguments(settings.vw_arguments, settings.optimizer, where)
        return Configuration(corpus, experiment, preset, settings)


def _is_sweep(key: str, value: Any) -> bool:
    """A list is a sweep, except that a setting which is itself a list needs a list of lists."""
    return isinstance(value, list) and (key not in _LIST_VALUED or any(isinstance(item, list) for item in value))


def _slug(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "+".join(map(_slug, value)) or "none"
    if isinstance(value, bool) or value is None:
        return "null" if value is None else str(value).lower()
    text = f"{value:.12g}" if isinstance(value, float) else str(value)
    return text if re.fullmatch(r"[A-Za-z0-9_.+-]+", text) else digest(text)


def _unslug(key: str, text: str) -> Any:
    if key in _LIST_VALUED:
        return [] if text == "none" else text.split("+")
    return yaml.safe_load(text)
