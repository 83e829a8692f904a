"""The rules of Dots-v0, as kernels."""

from typing import Any

import numpy as np

from evoarena.envs.world import Rules, World
from evoarena.kernels import (
    Pack,
    clamp,
    constant,
    convert,
    cos_sin_degrees,
    floor,
    kernel,
    maximum,
    minimum,
    per_lane,
    rows,
    sqrt,
    squared_length,
    table,
    uniform,
    where,
)

BORDERS = 4
REACHED, ACROSS, DOWN = range(3)
PASSAGE = 12  # dot radii that a random wall keeps free around itself
WALL_TRIES = 50


class Course(World):
    width = constant(np.float32)
    height = constant(np.float32)
    radius = constant(np.float32)
    start_x = constant(np.float32)
    start_y = constant(np.float32)
    lowest_heading = constant(np.float32)
    highest_heading = constant(np.float32)
    goal_x = constant(np.float32)
    goal_y = constant(np.float32)
    goal_radius = constant(np.float32)
    acceleration = constant(np.float32)
    top_speed = constant(np.float32)
    turn = constant(np.float32)
    rays = constant(np.int64)
    ray_length = constant(np.float32)
    compass = constant(bool)
    distance_scale = constant(np.float64)
    step_scale = constant(np.float64)
    diagonal = constant(np.float64)
    fixed_walls = table(np.float32)

    x = per_lane(np.float32)
    y = per_lane(np.float32)
    speed = per_lane(np.float32)
    heading = per_lane(np.float32)
    sees_goal = per_lane(bool)
    has_seen_goal = per_lane(bool)
    covered = per_lane(np.float64)
    fitness = per_lane(np.float64)
    walls = rows(np.float32)  # x1, y1, x2, y2 of the borders, the level's walls, then any random ones
    ray_x = rows(np.float32)  # directions of the first half of the rays; the others point the opposite way
    ray_y = rows(np.float32)


@kernel
def cross(ax: Pack, ay: Pack, bx: Pack, by: Pack) -> Pack:
    return ax * by - ay * bx


@kernel
def wall_from(course: Any, wall: int, x: Pack, y: Pack) -> tuple[Pack, Pack, Pack, Pack]:
    """A wall's two ends, as seen from (x, y)."""
    ends, first = course.walls, 4 * wall
    return ends[first] - x, ends[first + 1] - y, ends[first + 2] - x, ends[first + 3] - y


@kernel
def is_near(course: Any, wall: int, x: Pack, y: Pack, distance: float) -> Pack:
    ax, ay, bx, by = wall_from(course, wall, x, y)
    dx, dy = bx - ax, by - ay
    along = clamp(-(ax * dx + ay * dy) / squared_length(dx, dy), 0, 1)
    return squared_length(ax + along * dx, ay + along * dy) < distance * distance


@kernel
def lies_between(course: Any, wall: int, x: Pack, y: Pack, to_x: Pack, to_y: Pack) -> Pack:
    ax, ay, bx, by = wall_from(course, wall, x, y)
    dx, dy = to_x - x, to_y - y
    side_a, side_b = cross(dx, dy, ax, ay), cross(dx, dy, bx, by)
    along = cross(ax, ay, bx, by) / (side_b - side_a)
    return (side_a * side_b <= 0) & (along >= 0) & (along <= 1)


