"""TargetGame-v0: collect the good targets and miss the bad ones."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

from evoarena import limits
from evoarena.drawing import Canvas, colours
from evoarena.envs.target_game_rules import FIRST_SENSOR, GONE, RULES
from evoarena.envs.task import Past, Task
from evoarena.errors import UserError
from evoarena.options import Options, checked_array

ABSENT = -1.0  # the place of a target that a reset option left out


class TargetGame(Task):
    """Steer across a square, picking up good targets and avoiding bad ones.

    Actions: A move in x and y. A vector longer than 1 is scaled down to length 1. The player starts in the
    middle of the unit square, moves 0.05 times the vector, and is kept inside the square.

    Observations: The position as `2p - 1`, and the last action after scaling. Then the 4 nearest good and the
    4 nearest bad targets, nearest first, each as the unit vector towards it times `0.08 / (0.05 + distance)`,
    or (0, 0) where fewer remain.

    Rewards: 20 good and 20 bad targets lie uniformly at random. After a move, each target nearer than 0.03 is
    used up: +3 for a good one, -5 for a bad one. The best return is 60.

    End: It terminates when no good target is left.

    Options: `good` and `bad` are arrays of (x, y), which take the place of the drawn targets of that kind.

    Origin: The game is from the blog post "Neural Networks - Part 3". The points, the 100 turns and what the
    player sees are the post's. The numbers of targets, all lengths and the encoding of the observation are
    ours.
    """

    kernels = RULES
    reset_options = ("good", "bad")
    action_is_direction = True
    traced = ("x", "y")
    render_fps = 12

    class Arguments(Options):
        good_targets: int = Field(20, ge=1, le=limits.TARGETS, description="Targets that pay")
        bad_targets: int = Field(20, ge=0, le=limits.TARGETS, description="Targets that cost")
        sensed: int = Field(4, ge=1, le=limits.TARGETS, description="Nearest targets seen, of each kind")
        start_x: float = Field(0.5, ge=0, le=1, description="Where the player starts")
        start_y: float = Field(0.5, ge=0, le=1, description="Where the player starts")
        start_gap: float = Field(0.06, ge=0, le=0.5, description="No target lies nearer to the start")
        speed: float = Field(0.05, gt=0, le=2, description="The length of a full move")
        reach: float = Field(0.03, gt=0, le=2, description="A nearer target is used up")
        good_points: float = Field(3, description="Reward for a good target")
        bad_points: float = Field(-5, description="Reward for a bad target")
        sensor_gain: float = Field(
            0.08, gt=0, le=1e3, description="A target shows as gain / (softening + distance)"
        )
        sensor_softening: float = Field(0.05, gt=0, le=1e3, description="See sensor_gain")

    def spaces(self) -> tuple[Box, Box]:
        return Box(-1, 1, (FIRST_SENSOR + 4 * self.arguments.sensed,)), Box(-1, 1, (2,))

    def layout(self) -> dict[str, Any]:
        counts = self.arguments.good_targets, self.arguments.bad_targets
        index_bits = 2 ** (max(counts) - 1).bit_length() - 1
        return {"index_bits": index_bits} | dict.fromkeys(("target_x", "target_y", "gone"), sum(counts))

    def check_option(self, key: str, value: Any) -> np.ndarray:
        places = checked_array(value, f"The option {key}", (None, 2), 0, 1)
        if len(places) > getattr(self.arguments, f"{key}_targets"):
            raise UserError(f"The option {key} needs an env made with {key}_targets={len(places)} or more.")
        return places

    def arrange(self, lane: Any, options: Mapping[str, Any]) -> None:
        for key, places in options.items():
            kind = slice(lane.good_targets) if key == "good" else slice(lane.good_targets, None)
            for field, given, otherwise in (
                (lane.target_x, places[:, 0], ABSENT),
                (lane.target_y, places[:, 1], ABSENT),
                (lane.gone, 0, GONE),
            ):
                field[kind] = otherwise
                field[kind][: len(places)] = given
        lane.good_left = np.count_nonzero(lane.gone[: lane.good_targets] == 0)

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """Take the move that ends nearest to the nearest good target, of those that touch no bad one."""
        rules = self.arguments
        pulls = observations[:, FIRST_SENSOR::2] + 1j * observations[:, FIRST_SENSOR + 1 :: 2]
        strength = np.maximum(abs(pulls), 1e-9)
        offsets = pulls / strength * (rules.sensor_gain / strength - rules.sensor_softening)
        goal, bad = offsets[:, :1], np.where(pulls == 0, 9, offsets)[:, rules.sensed :]
        turns = np.exp(2j * np.pi * np.arange(16) / 16)
        moves = goal / np.maximum(abs(goal), rules.speed) * np.concatenate([turns, turns / 2])
        ends = rules.speed * moves
        touches = (abs(ends[:, :, None] - bad[:, None]) < 1.01 * rules.reach).any(axis=2)
        best = moves[np.arange(len(moves)), (abs(ends - goal) + touches).argmin(axis=1)]
        return np.stack([best.real, best.imag], axis=1).clip(-1, 1)

    def names(self) -> tuple[list[str], list[str]]:
        ranks = range(1, self.arguments.sensed + 1)
        targets = [f"{kind} {rank} {axis}" for kind in ("good", "bad") for rank in ranks for axis in "xy"]
        return ["x", "y", "last move x", "last move y", *targets], ["move x", "move y"]

    def draw(self, canvas: Canvas, world: Any, past: Past) -> None:
        """Good targets are green discs and bad ones red diamonds. Those used up stay as outlines."""
        canvas.field(0, 1, 0, 1)
        canvas.trail(past["x"], past["y"])
        places, player = world.target_x + 1j * world.target_y, complex(world.x, world.y)
        good, left = np.arange(len(places)) < world.good_targets, world.gone == 0
        for kind, colour in (good, colours.GREEN), (~good, colours.RED):
            waiting = places[kind & left]
            sensed = waiting[abs(waiting - player).argsort()[: world.sensed]]
            for target in sensed.tolist():
                edge = target + (player - target) * min(1, 0.027 / max(abs(player - target), 1e-9))
                canvas.sensors.line(
                    [player.real, edge.real], [player.imag, edge.imag], colours.tint(colour, 0.6), 1
                )
            canvas.sensors.circle(sensed.real, sensed.imag, 0.027, edge=colour)
        used = ~left & (places.real != ABSENT)
        for chosen, fill, edge in (used, colours.WHITE, colours.GREEN), (left, colours.GREEN, None):
            canvas.circle(places[chosen & good].real, places[chosen & good].imag, 0.015, fill, edge, 1.5)
        for chosen, size, fill in (used | left, 0.02, colours.RED), (used, 0.015, colours.WHITE):
            for corners in places[chosen & ~good, None] + size * np.array([1, 1j, -1, -1j]):
                canvas.polygon(corners.real, corners.imag, fill)
        canvas.front.circle(player.real, player.imag, 0.021, colours.INK, colours.WHITE, 2)

    def draw_crowd(self, canvas: Canvas, read: Callable[[str], np.ndarray], fills: list[str]) -> None:
        canvas.circle(read("x"), read("y"), 0.007, fills)
