"""From keys and the mouse to a task's actions."""

from collections.abc import Callable, Set
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete

from evoarena.envs.cat_mouse import CatMouse
from evoarena.envs.dots import Dots
from evoarena.envs.forager import ACTION_NAMES, Forager
from evoarena.envs.target_game import TargetGame
from evoarena.errors import UserError
from evoarena.harness.source import EnvSource

ARROWS = {"left": -1, "right": 1, "up": 1j, "down": -1j}
KEYS = (*ARROWS, "space", *"0123456789")


class Hands(NamedTuple):
    keys: Set[str]
    pointer: complex | None  # in the world, while the button is held

    @property
    def direction(self) -> complex:
        return complex(sum(ARROWS.get(key, 0) for key in self.keys))


class Controls(NamedTuple):
    lines: tuple[str, ...]
    action: Callable[[Hands, Any], Any]  # also gets the world, if the task is one of ours
    takes_turns: bool = False  # time passes only with a key or a click


def controls_for(source: EnvSource) -> Controls:
    task, space = source.task, source.interface.action_space
    if isinstance(task, TargetGame):
        lines = ("Move with the arrow keys, or hold the mouse button.", "Green discs pay, and diamonds cost.")
        return Controls(lines, _walk)
    if isinstance(task, Dots):
        lines = (
            "Up and down change speed; left and right turn.",
            "Or hold the mouse button to drive towards it.",
        )
        return Controls((*lines, "Reach the green goal without touching a wall."), _drive)
    if isinstance(task, CatMouse):
        aim = "near the mouse" if task.arguments.role == "cat" else "far from the cat"
        lines = (
            "Push with the arrow keys, or hold the mouse button.",
            f"You are the {task.arguments.role}. End {aim}.",
        )
        return Controls(lines, _push)
    if isinstance(task, Forager):
        lines = (
            "Arrow keys move, and the space bar eats.",
            "Or click: beside the bot to move, on it to eat.",
        )
        return Controls(lines, _forage, takes_turns=True)
    if not (task and (task.solved_by or task.independent_steps)):
        if isinstance(space, Discrete) and space.n <= 10:
            lines = (
                f"Hold a key from 0 to {space.n - 1} for that action; none is 0.",
                "Left is the first, and right the last.",
            )
            return Controls(
                lines, lambda hands, _: _choose(hands, space), source.interface.observation_space.shape == ()
            )
        if isinstance(space, Box) and space.shape in ((1,), (2,)) and space.is_bounded():
            lines = ("Left and right set the action.", "Up and down set its second part.")
            return Controls(lines[: space.shape[0]], lambda hands, _: _within(hands.direction, space))
    raise UserError(
        f"{source.name} is not a game that keys or a mouse can play. "
        "Try TargetGame-v0, Dots-v0, Forager-v0 or CatMouse-v0, or use evoarena watch."
    )


def _pair(vector: complex) -> np.ndarray:
    return np.array([vector.real, vector.imag], np.float32)


def _walk(hands: Hands, world: Any) -> np.ndarray:
    if hands.pointer is None:
        return _pair(hands.direction)
    return _pair((hands.pointer - complex(world.x, world.y)) / world.speed)


def _drive(hands: Hands, world: Any) -> np.ndarray:
    if hands.pointer is None:
        return _pair(hands.direction)[::-1]
    ahead = (hands.pointer - complex(world.x, world.y)) * np.exp(-1j * np.radians(world.heading))
    wanted_speed = world.top_speed * ahead.real / world.ray_length
    return np.array([wanted_speed - world.speed, np.angle(ahead, deg=True) / (world.turn or 1)])


def _push(hands: Hands, world: Any) -> np.ndarray:
    if hands.pointer is None:
        return _pair(hands.direction)
    own = slice(world.player, world.player + 2)
    return (_pair(hands.pointer) - world.place[own] - world.velocity[own]) / world.acceleration


def _forage(hands: Hands, world: Any) -> int:
    names = hands.keys & ARROWS.keys()
    if hands.pointer is not None:
        offset = (hands.pointer - complex(world.column, world.row)).conjugate()
        if max(abs(offset.real), abs(offset.imag)) > 0.5:
            names = {max(ARROWS, key=lambda name: (offset / ARROWS[name]).real)}
    return ACTION_NAMES.index(min(names, default="eat"))


def _choose(hands: Hands, space: Discrete) -> int:
    choices = {"right": space.n - 1} | {str(choice): choice for choice in range(space.n)}
    return int(space.start + max((choices.get(key, 0) for key in hands.keys), default=0))


def _within(direction: complex, space: Box) -> np.ndarray:
    return (space.low + space.high) / 2 + (space.high - space.low) / 2 * _pair(direction)[: space.shape[0]]
