"""The base class of our tasks. A subclass states its rules once and is a Gymnasium env."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import gymnasium as gym
import numpy as np

from evoarena.drawing import Canvas
from evoarena.drawing.rendering import RENDER_MODES, Renderer
from evoarena.envs.world import Rules
from evoarena.envs.worlds import Worlds, step_first_lane
from evoarena.errors import unknown
from evoarena.kernels.blocks import Blocks, KernelAddress
from evoarena.options import Options

SCRIPT_MEMORY = 4
Past = Mapping[str, np.ndarray]


class Measure(NamedTuple):
    """A number beside the return that says how an episode went. `info` carries it."""

    label: str
    kind: type = float
    is_share: bool = False
    is_place: bool = False  # a coordinate from 0 to 1, for novelty search; scores leave it out


class _FirstLane(NamedTuple):
    """Views and addresses looked up once, since a step takes about a microsecond."""

    step: Callable[[int, int], tuple[bool, float, bool]]
    header: int
    address: int
    action: np.ndarray
    observation: np.ndarray
    measures: np.ndarray


class Task(gym.Env[Any, Any]):
    metadata = {"render_modes": [], "render_fps": 30}  # noqa: RUF012 (Gymnasium's own attribute)

    kernels: ClassVar[Rules]
    defaults: ClassVar[Mapping[str, Any]] = {}  # how a variant's arguments differ from its parent's
    reset_options: ClassVar[tuple[str, ...]] = ()
    measures: ClassVar[Mapping[str, Measure]] = {}
    solved_by: ClassVar[str | None] = None  # the measure that says "solved", in place of a reward threshold
    action_is_direction: ClassVar[bool] = False  # unbounded outputs are then scaled together, not clipped
    independent_steps: ClassVar[bool] = False  # no step says anything about the next, so memory is cleared
    traced: ClassVar[tuple[str, ...]] = ()  # fields of the world whose past `draw` gets, for trails
    render_fps: ClassVar[int] = 30  # steps per second in a window
    compares_with_random: ClassVar[bool] = True  # False where `assess` has a better yardstick

    observation_space: Any
    action_space: Any
    nothing_held_out = False  # every episode is the same situation
    notes: Sequence[str] = ()  # lines that a run prints at its start
    rival: Any = None  # in a two-player task, the policy whose moves go into `rival_action`

    class Arguments(Options):
        """The keyword arguments of `gym.make`. Those named like a constant of the world set it."""

    def __init_subclass__(cls) -> None:
        modes = [] if cls.draw is Task.draw else list(RENDER_MODES)
        cls.metadata = {**cls.metadata, "render_modes": modes, "render_fps": cls.render_fps} | vars(cls).get(
            "metadata", {}
        )

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            raise unknown("render mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self.arguments: Any = self.Arguments.checked(
            {**self.defaults, **arguments}, f"{type(self).__name__} argument"
        )
        self.observation_space, self.action_space = self.spaces()
        self._started = False
        self._seeded_with: Any = None  # another generator in `np_random` seeds the next episode

    # What a task defines

    def spaces(self) -> tuple[gym.spaces.Box, gym.spaces.Box | gym.spaces.Discrete]:
        """The observation space and the action space."""
        raise NotImplementedError

    def layout(self) -> dict[str, Any]:
        """The world's tables, the lengths of its `rows`, and any constant that is not an argument."""
        return {}

    def check_option(self, key: str, value: Any) -> Any:
        """A reset option in the form that `arrange` takes. Raises UserError if it is unusable."""
        raise NotImplementedError

    def arrange(self, lane: Any, options: Mapping[str, Any]) -> None:
        """Apply checked reset options to a lane that has just been reset."""
        raise NotImplementedError

    def scripted(self, observations: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """The reference policy, for a batch. `memory` is (episodes, SCRIPT_MEMORY) and starts at zero."""
        raise NotImplementedError

    def names(self) -> tuple[list[str], list[str]] | None:
        """Labels for the observation's elements, and for the action's elements or choices."""
        return None

    def draw(self, canvas: Canvas, world: Any, past: Past) -> None:
        """Draw one episode as it is now. This serves the render modes, GIFs, the report and the windows.

        `past` has an array for each name in `traced`, with a row per step and the present last.
        """
        raise NotImplementedError

    def draw_crowd(self, canvas: Canvas, read: Callable[[str], np.ndarray], fills: list[str]) -> None:
        """Add a population to that drawing. `read(field)` has a row for each member, and `fills` a colour."""

    def draw_choices(self, choose: Callable[[Any], int]) -> Canvas | None:
        """A chart of the action that `choose` gives in each situation, if the task has a better one than a grid."""
        return None

    def for_split(self, split: str) -> Task:
        """The task that "train", "validation" or "test" episodes come from. Usually seeds keep them apart."""
        return self

    def champion_extras(self) -> dict[str, Any]:
        """Further arguments that a champion's env is always made with, such as the scaling of a table."""
        return {}

    def pinned_arguments(self) -> dict[str, Any]:
        """Arguments to store beside the given ones, so that the same env is made later, or none."""
        return {}

    def test_rewards(self, policy: Any) -> np.ndarray | None:
        """If all test episodes show one sample of cases, the reward for each. They give the interval."""
        return None

    def assess(self, policy: Any) -> dict[str, Any]:
        """Test results in the task's own terms, for the summary. Its "lines" are printed first."""
        return {}

    # What it gets

    @property
    def has_script(self) -> bool:
        return type(self).scripted is not Task.scripted

    def allocate(self, lanes: int) -> Blocks:
        return Blocks(self.kernels.world, self._field_values, lanes)

    @cached_property
    def _field_values(self) -> dict[str, Any]:
        world, lane_by_lane = self.kernels.world, self.kernels.lane_by_lane
        constants = [name for name, field in world._fields if field.kind == "constant"]
        return {
            **{name: value for name, value in self.arguments if name in constants},
            "reset_kernel": KernelAddress(type(self), "reset", world, True),
            "step_kernel": KernelAddress(type(self), "step", world, lane_by_lane),
            "observe_kernel": KernelAddress(type(self), "observe", world, lane_by_lane),
            "lane_by_lane": lane_by_lane,
            "observation": math.prod(self.observation_space.shape),
            "action": math.prod(self.action_space.shape),
            "measures": len(self.measures),
            **self.layout(),
        }

    @cached_property
    def worlds(self) -> Worlds:
        return Worlds(self, 1)

    @property
    def world(self) -> Any:
        """The state of this env's episode, with the world's fields as attributes."""
        return self.worlds.blocks.lane(0)

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self.worlds)

    @cached_property
    def _first(self) -> _FirstLane:
        blocks = self.worlds.blocks
        action, observation, measures = (blocks.view(name)[0, :, 0] for name in _FirstLane._fields[3:])
        return _FirstLane(
            step_first_lane.dispatcher,
            blocks.header_address,
            blocks.address,
            action if self.worlds.choices else action.reshape(self.action_space.shape),
            observation.reshape(self.observation_space.shape),
            measures,
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        seed = int(seed) if isinstance(seed, np.integer) else seed
        own_generator = self._started and self._np_random is self._seeded_with
        super().reset(seed=seed)
        if seed is None and not own_generator:
            seed = int(self.np_random.integers(2**63))
        self.worlds.begin(None if seed is None else np.array([seed % 2**64], np.uint64), options=options)
        self._started, self._seeded_with = True, self._np_random
        if self.render_mode:
            self._renderer.note()
        return self._first.observation.astype(self.observation_space.dtype), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._started:
            raise gym.error.ResetNeeded("Call reset before step.")
        step, header, address, action_rows, observation, _ = self._first
        worlds = self.worlds
        try:
            if worlds.choices:
                action_rows[0] = choice = operator.index(action)
                fits = 0 <= choice < worlds.choices
            elif fits := (values := np.asarray(action)).shape == action_rows.shape:
                action_rows[...] = values
        except (TypeError, ValueError, OverflowError):
            fits = False
        if fits:
            if worlds.rivals:
                worlds.move_rivals()
            fits, reward, terminated = step(header, address)
        if not fits:
            raise worlds.bad_action(action)
        if self.render_mode:
            self._renderer.note()
        info = self._info() if self.measures else {}
        return observation.astype(self.observation_space.dtype), reward, terminated, False, info

    def render(self) -> Any:
        if not self.render_mode:
            gym.logger.warn('Nothing is rendered without a render mode, such as render_mode="rgb_array".')
            return None
        if not self._started:
            raise gym.error.ResetNeeded("Call reset before render.")
        return self._renderer.render()

    def close(self) -> None:
        if self.render_mode and self._started:
            self._renderer.close()

    def _info(self) -> dict[str, Any]:
        item = self._first.measures.item
        return {name: measure.kind(item(row)) for row, (name, measure) in enumerate(self.measures.items())}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_first"}
