"""Options that several subcommands share."""

from collections.abc import Iterable, Iterator, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from geovw.errors import GeovwError

if TYPE_CHECKING:
    from geovw.corpus.settings import CorpusSettings

Batch = TypeVar("Batch", bound=Sized)

# As in `geovw.geo.sphere`, which a command would have to load NumPy to read.
USUAL_NEAR_KM = 161.0

ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder, or `world` for the built-in one.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")
]
WithinOption = Annotated[
    str | None, typer.Option(metavar="REGION", help="Answer only in these countries (DE,AT) or this box (S,W,N,E).")
]
GraphOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Other people's posts, for a model that uses the mention graph."),
]


def assigned(assignments: list[str] | None) -> dict[str, Any]:
    """Values stay text, which the settings' own types convert. `null` is none, and `[a, b]` is `a,b`."""
    values: dict[str, Any] = {}
    for assignment in assignments or []:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise GeovwError(f"--set {assignment}: write it as KEY=VALUE.")
        is_list = value.startswith("[") and value.endswith("]")
        values[key] = None if value == "null" else value[1:-1] if is_list else value
    return values


def corpus_settings(assignments: list[str] | None) -> "CorpusSettings":
    from geovw.corpus.settings import CorpusSettings
    from geovw.settings import validated

    return validated(CorpusSettings, assigned(assignments), "--set")


def names(typed: str | None) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in (typed or "").split(",") if name.strip()))


def with_progress(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Count the rows on a terminal as they go by."""
    from tqdm import tqdm

    with tqdm(unit=" rows", unit_scale=True, delay=1, leave=False, disable=None) as bar:
        for batch in batches:
            yield batch
            bar.update(len(batch))
