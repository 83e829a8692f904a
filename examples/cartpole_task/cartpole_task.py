"""A task from outside evoarena: the cart-pole, compiled. Importing this registers CompiledCartPole-v0.

pip install ./examples/cartpole_task
evoarena train --env cartpole_task:CompiledCartPole-v0 --out runs/cartpole
evoarena evaluate runs/cartpole --env CartPole-v1
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from evoarena.extend import (
    Canvas,
    Field,
    Options,
    Past,
    Rules,
    Task,
    World,
    checked_array,
    colours,
    register_task,
)
from evoarena.kernels import clamp, constant, cos_sin_degrees, kernel, rows, uniform, where

X, SPEED, ANGLE, SPIN = range(4)
DEGREES_PER_RADIAN = 180 / math.pi
OBSERVATION_BOUND = 100.0

Positive = Annotated[float, Field(ge=1e-6, le=1e9)]


class Cart(World):
    gravity = constant(np.float32)
    cart_mass = constant(np.float32)
    pole_mass = constant(np.float32)
    half_length = constant(np.float32)
    force = constant(np.float32)
    time_step = constant(np.float32)
    track = constant(np.float32)
    fail_degrees = constant(np.float32)

    state = rows(np.float32)


@kernel
def reset(cart: Any) -> None:
    for part in range(len(cart.state)):
        cart.state[part] = uniform(cart, -0.05, 0.05)


@kernel
def step(cart: Any) -> None:
    state, mass = cart.state, cart.cart_mass + cart.pole_mass
    cos, sin = cos_sin_degrees(state[ANGLE] * DEGREES_PER_RADIAN)
    pole_share = cart.pole_mass / mass
    push = where(cart.action[0] == 1, cart.force / mass, -cart.force / mass)
    drive = push + pole_share * cart.half_length * state[SPIN] * state[SPIN] * sin
    spin_rate = (cart.gravity * sin - cos * drive) / (cart.half_length * (4 / 3 - pole_share * cos * cos))
    speed_rate = drive - pole_share * cart.half_length * spin_rate * cos

    state[X] += cart.time_step * state[SPEED]
    state[SPEED] += cart.time_step * speed_rate
    state[ANGLE] += cart.time_step * state[SPIN]
    state[SPIN] += cart.time_step * spin_rate
    fallen = abs(state[ANGLE]) * DEGREES_PER_RADIAN > cart.fail_degrees
    cart.reward, cart.terminated = 1, fallen | (abs(state[X]) > cart.track)


@kernel
def observe(cart: Any) -> None:
    for part in range(len(cart.state)):
        cart.observation[part] = clamp(cart.state[part], -OBSERVATION_BOUND, OBSERVATION_BOUND)


class CompiledCartPole(Task):
    """Balance a pole on a cart, by the rules of Gymnasium's CartPole-v1 in float32."""

    kernels = Rules(Cart, reset, step, observe)
    reset_options = ("state",)
    render_fps = 50

    class Arguments(Options):
        gravity: float = Field(9.8, description="In m/s²")
        cart_mass: Positive = Field(1, description="In kg")
        pole_mass: Positive = Field(0.1, description="In kg")
        half_length: Positive = Field(0.5, description="Of the pole, in metres")
        force: Positive = Field(10, description="Of a push, in newtons")
        time_step: Positive = Field(0.02, description="In seconds")
        track: Positive = Field(2.4, description="Metres to either side")
        fail_degrees: Positive = Field(12, description="A pole past this angle has fallen")

    def spaces(self) -> tuple[Box, Discrete]:
        return Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, (4,)), Discrete(2)

    def layout(self) -> dict[str, Any]:
        return {"state": 4}

    def check_option(self, key: str, value: Any) -> np.ndarray:
        return checked_array(value, "The option state", (4,), -OBSERVATION_BOUND, OBSERVATION_BOUND)

    def arrange(self, lane: Any, options: Mapping[str, Any]) -> None:
        lane.state = options["state"]

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """Push towards where the pole is falling, and a little towards where the cart is drifting."""
        return observations @ np.array([0.1, 0.3, 3, 1]) > 0

    def names(self) -> tuple[list[str], list[str]]:
        return ["x", "speed", "angle", "spin"], ["push left", "push right"]

    def draw(self, canvas: Canvas, world: Any, past: Past) -> None:
        x, _, angle, _ = world.state.tolist()
        track, length = world.track, 2 * world.half_length
        canvas.field(-track - 0.4, track + 0.4, -0.6, length + 0.4)
        canvas.line([-track, track], [-0.25, -0.25], colours.FAINT, 2)
        canvas.box(x - 0.25, -0.25, 0.5, 0.25, colours.INK, rounding=4)
        canvas.line([x, x + length * math.sin(angle)], [0, length * math.cos(angle)], colours.BLUE, 5)
        canvas.circle(x, 0, 0.05, colours.WHITE, colours.INK)


register_task("CompiledCartPole-v0", CompiledCartPole, max_episode_steps=500, reward_threshold=475)
