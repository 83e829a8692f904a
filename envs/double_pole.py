"""DoublePole-v0: the benchmark of the NEAT paper."""

import math
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

from evoarena.drawing import Canvas, colours
from evoarena.envs.task import Past, Task
from evoarena.envs.world import Rules, World
from evoarena.kernels import clamp, constant, kernel, rows
from evoarena.options import Options

X, SPEED, LONG_ANGLE, LONG_SPIN, SHORT_ANGLE, SHORT_SPIN = range(6)
SCALES = (4.8, 2.0, 0.52, 2.0, 0.52, 2.0)
OBSERVATION_BOUND = 100.0

State = tuple[float, float, float, float, float, float]
Positive = Annotated[float, Field(ge=1e-6, le=1e6)]


class Cart(World):
    cart_mass = constant(np.float64)
    track = constant(np.float64)
    long_mass = constant(np.float64)
    short_mass = constant(np.float64)
    long_half_length = constant(np.float64)
    short_half_length = constant(np.float64)
    cart_friction = constant(np.float64)
    hinge_friction = constant(np.float64)
    gravity = constant(np.float64)
    force = constant(np.float64)
    least_force = constant(np.float64)
    time_step = constant(np.float64)
    substeps = constant(np.int64)
    start_degrees = constant(np.float64)
    fail_degrees = constant(np.float64)
    see_velocity = constant(bool)

    state = rows(np.float64)


@kernel
def pole_terms(cart: Any, mass: float, half_length: float, angle: float, spin: float) -> tuple[float, ...]:
    """A pole's force on the cart, its effective mass, its cosine, and the pull of gravity and friction."""
    cos, sin = math.cos(angle), math.sin(angle)
    pull = cart.hinge_friction * spin / (mass * half_length) + cart.gravity * sin
    force = mass * half_length * spin * spin * sin + 0.75 * mass * cos * pull
    return force, mass * (1 - 0.75 * cos * cos), cos, pull


@kernel
def rates(cart: Any, state: State, push: float) -> State:
    _, speed, long_angle, long_spin, short_angle, short_spin = state
    long, short = cart.long_half_length, cart.short_half_length
    long_force, long_mass, long_cos, long_pull = pole_terms(cart, cart.long_mass, long, long_angle, long_spin)
    short_force, short_mass, short_cos, short_pull = pole_terms(
        cart, cart.short_mass, short, short_angle, short_spin
    )
    friction = cart.cart_friction * ((speed > 0) - (speed < 0))
    acceleration = (push - friction + long_force + short_force) / (cart.cart_mass + long_mass + short_mass)
    long_rate = -0.75 / long * (acceleration * long_cos + long_pull)
    short_rate = -0.75 / short * (acceleration * short_cos + short_pull)
    return speed, acceleration, long_spin, long_rate, short_spin, short_rate


@kernel
def moved(state: Any, rate: State, time: float) -> State:
    return (
        state[0] + time * rate[0], state[1] + time * rate[1], state[2] + time * rate[2],
        state[3] + time * rate[3], state[4] + time * rate[4], state[5] + time * rate[5],
    )  # fmt: skip


@kernel
def runge_kutta(cart: Any, push: float) -> None:
    slope = mean_slope = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for ahead, weight in (0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6):
        slope = rates(cart, moved(cart.state, slope, ahead * cart.time_step), push)
        mean_slope = moved(mean_slope, slope, weight)
    for part in range(len(mean_slope)):
        cart.state[part] += cart.time_step * mean_slope[part]


@kernel
def reset(cart: Any) -> None:
    cart.state[LONG_ANGLE] = math.radians(cart.start_degrees)


@kernel
def step(cart: Any) -> None:
    push = cart.force * clamp(cart.action[0], -1, 1)
    if abs(push) < cart.least_force:
        push = -cart.least_force if push < 0 else cart.least_force
    for _ in range(cart.substeps):
        runge_kutta(cart, push)
    steepest = math.radians(cart.fail_degrees)
    upright = abs(cart.state[LONG_ANGLE]) <= steepest and abs(cart.state[SHORT_ANGLE]) <= steepest
    cart.reward, cart.terminated = 1, not (upright and abs(cart.state[X]) <= cart.track)


@kernel
def observe(cart: Any) -> None:
    for row in range(len(cart.observation)):
        part = row if cart.see_velocity else 2 * row
        cart.observation[row] = clamp(cart.state[part] / SCALES[part], -OBSERVATION_BOUND, OBSERVATION_BOUND)


