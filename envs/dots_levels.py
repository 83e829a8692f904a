"""The walls of Dots-v0: named levels, lists and level files."""

import os
from pathlib import Path
from typing import Any

from evoarena import limits, stored
from evoarena.errors import UserError, nearest
from evoarena.options import checked_array

Walls = list[list[float]]

RANDOM = "random"
NAMED: dict[str, Walls] = {
    "empty": [],
    "wall": [[300, 600, 700, 200]],
    "slalom": [[650, 800, 650, 250], [350, 0, 350, 550]],
}
FARTHEST = 1e6


def resolve_level(level: Any) -> str | Walls:
    """A level's name, or its checked walls. A file becomes its walls, so that a run does not depend on it."""
    if isinstance(level, str) and level.lower() in (*NAMED, RANDOM):
        return level.lower()
    if not isinstance(level, str | os.PathLike):
        return _checked_walls(level, "A list of walls [x1, y1, x2, y2]")
    if not os.path.exists(level):
        raise UserError(f"{str(level)!r} is neither a level nor a file. {nearest(level, [*NAMED, RANDOM])}")
    return read_level(Path(level))


def read_level(path: Path) -> Walls:
    document = stored.parse_json(limits.read_file(path, "level file"), "level", path)
    if isinstance(document, dict):
        typed_by_hand = "format" not in document
        content = document if typed_by_hand else stored.unstamped(document, "level", path)
        if "walls" not in content:
            raise UserError(f'The level file {path} has no key "walls".')
        document = content["walls"]
    return _checked_walls(document, f"The walls [x1, y1, x2, y2] in {path}")


def write_level(path: str | Path, walls: Walls) -> None:
    stored.write_json(path, "level", {"walls": _checked_walls(walls, "The walls")})


def _checked_walls(walls: Any, what: str) -> Walls:
    array = checked_array(walls, what, (None, 4), -FARTHEST, FARTHEST)
    limits.check("The number of walls", len(array), limits.WALLS)
    return array.tolist()
