"""`geovw serve`."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from geovw.cli.options import ModelFolder
from geovw.errors import GeovwError

_EXTRA = ("fastapi", "fastapi_offline", "uvicorn")


def serve(
    folder: ModelFolder,
    host: Annotated[str, typer.Option(help="The address to listen on. There is no login.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that the server is reached by. May be repeated.")
    ] = None,
) -> None:
    """Answer in a browser, on a map, and through a JSON API."""
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise GeovwError(f"The server needs {missing[0]}. In geovw's checkout, run: pip install '.[serve]'")

    from geovw.model.model import load
    from geovw.web.server import run_server

    with suppress(KeyboardInterrupt):
        run_server(load(folder), host, port, allow_host or [])
