"""Gymnasium spaces as JSON, so that a champion can act without its env being made."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from evoarena import limits
from evoarena.errors import UserError

_NUMBER_TYPES = {np.dtype(code).name for code in "?bBhHiIqQefd"}


def space_to_json(space: Any) -> dict[str, Any]:
    if isinstance(space, spaces.Box):
        bounds = {"low": _bound_to_json(space.low), "high": _bound_to_json(space.high)}
        return {"type": "Box", "shape": list(space.shape), "dtype": np.dtype(space.dtype).name, **bounds}
    if isinstance(space, spaces.Discrete):
        return {"type": "Discrete", "n": int(space.n), "start": int(space.start)}
    if isinstance(space, spaces.MultiDiscrete):
        counts = {"n": space.nvec.tolist(), "start": space.start.tolist()}
        return {"type": "MultiDiscrete", "dtype": np.dtype(space.dtype).name, **counts}
    if isinstance(space, spaces.MultiBinary):
        return {"type": "MultiBinary", "shape": list(space.shape)}
    if isinstance(space, spaces.Text):
        lengths = {"shortest": space.min_length, "longest": space.max_length}
        return {"type": "Text", "characters": "".join(space.character_list), **lengths}
    if isinstance(space, spaces.Tuple | spaces.OneOf):
        kind = "Tuple" if isinstance(space, spaces.Tuple) else "OneOf"
        return {"type": kind, "parts": [space_to_json(part) for part in space.spaces]}
    if isinstance(space, spaces.Dict):
        return {
            "type": "Dict",
            "keys": list(space),
            "parts": [space_to_json(part) for part in space.values()],
        }
    raise UserError(f"A champion cannot be stored for the space {space}.")


def space_from_json(stored: Any) -> Any:
    try:
        limits.check("The number of elements in a stored space", _size(stored), limits.WEIGHTS)
        return _space(stored)
    except (AssertionError, KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise UserError(f"A stored space is damaged: {error!r}.") from None


def _size(stored: Any) -> int:
    if "parts" in stored:
        return sum(map(_size, stored["parts"]))
    return math.prod(
        limits.checked_count("A side", side) for side in stored.get("shape", [stored.get("longest", 1)])
    )


def _space(stored: Any) -> Any:
    kind, dtype = stored["type"], stored.get("dtype", "int64")
    if dtype not in _NUMBER_TYPES:
        raise ValueError(f"unknown dtype {dtype!r}")
    if kind == "Box":
        shape = tuple(stored["shape"])
        low, high = (
            np.broadcast_to(np.array(stored[side], object), math.prod(shape)) for side in ("low", "high")
        )
        return spaces.Box(low.astype(dtype).reshape(shape), high.astype(dtype).reshape(shape), shape, dtype)
    if kind == "Discrete":
        return spaces.Discrete(stored["n"], start=stored["start"])
    if kind == "MultiDiscrete":
        return spaces.MultiDiscrete(stored["n"], dtype, start=stored["start"])
    if kind == "MultiBinary":
        return spaces.MultiBinary(stored["shape"][0] if len(stored["shape"]) == 1 else stored["shape"])
    if kind == "Text":
        return spaces.Text(stored["longest"], min_length=stored["shortest"], charset=stored["characters"])
    parts = [_space(part) for part in stored["parts"]]
    if kind == "Dict":
        return spaces.Dict(list(zip(stored["keys"], parts, strict=True)))
    return {"Tuple": spaces.Tuple, "OneOf": spaces.OneOf}[kind](parts)


def _bound_to_json(bound: np.ndarray) -> Any:
    # JSON has no infinity, so it is written as text, which NumPy reads back.
    values = [value if math.isfinite(value) else str(value) for value in bound.ravel().tolist()]
    return values[0] if len(set(values)) == 1 else values
