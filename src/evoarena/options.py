"""Typed, documented and checked keyword options: of envs, agents, optimizers, runs and stored files."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from evoarena.errors import UserError, nearest

_MOST_PROBLEMS_LISTED = 8


class Options(BaseModel):
    # Defaults are validated too, so that a float's default of 0 is stored as 0.0, as it is when read back.
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, validate_default=True
    )

    @classmethod
    def checked(cls, values: Mapping[str, Any], what: str) -> Self:
        """An instance, or one error that names every problem. `what` is such as "Dots argument"."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = [cls._explain(problem, what) for problem in error.errors()[:_MOST_PROBLEMS_LISTED]]
            raise UserError("\n".join(dict.fromkeys(problems))) from None

    @classmethod
    def _explain(cls, problem: Mapping[str, Any], what: str) -> str:
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            return f"Unknown {what} {name!r}. {nearest(name, cls.model_fields)}".strip()
        if problem["type"] == "missing":
            return f"The {what} {name!r} is missing."
        if problem["type"] == "value_error":
            return f"Bad {what}{f' {name}' if name else ''}: {problem['ctx']['error']}"
        return f"Bad {what} {name}={repr(problem['input'])[:60]}: {problem['msg']}."


def checked_array(
    value: Any, what: str, shape: tuple[int | None, ...], low: Any = -np.inf, high: Any = np.inf
) -> np.ndarray:
    """`value` as finite floats within the bounds. The shape may start with None, for any number of rows."""
    wanted = "a number" if not shape else f"numbers of shape {shape}".replace("None", "n")
    try:
        array = np.asarray(value, float)
    except (TypeError, ValueError, OverflowError):
        raise UserError(f"{what} must be {wanted}, not {repr(value)[:60]}.") from None
    if array.size == 0 and shape[:1] == (None,):
        return np.empty((0, *[size or 0 for size in shape[1:]]))
    if array.ndim != len(shape) or any(
        want not in (None, got) for want, got in zip(shape, array.shape, strict=True)
    ):
        raise UserError(f"{what} must be {wanted}, but has shape {array.shape}.")
    if not np.isfinite(array).all():
        raise UserError(f"{what} must be finite, but holds NaN or infinity.")
    if (outside := (array < low) | (array > high)).any():
        raise UserError(f"{what} must lie between {low} and {high}, but holds {array[outside].flat[0]:g}.")
    return array
