"""CatMouse-v0: a chase, played from either side. `parallel_env` and `env` give it to PettingZoo."""

import hashlib
import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

from evoarena.drawing import Canvas, colours
from evoarena.envs.task import Measure, Past, Task
from evoarena.envs.world import Rules, World
from evoarena.errors import UserError, import_extra, nearest
from evoarena.kernels import Pack, clamp, constant, convert, kernel, per_lane, rows, uniform, where
from evoarena.options import Options, checked_array

ROLES = ("cat", "mouse")
CAT, MOUSE = 0, 2  # where each one's x is in `place` and `velocity`; its y follows
OTHER_PLAYER = "<other player>"  # whoever steps the env also moves the opponent
OPPONENTS = ("scripted", "still", "random", OTHER_PLAYER)
SCRIPTED, STILL, RANDOM, CALLER = range(4)

Positive = Annotated[float, Field(gt=0, le=1e6)]


class Chase(World):
    size = constant(np.float32)
    acceleration = constant(np.float32)
    see_velocity = constant(bool)
    player = constant(np.int64)
    opponent_kind = constant(np.int64)

    place = rows(np.float32)
    velocity = rows(np.float32)
    fitness = per_lane(np.float64)


def scripted_push(is_cat: bool, cat: Pack, mouse: Pack, cat_velocity: Pack, mouse_velocity: Pack) -> Pack:
    """Along one axis and before clipping, with places measured from the middle of the world."""
    if is_cat:
        return 2 * (mouse - cat) + 2 * (mouse_velocity - cat_velocity)
    return -10 * (cat + cat_velocity)


_scripted_push = kernel(scripted_push)


@kernel
def reset(chase: Any) -> None:
    for part in range(4):
        chase.place[part] = uniform(chase, 0, chase.size)


@kernel
def opponent_push(chase: Any, axis: int) -> Pack:
    if chase.opponent_kind == SCRIPTED:
        cat, mouse = chase.place[CAT + axis] - chase.size / 2, chase.place[MOUSE + axis] - chase.size / 2
        cat_velocity, mouse_velocity = chase.velocity[CAT + axis], chase.velocity[MOUSE + axis]
        return _scripted_push(chase.player == MOUSE, cat, mouse, cat_velocity, mouse_velocity)
    if chase.opponent_kind == RANDOM:
        return uniform(chase, -1, 1)
    return chase.rival_action[axis] if chase.opponent_kind == CALLER else 0


@kernel
def move(chase: Any, part: int, push: Pack) -> None:
    velocity = chase.velocity[part] + chase.acceleration * clamp(push, -1, 1)
    place = chase.place[part] + velocity
    chase.place[part] = clamp(place, 0, chase.size)
    chase.velocity[part] = where(place == chase.place[part], velocity, 0)


@kernel
def step(chase: Any) -> None:
    distance = 0.0
    for axis in range(2):
        move(chase, MOUSE - chase.player + axis, opponent_push(chase, axis))
        move(chase, chase.player + axis, chase.action[axis])
        distance += convert(abs(chase.place[CAT + axis] - chase.place[MOUSE + axis]), np.float64)
    fitness = distance if chase.player == MOUSE else 2 * chase.size - distance
    chase.reward, chase.fitness, chase.measures[0] = fitness - chase.fitness, fitness, distance


@kernel
def observe(chase: Any) -> None:
    for part in range(4):
        chase.observation[part] = clamp(2 * chase.place[part] / chase.size - 1, -1, 1)
        if chase.see_velocity:
            chase.observation[4 + part] = clamp(chase.velocity[part] / chase.size, -1, 1)


