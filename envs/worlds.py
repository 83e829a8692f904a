"""Any number of episodes of one task, stepped from Python. Every face of a task stands on this."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Discrete

from evoarena.envs.world import advance, begin_episode, next_seed, observe, open_world
from evoarena.errors import UserError, unknown
from evoarena.kernels import LANES, kernel, lane_bits, lane_of
from evoarena.kernels.blocks import block_size
from evoarena.kernels.compiling import compiled

if TYPE_CHECKING:
    from evoarena.envs.task import Task

LARGEST_ACTION = 1e15  # its square still fits a float32


@kernel
def _block(header: int, address: int, index: int) -> Any:
    return open_world(header, address + index * block_size(open_world(header, address)))


@compiled
def begin_lanes(header: int, address: int, chosen: np.ndarray, seeded: np.ndarray, seeds: np.ndarray) -> None:
    for first in range(0, len(chosen), LANES):
        world, changed = _block(header, address, first // LANES), False
        for index in range(first, min(first + LANES, len(chosen))):
            if chosen[index]:
                lane, changed = lane_of(world, index - first), True
                begin_episode(lane, seeds[index] if seeded[index] else next_seed(lane))
        if changed:
            observe(world)


@compiled
def _observe_all(header: int, address: int, lanes: int) -> None:
    for first in range(0, lanes, LANES):
        observe(_block(header, address, first // LANES))


@compiled
def step_first_lane(header: int, address: int) -> tuple[bool, float, bool]:
    """Whether the action in place was usable, the reward, and whether the episode terminated."""
    world = open_world(header, address)
    for row in range(len(world.action)):
        if not lane_bits(abs(world.action[row]) <= LARGEST_ACTION) & 1:
            return False, 0.0, False
    advance(world)
    return True, lane_of(world, 0).reward, lane_of(world, 0).terminated


@compiled
def _step_all(
    header: int, address: int, actions: np.ndarray, choices: int, step_limit: int, restart: np.ndarray,
    observations: np.ndarray, rewards: np.ndarray, ends: np.ndarray, measures: np.ndarray,
) -> bool:  # fmt: skip
    """Step every lane, but begin a new episode in those to `restart`. False if an action is unusable."""
    usable = True
    for value in actions.ravel():
        usable &= (abs(value) <= LARGEST_ACTION) & ((choices == 0) | ((value >= 0) & (value < choices)))
    if not usable:
        return False
    for first in range(0, len(actions), LANES):
        world, last = _block(header, address, first // LANES), min(first + LANES, len(actions))
        for row in range(len(world.action)):
            for index in range(first, last):
                lane_of(world, index - first).action[row] = actions[index, row]
        advance(world)
        restarted = False
        for index in range(first, last):
            lane = lane_of(world, index - first)
            if restart[index]:
                begin_episode(lane, next_seed(lane))
                restarted = True
            rewards[index], ends[0, index], ends[1, index] = (
                lane.reward,
                lane.terminated,
                lane.steps >= step_limit,
            )
        if restarted:
            observe(world)
        _export(world, first, last, observations, measures)
    return True


@kernel
def _export(world: Any, first: int, last: int, observations: np.ndarray, measures: np.ndarray) -> None:
    for index in range(first, last):
        lane = lane_of(world, index - first)
        for row in range(len(lane.observation)):
            observations[index, row] = lane.observation[row]
        for row in range(len(lane.measures)):
            measures[row, index] = lane.measures[row]


class Worlds:
    """`count` episodes side by side. Arrays have the episode first."""

    def __init__(self, task: Task, count: int) -> None:
        self.task, self.count = task, count
        self.blocks = task.allocate(count)
        self.rivals = task.rival.players(count) if task.rival else None
        self.choices = int(task.action_space.n) if isinstance(task.action_space, Discrete) else 0
        self._nowhere = np.zeros(count, bool)

    def begin(
        self,
        seeds: np.ndarray | None = None,
        *,
        chosen: np.ndarray | None = None,
        seeded: np.ndarray | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """Start new episodes in the `chosen` lanes, from `seeds` where `seeded`. Both default to everywhere."""
        situation = self._checked_options(options) if options else None
        chosen = ~self._nowhere if chosen is None else chosen
        if seeds is None:
            seeds, seeded = np.zeros(self.count, np.uint64), self._nowhere
        place = self.blocks.header_address, self.blocks.address
        begin_lanes(*place, chosen, chosen if seeded is None else seeded, seeds.astype(np.uint64))
        if situation:
            for index in np.flatnonzero(chosen).tolist():
                self.task.arrange(self.blocks.lane(index), situation)
            _observe_all(*place, self.count)
        if self.rivals:
            self.rivals.reset(chosen)

    def _checked_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        for key in options.keys() - set(self.task.reset_options):
            raise unknown(f"{type(self.task).__name__} reset option", key, self.task.reset_options)
        return {key: self.task.check_option(key, value) for key, value in options.items()}

    def step(
        self, actions: Any, step_limit: int, restart: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Observations, rewards, terminations, truncations and measures (measure, episode), all new arrays."""
        rows = self._action_rows(actions)
        self.move_rivals()
        observations = np.empty((self.count, self._observation_size), np.float32)
        rewards, ends = np.empty(self.count), np.empty((2, self.count), bool)
        measures = np.empty((len(self.task.measures), self.count))
        restart = self._nowhere if restart is None else restart
        place = self.blocks.header_address, self.blocks.address
        if not _step_all(
            *place, rows, self.choices, step_limit, restart, observations, rewards, ends, measures
        ):
            raise self.bad_action(next(row for row in np.asarray(actions) if not self._usable(row)))
        if self.rivals:
            self.rivals.reset(restart)
        return self._shaped(observations), rewards, ends[0], ends[1], measures

    def move_rivals(self) -> None:
        if self.rivals:
            self.blocks.write("rival_action", self.rivals.act(self.observations()))

    def observations(self) -> np.ndarray:
        return self._shaped(self.blocks.read("observation"))

    def measures(self) -> np.ndarray:
        return self.blocks.read("measures").T

    @cached_property
    def _observation_size(self) -> int:
        return int(self.blocks.values["observation"])

    def _shaped(self, observations: np.ndarray) -> np.ndarray:
        space = self.task.observation_space
        return observations.astype(space.dtype, copy=False).reshape(self.count, *space.shape)

    def _action_rows(self, actions: Any) -> np.ndarray:
        shape = (self.count, *self.task.action_space.shape)
        try:
            array = np.asarray(actions)
        except ValueError:
            array = np.empty(0)
        if array.shape != shape or array.dtype.kind not in ("iub" if self.choices else "iubf"):
            kind = "whole numbers" if self.choices else "numbers"
            raise UserError(
                f"Actions must be {kind} of shape {shape}, not {array.dtype} of shape {array.shape}."
            )
        return array.astype(np.float32, order="C").reshape(self.count, -1)

    def _usable(self, action: np.ndarray) -> bool:
        return bool(0 <= action < self.choices if self.choices else (abs(action) <= LARGEST_ACTION).all())

    def bad_action(self, action: Any) -> UserError:
        space = self.task.action_space
        wanted = f"a whole number from 0 to {self.choices - 1}"
        if not self.choices:
            wanted = f"finite numbers (no NaN) of shape {space.shape}"
        shown = f"{action!r}"[:80]
        return UserError(f"{type(self.task).__name__} got the action {shown}, but takes {wanted}.")
