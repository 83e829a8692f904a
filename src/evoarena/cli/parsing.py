"""Options that several commands share."""

import ast
from typing import Annotated, Any

from typer import Argument, Option

from evoarena.errors import UserError

_WORDS = {"true": True, "false": False, "none": None, "null": None}

Champion = Annotated[str, Argument(metavar="RUN", help="A run folder, a champion file or zoo:ID/agent.")]
Env = Annotated[str | None, Option(metavar="ID", help="Any Gymnasium id, module:ID too.")]
EnvArgs = Annotated[
    list[str] | None, Option("--env-arg", metavar="KEY=VALUE", help="An argument of the env.")
]
Workers = Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all.")]


def pairs(texts: list[str] | None, option: str) -> dict[str, Any]:
    """KEY=VALUE options as a dict. A value is a Python literal, or else text."""
    found = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise UserError(f"{option} takes KEY=VALUE, not {text!r}.")
        try:
            found[key] = _WORDS[value.lower()] if value.lower() in _WORDS else ast.literal_eval(value)
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            found[key] = value
    return found
