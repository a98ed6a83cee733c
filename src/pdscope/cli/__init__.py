"""The `pdscope` command. Its modules import heavy libraries only inside a command."""

import atexit
import gc
import sys
from typing import Annotated

import typer

import pdscope
from pdscope.cli import assess, importers, magnify, shortform, study
from pdscope.core.errors import InputError
from pdscope.study.system import missing_library

app = typer.Typer(
    help="Measure Parkinson's disease from phone videos and rating tables. For research only.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(shortform.app, name="shortform")
app.command()(assess.assess)
app.command()(magnify.magnify)
app.add_typer(importers.app, name="import")
for command in study.init, study.check, study.upgrade, study.prune:
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"pdscope {pdscope.__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, help="Show the version.")


@app.callback()
def _options(version: Annotated[bool, _VERSION] = False) -> None:
    pass


def main() -> None:
    """Run the command, and turn a failure that the user can correct into one message."""
    atexit.register(gc.freeze)  # a last search of the libraries' objects for garbage takes 0.1 s
    try:
        app()
    except InputError as error:
        sys.exit(f"error: {error}")
    except ImportError as error:
        if advice := missing_library(error):
            sys.exit(f"error: {advice}")
        raise
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
