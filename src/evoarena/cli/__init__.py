"""The command line. Commands import what they need when they run, so that --help answers at once."""

import os
import sys
from collections.abc import Sequence

import typer

from evoarena.cli import comparing, exporting, inspecting, predicting, training, viewing
from evoarena.errors import UserError

app = typer.Typer(
    help="Evolve small brains for small games, fast, and get an honest score.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("train")(training.train)
app.command("compare")(comparing.compare)
app.command("list")(inspecting.list_all)
app.command("evaluate")(inspecting.evaluate)
app.command("predict")(predicting.predict)
app.command("export")(exporting.export)
app.command("report")(viewing.report)
app.command("watch")(viewing.watch)
app.command("play")(viewing.play)


def main(arguments: Sequence[str] | None = None) -> None:
    # As with `python train.py`, --env module:ID may name a file in the current folder. It comes last in the
    # path, so that no file there can take the place of an installed module.
    sys.path.append(os.getcwd())
    try:
        app(arguments, prog_name="evoarena")
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
