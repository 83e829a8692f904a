"""Imports neat-python, which shares the import name `neat` with an unrelated package on PyPI."""

import importlib
from types import ModuleType

from evoarena.errors import UserError

_TESTED_SERIES = "2.0."
_REQUIREMENT = '"neat-python>=2.0,<2.1"'
_INSTALL = f"  pip install {_REQUIREMENT}"
# Both packages write to one folder, so removing the wrong one also damages the right one.
_REPLACE = f"  pip uninstall -y neat\n  pip install --force-reinstall {_REQUIREMENT}"


def import_neat() -> ModuleType:
    """The neat-python module, or an error with the pip lines that install the right one."""
    try:
        neat = importlib.import_module("neat")
    except Exception as error:  # the wrong package can fail in any way
        if isinstance(error, ModuleNotFoundError) and error.name == "neat":
            raise UserError(f"neat-python is not installed. Run:\n{_INSTALL}") from error
        raise UserError(
            f"`import neat` failed ({error!r}). The PyPI package `neat` is not neat-python, "
            f"and breaks it. Run:\n{_REPLACE}"
        ) from error
    if not hasattr(neat, "DefaultGenome"):
        raise UserError(
            f"`import neat` gives {neat!r}, which is not neat-python. If that is your own file or folder, "
            f"rename it. If it is the unrelated PyPI package `neat`, run:\n{_REPLACE}"
        )
    version = getattr(neat, "__version__", "older than 2.0")
    if not version.startswith(_TESTED_SERIES):
        raise UserError(
            f"The installed neat-python is {version}, and evoarena is tested with {_TESTED_SERIES}x only. "
            f"Your config files need no change. Run:\n{_INSTALL}"
        )
    return neat