class DoublePole(Task):
    """Balance a long and a short pole on one cart.

    Actions: A push on the cart of 10 N times the action, and at least 10/256 N in size. Two Runge-Kutta steps
    of 0.01 s follow, in float64.

    Observations: The cart's place over 4.8 and its speed over 2, then each pole's angle over 0.52 and its
    rate over 2. `see_velocity=False` drops the three velocities.

    Rewards: 1 for each step. Every episode starts alike, with the long pole at 4 degrees.

    End: It terminates when the cart leaves the track of ±2.4 m, or a pole leans past 36 degrees.

    Origin: This is the benchmark of the NEAT paper, with the equations and numbers as Gomez, Schmidhuber and
    Miikkulainen (2008) state them. The bounds of the observation space are ours.
    """

    kernels = Rules(Cart, reset, step, observe, lane_by_lane=True)
    nothing_held_out = True
    render_fps = 50

    class Arguments(Options):
        see_velocity: bool = Field(True, description="Observe the velocities too")
        cart_mass: Positive = Field(1, description="In kg")
        track: Positive = Field(2.4, description="Metres to either side")
        long_mass: Positive = Field(0.1, description="In kg")
        short_mass: Positive = Field(0.01, description="In kg")
        long_half_length: Positive = Field(0.5, description="In metres")
        short_half_length: Positive = Field(0.05, description="In metres")
        cart_friction: float = Field(0.0005, ge=0, description="Between cart and track")
        hinge_friction: float = Field(0.000002, ge=0, description="In each hinge")
        gravity: float = Field(-9.8, description="In m/s²")
        force: Positive = Field(10, description="Newtons for an action of 1")
        least_force: float = Field(10 / 256, ge=0, description="A smaller push is raised to this")
        time_step: Positive = Field(0.01, description="Seconds per Runge-Kutta step")
        substeps: int = Field(2, ge=1, le=1000, description="Runge-Kutta steps per action")
        start_degrees: float = Field(4, ge=-180, le=180, description="The long pole's first angle")
        fail_degrees: Positive = Field(36, description="A pole past this angle has fallen")

    def spaces(self) -> tuple[Box, Box]:
        size = 6 if self.arguments.see_velocity else 3
        return Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, (size,)), Box(-1, 1, (1,))

    def layout(self) -> dict[str, Any]:
        return {"state": 6}

    def names(self) -> tuple[list[str], list[str]]:
        parts = ["cart", "cart speed", "long angle", "long spin", "short angle", "short spin"]
        return parts if self.arguments.see_velocity else parts[::2], ["push"]

    def draw(self, canvas: Canvas, world: Any, past: Past) -> None:
        """The short pole is drawn at least a third as long as the other, or its angle could not be seen."""
        track, x, unit = world.track, float(world.state[X]), self._drawn_length
        canvas.field(-track - 0.3 * unit, track + 0.3 * unit, -0.6 * unit, 1.3 * unit, margin=0.01)
        canvas.line([-track, track], [-0.27 * unit] * 2, colours.FAINT, 2)
        for end in -track, track:
            canvas.line([end, end], [-0.27 * unit, -0.1 * unit], colours.RED, 3)
        push = float(np.clip(world.action[0], -1, 1))
        if abs(push) > 0.02:
            canvas.sensors.arrow(
                x, -0.44 * unit, (push / 2 + math.copysign(0.08, push)) * unit, 0, 0.08 * unit, colours.MUTED
            )
        cart = canvas.front
        cart.box(x - 0.25 * unit, -0.19 * unit, 0.5 * unit, 0.19 * unit, colours.INK, rounding=4)
        cart.circle(
            [x - 0.15 * unit, x + 0.15 * unit], [-0.2 * unit] * 2, 0.065 * unit, colours.MUTED, colours.PAPER
        )
        short = min(1, max(1 / 3, world.short_half_length / world.long_half_length))
        for part, side, length, colour in (
            (LONG_ANGLE, -1, 1, colours.BLUE),
            (SHORT_ANGLE, 1, short, colours.AMBER),
        ):
            hinge, lean = x + 0.11 * side * unit, length * unit * np.exp(1j * world.state[part])
            cart.line([hinge, hinge + lean.imag], [0, lean.real], colour, 4)
            cart.circle(hinge, 0, 0.04 * unit, colours.WHITE, colours.INK)

    def draw_crowd(self, canvas: Canvas, read: Callable[[str], np.ndarray], fills: list[str]) -> None:
        state, unit = read("state"), self._drawn_length
        hinges, leans = state[:, X] - 0.11 * unit, unit * np.exp(1j * state[:, LONG_ANGLE])
        for hinge, lean, fill in zip(hinges.tolist(), leans.tolist(), fills, strict=True):
            canvas.line([hinge, hinge + lean.imag], [0, lean.real], fill, 1)

    @property
    def _drawn_length(self) -> float:
        return float(self.arguments.track) / 1.7
