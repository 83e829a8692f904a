"""Errors that the user can mend, and the wording that they share."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType

_MOST_CHOICES_LISTED = 12


class UserError(ValueError):
    """Bad input. The command line prints the message alone and exits with status 2."""


class EnvError(UserError):
    """An env raised, hung, crashed its worker or returned something that is not a number."""


def nearest(name: object, choices: Iterable[str]) -> str:
    """A sentence with the valid choices that are most like `name`, or with all of a short list."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    few = len(by_lower_case) <= _MOST_CHOICES_LISTED
    close = difflib.get_close_matches(str(name).lower(), by_lower_case, n=3, cutoff=0.6 if few else 0.3)
    sentences = [f"Did you mean {' or '.join(by_lower_case[key] for key in close)}?"] if close else []
    if by_lower_case and (few or not close):
        sentences.append(f"Choices: {', '.join(list(by_lower_case.values())[:60])}.")
    return " ".join(sentences)


def unknown(what: str, name: object, choices: Iterable[str]) -> UserError:
    return UserError(f"Unknown {what} {name!r}. {nearest(name, choices)}".strip())


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"This needs {module}, which could not be imported ({error}). "
            f'In the evoarena checkout, run: pip install ".[{extra}]"'
        ) from error