@kernel
def look_for_goal(course: Any) -> None:
    hidden = False
    for wall in range(BORDERS, len(course.walls) // 4):
        hidden |= lies_between(course, wall, course.x, course.y, course.goal_x, course.goal_y)
    course.sees_goal = where(hidden, False, True)
    course.has_seen_goal |= course.sees_goal


@kernel
def keeps_course_open(course: Any, wall: int) -> bool:
    """Walls that keep clear of each other, and are near one border at most, cannot shut anything off."""
    gap = PASSAGE * course.radius
    ax, ay, bx, by = wall_from(course, wall, 0, 0)
    crowded = is_near(course, wall, course.x, course.y, gap)
    crowded |= is_near(course, wall, course.goal_x, course.goal_y, gap)
    borders_near = 0
    for other in range(wall):
        cx, cy, dx, dy = wall_from(course, other, 0, 0)
        near = is_near(course, other, ax, ay, gap) | is_near(course, other, bx, by, gap)
        near |= is_near(course, wall, cx, cy, gap) | is_near(course, wall, dx, dy, gap)
        near |= lies_between(course, other, ax, ay, bx, by)
        borders_near += near and other < BORDERS
        crowded |= near and other >= BORDERS
    return borders_near <= 1 and not crowded


@kernel
def draw_wall(course: Any, wall: int) -> None:
    ends, first = course.walls, 4 * wall
    for _ in range(WALL_TRIES):
        x, y = uniform(course, 0, course.width), uniform(course, 0, course.height)
        half = uniform(course, 0.08, 0.22) * course.diagonal
        cos, sin = cos_sin_degrees(uniform(course, 0, 180))
        for end, reach in (first, -half), (first + 2, half):
            ends[end], ends[end + 1] = (
                clamp(x + reach * cos, 0, course.width),
                clamp(y + reach * sin, 0, course.height),
            )
        if keeps_course_open(course, wall):
            return
    for part in range(4):  # no room: a second copy of a border changes nothing
        ends[first + part] = ends[part]


@kernel
def reset(course: Any) -> None:
    course.x, course.y = course.start_x, course.start_y
    course.heading = uniform(course, course.lowest_heading, course.highest_heading)
    for part in range(len(course.fixed_walls)):
        course.walls[part] = course.fixed_walls[part]
    for wall in range(len(course.fixed_walls) // 4, len(course.walls) // 4):
        draw_wall(course, wall)
    look_for_goal(course)


@kernel
def step(course: Any) -> None:
    course.speed = clamp(
        course.speed + course.acceleration * clamp(course.action[0], -1, 1), 0, course.top_speed
    )
    heading = course.heading + course.turn * clamp(course.action[1], -1, 1)
    course.heading = heading - 360 * floor(heading * (1 / 360))
    cos, sin = cos_sin_degrees(course.heading)
    course.x += course.speed * cos
    course.y += course.speed * sin
    course.covered += course.speed

    to_goal = sqrt(squared_length(course.goal_x - course.x, course.goal_y - course.y))
    reached = ended = to_goal <= course.radius + course.goal_radius
    for wall in range(len(course.walls) // 4):
        ended |= is_near(course, wall, course.x, course.y, course.radius)
    course.terminated, course.measures[REACHED] = ended, reached

    look_for_goal(course)
    exploring = course.covered / course.distance_scale
    approaching = 2 - convert(to_goal, np.float64) / course.diagonal
    arrived = 4 - convert(course.steps, np.float64) / course.step_scale
    fitness = where(reached, arrived, where(course.has_seen_goal, approaching, exploring))
    course.reward, course.fitness = fitness - course.fitness, fitness


@kernel
def cast_rays(course: Any) -> None:
    seen, half = course.observation, course.rays // 2
    for ray in range(half):
        course.ray_x[ray], course.ray_y[ray] = cos_sin_degrees(course.heading + ray * 180 / half)
        seen[ray] = seen[ray + half] = 0
    # Until the last loop, a ray holds one over its distance: that takes one division per wall, not per ray.
    for wall in range(len(course.walls) // 4):
        ax, ay, bx, by = wall_from(course, wall, course.x, course.y)
        per_area = 1 / cross(ax, ay, bx, by)
        for ray in range(half):
            side_a = cross(course.ray_x[ray], course.ray_y[ray], ax, ay)
            side_b = cross(course.ray_x[ray], course.ray_y[ray], bx, by)
            nearness = where(side_a * side_b <= 0, (side_b - side_a) * per_area, 0)
            seen[ray], seen[ray + half] = maximum(seen[ray], nearness), maximum(seen[ray + half], -nearness)
    for ray in range(course.rays):
        seen[ray] = 1 - minimum(1, 1 / (seen[ray] * course.ray_length))


@kernel
def observe(course: Any) -> None:
    course.measures[ACROSS], course.measures[DOWN] = course.x / course.width, course.y / course.height
    cast_rays(course)
    course.observation[course.rays] = course.sees_goal
    if course.compass:
        dx, dy, cos, sin = (
            course.goal_x - course.x,
            course.goal_y - course.y,
            course.ray_x[0],
            course.ray_y[0],
        )
        distance = maximum(sqrt(squared_length(dx, dy)), 1e-9)
        course.observation[course.rays + 1] = clamp((cos * dx + sin * dy) / distance, -1, 1)
        course.observation[course.rays + 2] = clamp(cross(cos, sin, dx, dy) / distance, -1, 1)


RULES = Rules(Course, reset, step, observe)
