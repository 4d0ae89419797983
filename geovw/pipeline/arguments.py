"""What `geovw run` adds to the arguments that it passes to Snakemake."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import pairwise, takewhile
from pathlib import Path

import platformdirs

from geovw.errors import GeovwError
from geovw.pipeline.launch import bundled

_PLUGINS = {"slurm": "snakemake_executor_plugin_slurm", "generic": "snakemake_executor_plugin_cluster_generic"}


def completed(typed: Sequence[str]) -> list[str]:
    """The user's arguments with profiles found, and with the built-in study and all cores where they name none."""
    words, options = list(takewhile(lambda word: word != "--", typed)), list[str]()
    for word in words:
        options += word.split("=", 1) if re.match("--(profile|directory)=", word) else [word]
    folder, on_slurm = Path(), False
    for position, (option, value) in enumerate(pairwise(options), 1):
        if option == "--profile":
            options[position] = _profile(value)
            on_slurm = Path(value).name == "slurm"
        elif option in ("--directory", "-d"):
            folder = Path(value)
    if not (folder / "config.yaml").exists() and not _has(options, "--configfile"):
        options += ["--configfile", str(bundled("config.yaml"))]
    if not _has(options, r"--cores|-[a-z]*c(\d+|all)?$|--jobs|-j|--profile|--executor"):
        options += ["--cores", "all"]
    if on_slurm and not _has(options, "--slurm-status-command") and _slurm_keeps_no_accounts():
        options += ["--slurm-status-command", "squeue"]
    return [*options, *typed[len(words) :]]


def asks_for_snakemakes_log(arguments: Sequence[str]) -> bool:
    return _has(arguments, r"--(verbose|printshellcmds|quiet|debug|logger|dry-?run|touch)|-[a-zA-Z]*[npq]")


def _slurm_keeps_no_accounts() -> bool:
    """The plugin asks sacct wherever it is installed, and without accounts would never see a job end."""
    if not shutil.which("sacct"):
        return False
    asked = subprocess.run(["sacct", "--noheader", "--starttime", "now"], capture_output=True, text=True, check=False)
    return "accounting storage is disabled" in asked.stderr


def _has(arguments: Sequence[str], pattern: str) -> bool:
    return any(re.match(pattern, argument) for argument in arguments)


def _profile(name: str) -> str:
    """One of geovw's cluster profiles, unless the user has one of that name. Other names are Snakemake's to find."""
    ours = name.removeprefix("profiles/").rstrip("/")
    if ours not in _PLUGINS:
        return name
    if not find_spec(_PLUGINS[ours]):
        package = _PLUGINS[ours].replace("_", "-")
        raise GeovwError(f"The {ours} profile needs a plugin from geovw's `cluster` extra. Run: pip install {package}")
    configured = [platformdirs.user_config_path("snakemake"), platformdirs.site_config_path("snakemake")]
    places = [Path("profiles", ours), *(folder / ours for folder in configured), bundled(f"profiles/{ours}")]
    return str(next(place for place in places if place.is_dir()))