class CatMouse(Task):
    """The cat wants to end near the mouse, and the mouse far from the cat.

    Actions: The velocity changes by 0.5 times the action, and then the position by the velocity. Both start
    at rest at random places in a world of 2 by 2, and move at once. A wall stops an animal and zeroes that
    part of its velocity.

    Observations: The same for both sides: the four coordinates, each minus 1, then the four velocities,
    halved. `see_velocity=False` leaves the first four.

    Rewards: The change in fitness, counted from 0, so that the return is the final fitness. The mouse's is
    the Manhattan distance between the two, and the cat's is 4 minus that.

    End: It never terminates.

    Options: `cat` and `mouse` are their first places, as (x, y).

    Origin: The chase is from the part "Predator and Prey" of a blog post on hill climbers and neural
    networks. The world's size, the 25 ticks, the acceleration and the two fitnesses are the post's. The
    scaling of the observation, the velocities in it and the fixed opponents are ours.
    """

    kernels = Rules(Chase, reset, step, observe)
    reset_options = ROLES
    measures: ClassVar = {"distance": Measure("final distance")}
    traced = ("place",)
    render_fps = 6

    class Arguments(Options):
        role: Literal["cat", "mouse"] = Field("cat", description="The side that the agent plays")
        opponent: Any = Field("scripted", description='"scripted", "still", "random", or a champion\'s path')
        checksums: dict[str, str] = Field({}, description="By path, the champion that a run had as opponent")
        see_velocity: bool = Field(True, description="Observe the velocities too")
        size: Positive = Field(2, description="The world's side")
        acceleration: Positive = Field(0.5, description="The largest change of velocity in a tick")

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        super().__init__(render_mode, **arguments)
        opponent = self.arguments.opponent
        if opponent in OPPONENTS:
            return
        if not isinstance(opponent, str | os.PathLike) or not (
            os.path.exists(opponent) or ":" in str(opponent)
        ):
            raise UserError(
                f"The opponent {opponent!r} is not a champion's path. {nearest(opponent, OPPONENTS[:3])}"
            )
        self._take_on_champion(opponent)

    def _take_on_champion(self, name: str | os.PathLike[str]) -> None:
        from evoarena.runs.champions import champion_path, read_champion, role_of

        role = ROLES[self.arguments.role == "cat"]
        path = champion_path(os.fspath(name), role)
        self.rival = read_champion(path)
        try:
            self.rival.check_fits(self.observation_space, self.action_space)
        except UserError as error:
            raise UserError(f"The opponent {name} cannot play here. {error}") from None
        if role_of(self.rival) != role:
            self.notes = [f"The opponent {name} plays the {role} here, but was not trained as one."]
        known_as = os.path.abspath(name) if os.path.exists(name) else str(name)
        checksum = hashlib.sha256(path.read_bytes()).hexdigest()
        if self.arguments.checksums.get(known_as, checksum) != checksum:
            raise UserError(
                f"The opponent {name} has changed since this run, so scores would not compare. "
                "To play it anyway, add the env argument checksums={}."
            )
        self._pinned = {"opponent": known_as, "checksums": {known_as: checksum}}

    def pinned_arguments(self) -> dict[str, Any]:
        return self._pinned if self.rival else {}

    def spaces(self) -> tuple[Box, Box]:
        return Box(-1, 1, (8 if self.arguments.see_velocity else 4,)), Box(-1, 1, (2,))

    def layout(self) -> dict[str, Any]:
        return {
            "player": CAT if self.arguments.role == "cat" else MOUSE,
            "opponent_kind": CALLER if self.rival else OPPONENTS.index(self.arguments.opponent),
            "rival_action": 2,
            "place": 4,
            "velocity": 4,
        }

    def check_option(self, key: str, value: Any) -> np.ndarray:
        return checked_array(value, f"The option {key}", (2,), 0, self.arguments.size)

    def arrange(self, lane: Any, options: Mapping[str, Any]) -> None:
        for role, place in options.items():
            lane.place[2 * ROLES.index(role) :][:2] = place

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """The cat closes the gaps in position and velocity. The mouse makes for the corner opposite the cat."""
        places = observations[:, :4] * self.arguments.size / 2
        velocities = observations[:, 4:] * self.arguments.size if self.arguments.see_velocity else 0 * places
        is_cat = self.arguments.role == "cat"
        return scripted_push(is_cat, *np.hsplit(places, 2), *np.hsplit(velocities, 2)).clip(-1, 1)

    def names(self) -> tuple[list[str], list[str]]:
        parts = ("", " speed") if self.arguments.see_velocity else ("",)
        return [f"{role}{part} {axis}" for part in parts for role in ROLES for axis in "xy"], [
            "push x",
            "push y",
        ]

    def draw(self, canvas: Canvas, world: Any, past: Past) -> None:
        """The cat is amber with pointed ears, and the mouse blue with round ones."""
        size, cat, mouse = world.size, complex(*world.place[CAT:MOUSE]), complex(*world.place[MOUSE:])
        canvas.field(0, size, 0, size, margin=0.07)
        for first, colour in (CAT, colours.AMBER), (MOUSE, colours.BLUE):
            xs, ys = past["place"][-8:, first : first + 2].T
            canvas.trail(xs, ys, colour, 2.5, fresh=4)
            canvas.circle(xs, ys, 0.007 * size, colours.tint(colour, 0.6))
        # The score is a Manhattan distance, so its line turns a corner.
        canvas.sensors.line(
            [cat.real, mouse.real, mouse.real], [cat.imag, cat.imag, mouse.imag], colours.FAINT, 1
        )

        face, radius = canvas.front, 0.046 * size
        for side in -1, 1:
            ear = cat + radius * np.array([0.95 * side, 0.9 * side + 1.35j, 0.1 * side + 0.8j])
            face.polygon(ear.real, ear.imag, colours.AMBER)
        face.circle(cat.real, cat.imag, radius, colours.AMBER)
        _draw_features(canvas, cat, radius, colours.INK)
        radius = 0.028 * size
        ears = mouse + radius * np.array([-0.85 + 0.85j, 0.85 + 0.85j])
        face.circle(ears.real, ears.imag, 0.62 * radius, colours.SKY, colours.BLUE, 2)
        face.circle(mouse.real, mouse.imag, radius, colours.BLUE)
        _draw_features(canvas, mouse, radius, colours.WHITE)

    def draw_crowd(self, canvas: Canvas, read: Callable[[str], np.ndarray], fills: list[str]) -> None:
        first = CAT if self.arguments.role == "cat" else MOUSE
        xs, ys = read("place").T[first : first + 2]
        canvas.circle(xs, ys, 0.008 * self.arguments.size, fills)


def _draw_features(canvas: Canvas, middle: complex, radius: float, colour: str) -> None:
    eyes_and_nose = middle + radius * np.array([-0.38 + 0.12j, 0.38 + 0.12j, -0.35j])
    canvas.front.circle(eyes_and_nose.real, eyes_and_nose.imag, 0.12 * radius, colour)


def parallel_env(**arguments: Any) -> Any:
    """The PettingZoo env in which both move at once. `max_cycles` is its time limit."""
    import_extra("pettingzoo", "pettingzoo")
    from evoarena.envs.cat_mouse_pettingzoo import ParallelCatMouse

    return ParallelCatMouse(**arguments)


def env(**arguments: Any) -> Any:
    """The turn-based PettingZoo env."""
    return import_extra("pettingzoo.utils", "pettingzoo").parallel_to_aec(parallel_env(**arguments))
