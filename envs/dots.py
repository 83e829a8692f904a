"""Dots-v0: drive a dot round the walls to the goal."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from gymnasium.spaces import Box
from pydantic import BeforeValidator, Field, model_validator

from evoarena.drawing import Canvas, colours
from evoarena.envs.dots_drawing import draw_course
from evoarena.envs.dots_levels import FARTHEST, NAMED, RANDOM, Walls, resolve_level
from evoarena.envs.dots_rules import RULES
from evoarena.envs.task import Measure, Past, Task
from evoarena.options import Options, checked_array

Length = Annotated[float, Field(gt=0, le=FARTHEST)]
Degrees = Annotated[float, Field(ge=-720, le=720)]


class Dots(Task):
    """Drive a dot to the goal without touching a wall, by eight range finders.

    Actions: The speed changes by 0.5 times the first number, within 0 to 10, and the heading by 8 degrees
    times the second. Then the dot moves. It starts at rest at the bottom right of a world of 1000 by 800, in
    which y points down and a heading of 90 degrees is +y.

    Observations: Eight rays from the dot's centre, at its heading plus 0, 45, ... 315 degrees, each `1 -
    distance / 250` to the nearest wall, or 0. Then 1 if no wall lies between its centre and the goal's.
    `compass=True` appends the cosine and sine of the goal's bearing from the heading, and the lower bound
    becomes -1.

    Rewards: The change in fitness, counted from 0, so that the return is the fitness. Until an observation
    has shown the goal, that is `distance covered / 4000`; from then on, `2 - distance to the goal / the
    world's diagonal`; and on arrival, `4 - steps / 400`.

    End: It terminates on arrival, within 32.5 of the goal's centre, or else nearer than 7.5 to a wall.

    Options: `heading` is the first heading, in degrees.

    Origin: The game is from the blog post "Explanation of a self-learning, evolving neural network" by Mike,
    whose own version is at mike-huls.github.io/neat_dots. The nine sensors, the two actions and the three
    stages of fitness are the post's. All lengths, speeds, levels and formulas, the time limit and the compass
    are ours.
    """

    kernels = RULES
    reset_options = ("heading",)
    traced = ("x", "y")
    measures: ClassVar = {
        "reached": Measure("arrives", bool, is_share=True),
        "across": Measure("x over the width", is_place=True),
        "down": Measure("y over the height", is_place=True),
    }

    class Arguments(Options):
        level: Annotated[str | Walls, BeforeValidator(resolve_level)] = Field(
            "slalom",
            description='"empty", "wall", "slalom", "random", a list of [x1, y1, x2, y2], or a level file',
        )
        compass: bool = Field(False, description="Also observe the goal's bearing")
        random_walls: int = Field(3, ge=0, le=50, description='Walls drawn for the level "random"')
        width: Length = Field(1000, description="Of the world")
        height: Length = Field(800, description="Of the world")
        radius: Length = Field(7.5, description="Of the dot")
        start_x: Length = Field(975, description="Where the dot starts")
        start_y: Length = Field(775, description="Where the dot starts")
        lowest_heading: Degrees = Field(180, description="The first heading is drawn from here")
        highest_heading: Degrees = Field(270, description="The first heading is drawn up to here")
        goal_x: Length = Field(100, description="The goal's centre")
        goal_y: Length = Field(100, description="The goal's centre")
        goal_radius: Length = Field(25, description="Of the goal")
        acceleration: Length = Field(0.5, description="The largest change of speed in a step")
        top_speed: Length = Field(10, description="At most the dot's diameter, or it could jump a wall")
        turn: Degrees = Field(8, description="The largest turn in a step, in degrees")
        rays: int = Field(8, ge=2, le=720, multiple_of=2, description="Range finders, evenly spread")
        ray_length: Length = Field(250, description="How far they reach")
        distance_scale: Length = Field(4000, description="Distance covered that earns a fitness of 1")
        step_scale: Length = Field(400, description="Steps to the goal that cost a fitness of 1")

        @model_validator(mode="after")
        def _fits_the_world(self) -> Self:
            for name, size in (
                ("start_x", "width"),
                ("start_y", "height"),
                ("goal_x", "width"),
                ("goal_y", "height"),
            ):
                if getattr(self, name) >= getattr(self, size):
                    raise ValueError(f"{name}={getattr(self, name):g} is outside a world of that {size}.")
            if self.top_speed > 2 * self.radius:
                raise ValueError("a top_speed above twice the radius would let the dot jump over walls.")
            return self

    def spaces(self) -> tuple[Box, Box]:
        rays = self.arguments.rays
        return Box(-1, 1, (rays + 3,)) if self.arguments.compass else Box(0, 1, (rays + 1,)), Box(-1, 1, (2,))

    @property
    def level_walls(self) -> Walls:
        """The level's own walls, without the borders and any random ones."""
        level = self.arguments.level
        return NAMED.get(level, []) if isinstance(level, str) else level

    def layout(self) -> dict[str, Any]:
        rules = self.arguments
        right, bottom = rules.width, rules.height
        borders = [[0, 0, right, 0], [right, 0, right, bottom], [right, bottom, 0, bottom], [0, bottom, 0, 0]]
        walls = borders + self.level_walls
        return {
            "diagonal": math.hypot(right, bottom),
            "fixed_walls": walls,
            "walls": 4 * (len(walls) + (rules.random_walls if rules.level == RANDOM else 0)),
            "ray_x": rules.rays // 2,
            "ray_y": rules.rays // 2,
        }

    def check_option(self, key: str, value: Any) -> float:
        return float(checked_array(value, "The option heading", ()) % 360)

    def arrange(self, lane: Any, options: Mapping[str, Any]) -> None:
        lane.heading = options["heading"]

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """At full speed, follow the wall on the right at about the goal's distance from the borders."""
        rules = self.arguments
        angles = np.radians(np.arange(rules.rays) * 360 / rules.rays)
        nearness = observations[:, : rules.rays] * (np.sin(angles + 0.1) > 0)  # ahead and to the right
        to_wall = (nearness**4 * np.exp(1j * angles)).sum(axis=1)
        gap = (1 - nearness.max(axis=1)) * rules.ray_length
        closing_in = np.clip((gap - 0.8 * min(rules.goal_x, rules.goal_y)) / 100, -0.8, 0.8)
        turn = np.where(to_wall == 0, np.pi, np.angle(to_wall) - np.pi / 2 + closing_in)
        if rules.compass:
            bearing = np.arctan2(observations[:, -1], observations[:, -2])
            turn = np.where(observations[:, rules.rays] > 0, bearing, turn)
        return np.stack([np.ones(len(turn)), np.degrees(turn) / (rules.turn or 1)], axis=1).clip(-1, 1)

    def names(self) -> tuple[list[str], list[str]]:
        rays = [f"ray {ray * 360 / self.arguments.rays:g}°" for ray in range(self.arguments.rays)]
        compass = ["goal ahead", "goal to the right"] if self.arguments.compass else []
        return [*rays, "sees goal", *compass], ["accelerate", "turn"]

    def draw(self, canvas: Canvas, world: Any, past: Past) -> None:
        draw_course(canvas, world, past)

    def draw_crowd(self, canvas: Canvas, read: Callable[[str], np.ndarray], fills: list[str]) -> None:
        canvas.circle(read("x"), read("y"), self.arguments.radius, fills, colours.PAPER)
