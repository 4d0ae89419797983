"""The `geovw` command. Each subcommand imports what it needs when it runs, so that all of them start quickly."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

import geovw
from geovw.cli import cells, evaluate, init, predict, serve, study, tag, train, wnut
from geovw.errors import reported_briefly
from geovw.runtime.publishing import naming_failures

# Importing numba makes very many objects and no garbage. At Python's usual threshold of a few hundred, searching them
# again and again, and once more at exit, is a sixth of the time that one text takes.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(train.train)
app.command()(predict.predict)
app.command()(tag.tag)
app.command()(evaluate.evaluate)
app.command()(train.calibrate)
app.command()(train.audit)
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


class _Terminated(BaseException):
    """SIGTERM, as an exception, so that drafts are removed on the way out."""


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    raise _Terminated


def _buffer_standard_output() -> None:
    """Under PYTHONUNBUFFERED, Python loses in silence whatever a full disk does not take of a write."""
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        buffered = io.BufferedWriter(io.FileIO(sys.stdout.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffered, sys.stdout.encoding, sys.stdout.errors, line_buffering=True)


def _flush_standard_output() -> None:
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        # Python would complain a second time when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    _buffer_standard_output()
    signal.signal(signal.SIGTERM, _terminate)
    try:
        with reported_briefly():
            try:
                app(prog_name="geovw")
            finally:
                with naming_failures("standard output"):
                    _flush_standard_output()
    except BrokenPipeError:
        pass  # The reader, such as `head`, has had enough.
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)
