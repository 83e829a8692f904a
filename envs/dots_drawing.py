"""How Dots-v0 looks."""

from typing import Any

import numpy as np

from evoarena.drawing import Canvas
from evoarena.drawing.colours import AMBER, BLUE, GREEN, INK, RED, SKY, WHITE, tint
from evoarena.envs.dots_rules import BORDERS
from evoarena.envs.task import Past


def draw_course(canvas: Canvas, world: Any, past: Past) -> None:
    """The dot is blue, amber while it sees the goal, green once it has arrived and red once it has crashed."""
    width, height, goal = world.width, world.height, (world.goal_x, world.goal_y)
    canvas.field(0, width, height, 0, margin=0.02)
    canvas.circle(*goal, world.goal_radius + 2 * world.radius, tint(GREEN, 0.18))
    canvas.circle(*goal, world.goal_radius, GREEN)
    canvas.circle(*goal, world.goal_radius / 3, WHITE)
    canvas.trail(past["x"], past["y"], BLUE)
    canvas.front.line([0, width, width, 0, 0], [0, 0, height, height, 0], INK, 1.5)
    for wall in world.walls.reshape(-1, 2, 2)[BORDERS:].astype(float):
        ends = _part_inside(wall, np.array([width, height]))
        canvas.front.line(ends[:, 0], ends[:, 1], INK, 3.5)

    x, y, radius = world.x, world.y, world.radius
    if world.terminated:
        colour = GREEN if world.measures[0] else RED
    else:
        colour = AMBER if world.sees_goal else BLUE
        _draw_sensors(canvas, world)
    canvas.front.circle(x, y, 1.6 * radius, colour, WHITE, 1.5)
    nose = complex(x, y) + radius * np.exp(1j * np.radians(world.heading)) * np.array(
        [3, 1.8 + 0.8j, 1.8 - 0.8j]
    )
    canvas.front.polygon(nose.real, nose.imag, colour)


def _draw_sensors(canvas: Canvas, world: Any) -> None:
    x, y, nearness = world.x, world.y, world.observation[: world.rays]
    angles = np.radians(world.heading + np.arange(world.rays) * 360 / world.rays)
    tips = complex(x, y) + (1 - nearness) * world.ray_length * np.exp(1j * angles)
    for tip, hits in zip(tips.tolist(), nearness > 0, strict=True):
        canvas.sensors.line([x, tip.real], [y, tip.imag], SKY if hits else tint(SKY, 0.45), 1)
    canvas.sensors.circle(tips[nearness > 0].real, tips[nearness > 0].imag, 0.8 * world.radius, SKY)
    if world.sees_goal:
        canvas.sensors.line([x, world.goal_x], [y, world.goal_y], AMBER, 1.5)


def _part_inside(ends: np.ndarray, size: np.ndarray) -> np.ndarray:
    """A level's wall may reach far outside the world. One that misses it has no ends left."""
    if ((ends >= 0) & (ends <= size)).all():
        return ends
    start, along = ends[0], np.where(ends[1] == ends[0], 1e-9, ends[1] - ends[0])
    entries, exits = np.sort([-start / along, (size - start) / along], axis=0)
    first, last = max(0, entries.max()), min(1, exits.min())
    return start + np.outer([first, last] if first <= last else [], along)
