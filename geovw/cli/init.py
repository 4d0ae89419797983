"""`geovw init`."""

import json
import re
import shutil
import sys
from enum import StrEnum
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from geovw.errors import GeovwError


class Cluster(StrEnum):
    SLURM = "slurm"
    GENERIC = "generic"


def init(
    file: Annotated[str | None, typer.Argument(help="Your corpus. Default: the airports demo.")] = None,
    cluster: Annotated[Cluster, typer.Option(help="The cluster profile to write.")] = Cluster.SLURM,
) -> None:
    """Write a config.yaml and a cluster profile here, to edit. Nothing is overwritten."""
    from geovw.corpus.download import is_remote
    from geovw.pipeline.launch import bundled
    from geovw.pipeline.plan import BUILT_IN, expand
    from geovw.runtime.files import atomic_write

    config, profile, source = Path("config.yaml"), Path("profiles", cluster), file or BUILT_IN
    if file and config.exists():
        raise GeovwError(f"{config}: it exists and will not be overwritten. Add {file} under its `corpora`.")
    if not is_remote(source):
        expand(source)
    for target in (config, profile):
        if target.exists():
            print(f"Kept {target}.", file=sys.stderr)
            continue
        with atomic_write(target, replace=False) as draft:
            if target == config:
                draft.write_text(_config_text(source), "utf-8")
            else:
                _copy_to_edit(bundled(str(profile)), draft)
        print(f"Wrote {target}.", file=sys.stderr)
    print(f"Next: `geovw run`, or on a cluster `geovw run --profile {cluster}`.", file=sys.stderr)


def _config_text(source: str) -> str:
    """The corpus is named after its file. JSON's quoting is also YAML's."""
    name = "-".join(re.findall(r"\w+", Path(source).name.split(".")[0], re.ASCII)) or "corpus"
    template = Template(Path(__file__).with_name("new-study.yaml").read_text("utf-8"))
    return template.substitute(name=json.dumps(name), source=json.dumps(source, ensure_ascii=False))


def _copy_to_edit(source: Path, target: Path) -> None:
    """The installation's files may be read-only, and the copies must not be."""
    target.mkdir()
    for path in source.iterdir():
        copy = shutil.copyfile(path, target / path.name)
        copy.chmod(copy.stat().st_mode | (path.stat().st_mode & 0o111))
