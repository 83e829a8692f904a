"""Any number of episodes of one task, stepped from Python. Every face of a task stands on this."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Discrete

from evoarena.envs.lanes_out import put_observations, put_pack
from evoarena.envs.world import advance, begin_episode, move, next_seed, observe, open_world
from evoarena.errors import UserError, unknown
from evoarena.kernels import LANES, kernel, lane_bits, lane_of
from evoarena.kernels.blocks import block_size
from evoarena.kernels.compiling import compiled

if TYPE_CHECKING:
    from evoarena.envs.task import Task

LARGEST_ACTION = 1e15  # its square still fits a float32
_LONGEST_EPISODE = 2**31 - 1  # steps are counted in an int32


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
def _begin_unseeded(header: int, address: int, lanes: int) -> None:
    """The usual reset of a single env, without the arrays that `begin_lanes` has to unpack."""
    for first in range(0, lanes, LANES):
        world = _block(header, address, first // LANES)
        for index in range(min(LANES, lanes - first)):
            begin_episode(lane_of(world, index), next_seed(lane_of(world, index)))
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


@kernel
def _all_usable(actions: np.ndarray, choices: int) -> bool:
    low, high = (0.0, choices - 1.0) if choices else (-LARGEST_ACTION, LARGEST_ACTION)
    unusable = 0
    for index in range(len(actions)):
        unusable += not (actions[index] >= low) & (actions[index] <= high)
    return unusable == 0


@compiled
def _step_all(
    header: int, address: int, actions: np.ndarray, choices: int, step_limit: int, restart: np.ndarray,
    observations: np.ndarray, figures: np.ndarray, ends: np.ndarray,
) -> bool:  # fmt: skip
    """Step every lane, but begin a new episode in those to `restart`. False if an action is unusable.

    `actions` is flat. The results have room for whole blocks; `figures` is the rewards, then the measures.
    """
    if not _all_usable(actions, choices):
        return False
    room = len(observations)
    for first in range(0, len(restart), LANES):
        world, lanes = _block(header, address, first // LANES), min(LANES, len(restart) - first)
        width = len(world.action)
        for row in range(width):
            for index in range(lanes):
                # An unsigned index spares the check for a negative one.
                lane_of(world, index).action[row] = actions[np.uint64((first + index) * width + row)]
        move(world)
        for index in range(lanes):
            if restart[np.uint64(first + index)]:
                begin_episode(lane_of(world, index), next_seed(lane_of(world, index)))
        observe(world)
        put_observations(observations, first, world)
        put_pack(figures, first, world.reward)
        for row in range(len(world.measures)):
            put_pack(figures, (1 + row) * room + first, world.measures[row])
        put_pack(ends, first, world.terminated)
        put_pack(ends, room + first, world.steps >= step_limit)
    return True


class Worlds:
    """`count` episodes side by side. Arrays have the episode first."""

    def __init__(self, task: Task, count: int) -> None:
        self.task, self.count = task, count
        self.blocks = task.allocate(count)
        self.rivals = task.rival.players(count) if task.rival else None
        self.choices = int(task.action_space.n) if isinstance(task.action_space, Discrete) else 0
        self._nowhere, self._everywhere = np.zeros(count, bool), np.ones(count, bool)
        self._no_seeds = np.zeros(count, np.uint64)
        self._room = LANES * -(-count // LANES)
        self._action_shape = (count, *task.action_space.shape)
        self._observation_shape = (count, *task.observation_space.shape)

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
        place = self.blocks.header_address, self.blocks.address
        chosen = self._everywhere if chosen is None else chosen
        if seeds is not None:
            begin_lanes(*place, chosen, chosen if seeded is None else seeded, seeds.astype(np.uint64))
        elif chosen is self._everywhere:
            _begin_unseeded.dispatcher(*place, self.count)
        else:
            begin_lanes(*place, chosen, self._nowhere, self._no_seeds)
        if situation:
            for index in np.flatnonzero(chosen).tolist():
                self.task.arrange(self.blocks.lane(index), situation)
            _observe_all(*place, self.count)
        if self.rivals:
            self.rivals.reset(chosen)

    def _checked_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(options, Mapping):
            raise UserError(f"The options of reset must be a dict, not {type(options).__name__}.")
        for key in options.keys() - set(self.task.reset_options):
            raise unknown(f"{type(self.task).__name__} reset option", key, self.task.reset_options)
        return {key: self.task.check_option(key, value) for key, value in options.items()}

    def step(
        self, actions: Any, step_limit: int, restart: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Observations, rewards, terminations, truncations and measures (measure, episode), all new arrays."""
        flat, blocks, count, room = self._flat_actions(actions), self.blocks, self.count, self._room
        self.move_rivals()
        observations = np.empty((room, blocks.values["observation"]), np.float32)
        figures, ends = np.empty((1 + blocks.values["measures"], room)), np.empty((2, room), bool)
        restart = self._nowhere if restart is None else restart
        step_limit = min(step_limit, _LONGEST_EPISODE)
        if not _step_all.dispatcher(
            blocks.header_address, blocks.address, flat, self.choices, step_limit, restart,
            observations, figures, ends,
        ):  # fmt: skip
            raise self.bad_action(next(row for row in np.asarray(actions) if not self._usable(row)))
        if self.rivals:
            self.rivals.reset(restart)
        if count < room:
            observations, figures, ends = observations[:count], figures[:, :count], ends[:, :count]
        return self._shaped(observations), figures[0], ends[0], ends[1], figures[1:]

    def move_rivals(self) -> None:
        if self.rivals:
            self.blocks.write("rival_action", self.rivals.act(self.observations()))

    def observations(self) -> np.ndarray:
        return self._shaped(self.blocks.read("observation"))

    def measures(self) -> np.ndarray:
        return self.blocks.read("measures").T

    def _shaped(self, observations: np.ndarray) -> np.ndarray:
        return observations.astype(self.task.observation_space.dtype, copy=False).reshape(
            self._observation_shape
        )

    def _flat_actions(self, actions: Any) -> np.ndarray:
        shape = self._action_shape
        try:
            array = np.asarray(actions)
        except ValueError:
            array = np.empty(0)
        if array.shape != shape or array.dtype.kind not in ("iub" if self.choices else "iubf"):
            kind = "whole numbers" if self.choices else "numbers"
            raise UserError(
                f"Actions must be {kind} of shape {shape}, not {array.dtype} of shape {array.shape}."
            )
        return array.astype(np.float32, order="C").ravel()

    def _usable(self, action: np.ndarray) -> bool:
        return bool(0 <= action < self.choices if self.choices else (abs(action) <= LARGEST_ACTION).all())

    def bad_action(self, action: Any) -> UserError:
        space = self.task.action_space
        wanted = f"a whole number from 0 to {self.choices - 1}"
        if not self.choices:
            wanted = f"finite numbers (no NaN) of shape {space.shape}"
        shown = f"{action!r}"[:80]
        return UserError(f"{type(self.task).__name__} got the action {shown}, but takes {wanted}.")
