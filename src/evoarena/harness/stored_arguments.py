"""An env's arguments in JSON, so that they come back with their own types, or not at all."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evoarena.errors import UserError


def to_json(value: Any) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return [to_json(item) for item in value]
    if kind is dict and all(type(key) is str and not key.startswith("$") for key in value):
        return {key: to_json(item) for key, item in value.items()}
    if kind is tuple:
        return {"$tuple": to_json(list(value))}
    if kind is dict:
        return {"$dict": to_json([list(pair) for pair in value.items()])}
    if isinstance(value, Path):
        return {"$path": str(value)}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        return {"$array": [value.tolist(), None if value.dtype.kind == "U" else value.dtype.name]}
    return {"$not_stored": kind.__name__}


def from_json(arguments: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The stored arguments, but for those that are `given` anew."""
    restored = {}
    for name in [name for name in arguments if name not in given]:
        try:
            restored[name] = _restored(arguments[name])
        except (KeyError, TypeError, ValueError, OverflowError):
            raise UserError(
                f"The env argument {name!r} could not be stored ({str(arguments[name])[:80]}). Give it again."
            ) from None
    return restored | dict(given)


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return [_restored(item) for item in value]
    if not isinstance(value, dict):
        return value
    if not any(key.startswith("$") for key in value):
        return {key: _restored(item) for key, item in value.items()}
    ((tag, content),) = value.items()
    makers: dict[str, Any] = {"$tuple": tuple, "$dict": dict, "$path": Path, "$array": _array}
    return makers[tag](_restored(content))


def _array(content: list[Any]) -> Any:
    items, dtype = content
    if dtype is not None and np.dtype(dtype).kind not in "biuf":
        raise TypeError(dtype)
    return np.array(items, dtype)[()]
