"""Forager-v0 and Robby-v0: a bot on a grid that sees five squares and eats."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

from evoarena import limits
from evoarena.drawing import Canvas
from evoarena.envs.forager_drawing import draw_grid, draw_table
from evoarena.envs.task import Measure, Past, Task
from evoarena.envs.world import Rules, World
from evoarena.errors import UserError
from evoarena.kernels import Pack, constant, convert, kernel, maximum, per_lane, rows, uniform, where
from evoarena.options import Options, checked_array

EAT, UP, RIGHT, DOWN, LEFT, STAY, RANDOM_MOVE = range(7)
ACTION_NAMES = ("eat", "up", "right", "down", "left", "stay", "random move")
HERE = 0  # the observation's other elements are numbered like the moves
FOOD, WALL = 1, -1


class Grid(World):
    width = constant(np.int32)
    height = constant(np.int32)
    start_row = constant(np.int32)
    food_probability = constant(np.float32)
    patches = constant(bool)
    food_reward = constant(np.float64)
    empty_reward = constant(np.float64)
    wall_reward = constant(np.float64)
    ends_when_bare = constant(bool)
    extra_actions = constant(bool)

    row = per_lane(np.int32)
    column = per_lane(np.int32)
    food_at_start = per_lane(np.int32)
    food_left = per_lane(np.int32)
    food = rows(np.int32)  # a bit per square, so that a block's boards stay in the fastest cache


@kernel
def inside(grid: Any, row: Pack, column: Pack) -> Pack:
    return (row >= 0) & (row < grid.height) & (column >= 0) & (column < grid.width)


@kernel
def food_at(grid: Any, square: Pack) -> Pack:
    return (grid.food[square >> 5] >> (square & 31)) & 1


@kernel
def put_food(grid: Any, square: int, amount: int) -> None:
    grid.food_left += amount & ~food_at(grid, square)
    grid.food[square >> 5] |= amount << (square & 31)


@kernel
def put_patch(grid: Any) -> None:
    row, column, radius = uniform(grid, 0, grid.height), uniform(grid, 0, grid.width), uniform(grid, 1, 3)
    for r in range(int(row) - 3, int(row) + 4):
        for c in range(int(column) - 3, int(column) + 4):
            if inside(grid, r, c) and (r + 0.5 - row) ** 2 + (c + 0.5 - column) ** 2 < radius**2:
                put_food(grid, r * grid.width + c, 1)


@kernel
def reset(grid: Any) -> None:
    grid.row, squares = grid.start_row, grid.width * grid.height
    if grid.patches:
        while grid.food_left < grid.food_probability * squares:
            put_patch(grid)
    else:
        for square in range(squares):
            put_food(grid, square, int(uniform(grid, 0, 1) < grid.food_probability))
    grid.food_at_start = grid.food_left


@kernel
def step(grid: Any) -> None:
    action = convert(grid.action[0], np.int32)
    if grid.extra_actions:
        action = where(action == RANDOM_MOVE, UP + convert(uniform(grid, 0, 4), np.int32), action)
    row = grid.row + where(action == DOWN, 1, 0) - where(action == UP, 1, 0)
    column = grid.column + where(action == RIGHT, 1, 0) - where(action == LEFT, 1, 0)
    free = inside(grid, row, column)
    grid.row, grid.column = where(free, row, grid.row), where(free, column, grid.column)

    square = grid.row * grid.width + grid.column
    eaten = where(action == EAT, food_at(grid, square), 0)
    grid.food[square >> 5] ^= eaten << (square & 31)
    grid.food_left -= eaten
    grid.terminated = (grid.food_left == 0) & grid.ends_when_bare

    for_eating = (
        convert(eaten, np.float64) * grid.food_reward + convert(1 - eaten, np.float64) * grid.empty_reward
    )
    grid.reward = where(action == EAT, for_eating, convert(~free, np.float64) * grid.wall_reward + 0)
    grid.measures[0] = (grid.food_at_start - grid.food_left) / maximum(grid.food_at_start, 1)


@kernel
def look(grid: Any, row: Pack, column: Pack) -> Pack:
    free = inside(grid, row, column)
    return where(free, food_at(grid, where(free, row * grid.width + column, 0)), WALL)


@kernel
def observe(grid: Any) -> None:
    row, column = grid.row, grid.column
    grid.observation[HERE] = look(grid, row, column)
    grid.observation[UP] = look(grid, row - 1, column)
    grid.observation[RIGHT] = look(grid, row, column + 1)
    grid.observation[DOWN] = look(grid, row + 1, column)
    grid.observation[LEFT] = look(grid, row, column - 1)


class Forager(Task):
    """Find and eat the food on a grid, seeing only the square underfoot and its four neighbours.

    Actions: Eat, or move one square. The bot starts at the bottom left of a 20 by 20 grid. A move into a wall
    does nothing.

    Observations: Five squares, each 0 if empty, 1 for food and -1 for a wall. That gives a table 243 entries.

    Rewards: Each square holds food with probability 0.5, and eating it pays 1.

    End: It terminates when no food is left.

    Options: `board` is an array of 0 and 1, with row 0 at the top.

    Origin: The task is from a blog post by Bill Oxbury, as are the five squares, the five actions and the
    table of 243 digits. The post's text gives no grid size, share of food, start or number of steps, so those
    are ours.
    """

    kernels = Rules(Grid, reset, step, observe)
    reset_options = ("board",)
    measures: ClassVar = {"food_share": Measure("food eaten", is_share=True)}
    traced = ("column", "row")

    class Arguments(Options):
        width: int = Field(20, ge=1, le=limits.GRID_SIDE, description="Columns")
        height: int = Field(20, ge=1, le=limits.GRID_SIDE, description="Rows")
        food_probability: float = Field(0.5, ge=0, le=1, description="The share of squares that hold food")
        layout: Literal["uniform", "patches"] = Field(
            "uniform", description="Food square by square, or in clumps"
        )
        start: Literal["bottom left", "top left"] = Field("bottom left", description="The bot's first square")
        food_reward: float = Field(1, description="Reward for eating food")
        empty_reward: float = Field(0, description="Reward for eating on an empty square")
        wall_reward: float = Field(0, description="Reward for moving into a wall")
        ends_when_bare: bool = Field(True, description="Terminate when no food is left")
        extra_actions: bool = Field(False, description="Add the actions 5, stay, and 6, random move")

    def spaces(self) -> tuple[Box, Discrete]:
        return Box(-1, 1, (5,), np.int8), Discrete(7 if self.arguments.extra_actions else 5)

    def layout(self) -> dict[str, Any]:
        rules = self.arguments
        return {
            "start_row": 0 if rules.start == "top left" else rules.height - 1,
            "patches": rules.layout == "patches",
            "food": -(-rules.width * rules.height // 32),
        }

    def board(self, lane: Any) -> np.ndarray:
        """Where the food is, as 0 and 1 with row 0 at the top."""
        bits = np.unpackbits(lane.food.astype("<i4").view(np.uint8), bitorder="little")
        return bits[: lane.width * lane.height].reshape(lane.height, lane.width)

    def check_option(self, key: str, value: Any) -> np.ndarray:
        board = checked_array(value, "The option board", (self.arguments.height, self.arguments.width), 0, 1)
        if (board % 1).any():
            raise UserError("The option board must hold only 0 and 1.")
        return board.astype(bool)

    def arrange(self, lane: Any, options: Mapping[str, Any]) -> None:
        bits = np.pad(options["board"].ravel(), (0, -options["board"].size % 32))
        lane.food = np.packbits(bits, bitorder="little").view("<i4")
        lane.food_left = lane.food_at_start = bits.sum()

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """Sweep the rows back and forth, eating on the way. It remembers its direction."""
        leftwards, hungry = memory[:, 0] == 1, observations[:, HERE] == FOOD
        at_wall = np.where(leftwards, observations[:, LEFT], observations[:, RIGHT]) == WALL
        memory[:, 0] = leftwards ^ (at_wall & ~hungry)
        onwards, back = (DOWN, UP) if self.arguments.start == "top left" else (UP, DOWN)
        next_row = np.where(observations[:, onwards] == WALL, back, onwards)
        return np.select([hungry, at_wall, leftwards], [EAT, next_row, LEFT], RIGHT)

    def names(self) -> tuple[list[str], list[str]]:
        return ["here", *ACTION_NAMES[UP:STAY]], list(ACTION_NAMES[: self.action_space.n])

    def draw(self, canvas: Canvas, world: Any, past: Past) -> None:
        draw_grid(canvas, self.board(world), world, past)

    def draw_crowd(self, canvas: Canvas, read: Callable[[str], np.ndarray], fills: list[str]) -> None:
        # Each has its own spot on a square, or they would hide one another.
        spots = 0.35 * np.random.default_rng(0).uniform(-1, 1, (2, len(fills)))
        canvas.circle(read("column") + spots[0], read("row") + spots[1], 0.13, fills)

    def draw_choices(self, choose: Callable[[Any], int]) -> Canvas:
        return draw_table(lambda observation: ACTION_NAMES[choose(observation)])


class Robby(Forager):
    """Melanie Mitchell's can-collecting robot: Forager on a small grid, with fines and two more actions.

    Actions: Eat, move one square, stay, or move in a random direction. The bot starts at the top left of a 10
    by 10 grid.

    Observations: Five squares, each 0 if empty, 1 for food and -1 for a wall.

    Rewards: Each square holds food with probability 0.5. Eating it pays 10, and eating nothing -1. Hitting a
    wall pays -5, on a random move too.

    End: It never terminates.

    Options: `board` is an array of 0 and 1, with row 0 at the top.

    Origin: The task and its numbers are Melanie Mitchell's. The order of the observations and actions is
    Forager's.
    """

    defaults: ClassVar = {
        "width": 10,
        "height": 10,
        "start": "top left",
        "food_reward": 10,
        "empty_reward": -1,
        "wall_reward": -5,
        "ends_when_bare": False,
        "extra_actions": True,
    }
    render_fps = 10
