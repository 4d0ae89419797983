"""The `geovw` command. Each subcommand imports what it needs when it runs, so that all of them start quickly."""

import os
import sys
from typing import Annotated

import typer

import geovw
from geovw.cli import cells, evaluate, init, predict, serve, study, train, wnut
from geovw.errors import reported_briefly

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(train.train)
app.command()(predict.predict)
app.command()(evaluate.evaluate)
app.command()(train.calibrate)
app.command()(serve.serve)
app.command()(cells.cells)
app.command()(study.inspect)
app.command()(init.init)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(study.run)
app.add_typer(wnut.app, name="wnut")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"geovw {geovw.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Learn from geotagged documents where on Earth a text is about or from."""


def main() -> None:
    try:
        with reported_briefly():
            app(prog_name="geovw")
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
