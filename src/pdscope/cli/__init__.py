"""The `pdscope` command. Its modules import heavy libraries only inside a command."""

import atexit
import gc
import sys

import typer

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
app.command()(study.init)
app.command()(study.check)


def main() -> None:
    """Run the command, and turn a failure that the user can mend into one message."""
    atexit.register(gc.freeze)  # a last search of the libraries' objects for garbage takes 0.1 s
    try:
        app()
    except InputError as error:
        sys.exit(f"error: {error}")
    except ImportError as error:
        if cure := missing_library(error):
            sys.exit(f"error: {cure}")
        raise
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
