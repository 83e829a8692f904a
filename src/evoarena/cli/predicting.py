"""The command that applies a champion to a table."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from evoarena.cli.parsing import Champion
from evoarena.errors import UserError

Text = str | None


def predict(
    run: Champion,
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV or FANN file with the champion's inputs.")],
    decimal: Annotated[
        Text, Option(metavar=".|,", help="The decimal mark, if the file leaves doubt.")
    ] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 02/03/2024.")
    ] = None,
    separator: Annotated[Text, Option(metavar="SIGN", help="What stands between cells.")] = None,
    header_line: Annotated[int | None, Option(metavar="N", help="The line of the column names.")] = None,
    charset: Annotated[Text, Option(metavar="NAME", help="The text encoding, such as cp1251.")] = None,
) -> None:
    """Print a file's rows as CSV, with the champion's prediction for each."""
    options: Any = {name: value for name, value in locals().items() if name not in ("run", "file")}

    from evoarena.prediction import read_and_predict, to_standard_error
    from evoarena.tables import write_predictions

    table, predictions = read_and_predict(run, file, to_standard_error, options)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        write_predictions(table, predictions, sys.stdout)
        sys.stdout.flush()  # here, where Typer still handles a closed pipe
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"Cannot write the predictions: {error.strerror}.") from error
