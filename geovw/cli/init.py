"""`geovw init`."""

import json
import re
import shutil
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from geovw.errors import GeovwError

_CONFIG = """\
# The study that `geovw run` carries out. Remove the # from a setting to use it; a mistyped one is refused at once.

corpora:
  {name}:
    # A file, folder or pattern, a list of them, or a URL. `geovw inspect FILE` shows what is read from one.
    source: {source}

    # Columns with the usual names (text, lat, latitude, lon, lng, user, ...) are found. Name any others.
    # text_column: message
    # lat_column: y
    # lon_column: x
    # user_column: author # One author's documents are never split between training and test.

    # Further columns to learn from. The model will then need them to predict.
    # fields: [user_location, time_zone]

    # Unless there is a `split` column, a tenth of the rows is held out for dev and a tenth for test.
    # split_by: date # Hold out the newest rows, if the model is meant for documents yet to come.

# An experiment names a preset (by default, its own name) and may change its settings.
experiments:
  nb: # Naive Bayes, as a baseline.
  hierlr: # The hierarchy of cells alone.
  full: # Refined by similar documents and by place names. Usually the best.

  # A list is a sweep, and dev picks the best. Smaller cells are more exact, and need more documents.
  # tuned: {{ preset: full, leaf_documents: [10, 20, 50] }}

select_by: acc161 # The dev figure that decides a sweep: acc161, mean_km or median_km.

# The most memory that one job may have. On a cluster, set it to that of the largest node.
# max_memory_mb: 16000
"""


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
    return _CONFIG.format(name=json.dumps(name), source=json.dumps(source, ensure_ascii=False))


def _copy_to_edit(source: Path, target: Path) -> None:
    """The installation's files may be read-only, and the copies must not be."""
    target.mkdir()
    for path in source.iterdir():
        copy = shutil.copyfile(path, target / path.name)
        copy.chmod(copy.stat().st_mode | (path.stat().st_mode & 0o111))
