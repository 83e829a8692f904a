"""Where an env comes from, and what the harness needs to know of it."""

import importlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any, TypeAlias

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, RecordEpisodeStatistics, TimeLimit

from evoarena import global_streams, limits, stored
from evoarena.agents.interface import Interface
from evoarena.envs.task import Task
from evoarena.errors import EnvError, UserError, unknown
from evoarena.harness import stored_arguments

EnvLike: TypeAlias = str | Callable[..., gym.Env[Any, Any]]

STEP_CAP = 1_000
_ADDED_BY_MAKE = (TimeLimit, OrderEnforcing, PassiveEnvChecker)
_KEEP_REWARDS = (*_ADDED_BY_MAKE, RecordEpisodeStatistics, gym.ObservationWrapper, gym.ActionWrapper)


class EnvSource:
    """An id or a function, with its arguments. It can be sent to another process, which makes its own envs."""

    def __init__(self, env: EnvLike, env_args: Mapping[str, Any] | None = None) -> None:
        if not isinstance(env, str) and not callable(env):
            raise UserError(f"env must be a Gymnasium id or a function that makes an env, not {env!r}.")
        self.args = dict(env_args or {})
        self._maker = find_spec(env) if isinstance(env, str) else env
        self.id: str | None = None
        self.name = getattr(env, "__name__", "the env")
        if isinstance(self._maker, EnvSpec):
            self.name = self._maker.id
            self.id = "".join([*str(env).rpartition(":")[:2], self.name])
        if "max_episode_steps" in self.args:
            limits.checked_count("max_episode_steps", self.args["max_episode_steps"])
        sample = self.make()
        self._inspect(sample)
        if self.task is None:
            close_quietly(sample)

    def _inspect(self, env: gym.Env[Any, Any]) -> None:
        core, own_limit = _peeled(env)
        inner: Any = env.unwrapped
        limits_within = [layer._max_episode_steps for layer in _layers(core) if isinstance(layer, TimeLimit)]
        self.is_capped = own_limit is None and not limits_within and "max_episode_steps" not in self.args
        # A limit under other wrappers still ends episodes, and those may repeat steps, so it is not ours to apply.
        self.step_limit: int = (
            self.args.get("max_episode_steps") or own_limit or max([STEP_CAP, *limits_within])
        )
        follows_rules = isinstance(core, Task) and (type(core).step, type(core).reset) == (
            Task.step,
            Task.reset,
        )
        self.task: Task | None = inner if follows_rules else None
        ours = isinstance(inner, Task)
        if ours and not follows_rules and type(inner).for_split is not Task.for_split:
            raise UserError(
                f"{type(inner).__name__} keeps its test rows apart by itself, which a wrapper would undo. "
                "Give its id and env_args, or a function that makes it without wrappers."
            )
        self.interface = Interface(
            env.observation_space,
            env.action_space,
            action_is_direction=ours and inner.action_is_direction,
            independent_steps=ours and inner.independent_steps,
        )
        self.measures = dict(inner.measures) if ours else {}
        spec = inner.spec
        has_own_rewards = self.id or all(isinstance(layer, _KEEP_REWARDS) for layer in _layers(core))
        self.reward_threshold: float | None = spec.reward_threshold if spec and has_own_rewards else None
        self.keeps_statistics = any("_update_running_mean" in vars(layer) for layer in _layers(core))
        # A function may call gym.make on an id that only this process has registered.
        self._inner_spec = (
            find_spec(spec.id) if self.id is None and spec and spec.id in gym.registry else None
        )
        self.is_gymnasiums_own = type(core).__module__.startswith("gymnasium.envs.")
        if self.id is None and spec and core is inner and self.task is not None:
            self.id, self.name, self._maker = spec.id, spec.id, find_spec(spec.id)
            self.args = {"max_episode_steps": self.step_limit, **spec.kwargs}
        if self.task is not None and self.id is not None:
            given = self.task.arguments.model_dump(include=set(self.args)) | self.task.pinned_arguments()
            self.args = {key: value for key, value in (self.args | given).items() if key != "render_mode"}

    @property
    def cap_note(self) -> str:
        return (
            f"{self.name} has no time limit, so episodes end after {self.step_limit:,} steps. "
            "The env argument max_episode_steps changes that."
        )

    @property
    def stored_args(self) -> dict[str, Any]:
        """Our tasks convert their arguments from JSON's types by themselves."""
        if self.task is not None:
            return stored.plain(self.args)
        return {name: stored_arguments.to_json(value) for name, value in self.args.items()}

    @property
    def _may_draw_globally(self) -> bool:
        entry_point = getattr(self._maker, "entry_point", None)
        return not (isinstance(entry_point, str) and entry_point.startswith(("gymnasium.envs.", "evoarena.")))

    def make(self, **more: Any) -> gym.Env[Any, Any]:
        with global_streams.borrowed() if self._may_draw_globally else nullcontext():
            return self._make(more, self._may_draw_globally)

    def _make(self, more: Mapping[str, Any], seeded: bool) -> gym.Env[Any, Any]:
        if seeded:  # an env that draws its world in __init__ has to draw the same one in every worker
            global_streams.seed(0)
        arguments = self.args | dict(more)
        with blamed_on(self.name, "while being made"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*is out of date.*")
            if isinstance(self._maker, EnvSpec):
                return gym.make(self._maker, **arguments)
            arguments.pop("max_episode_steps", None)
            env = self._maker(**arguments)
        if not isinstance(env, gym.Env):
            raise UserError(f"{self.name} must return a gymnasium.Env, not {env!r}.")
        return env

    def make_bare(self, split: str, streams_borrowed: bool) -> gym.Env[Any, Any]:
        """An env without the wrappers that `gym.make` adds. The caller applies `step_limit`."""
        core = _peeled(self._make({}, seeded=True) if streams_borrowed else self.make())[0]
        return core.for_split(split) if isinstance(core, Task) else core

    def with_args(self, **changes: Any) -> "EnvSource":
        return EnvSource(self.id or self._maker, self.args | changes)  # type: ignore[arg-type]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"task": self.task is not None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._inner_spec:
            gym.registry.setdefault(self._inner_spec.id, self._inner_spec)
        self.task = self.make().unwrapped if state["task"] else None  # type: ignore[assignment]


@contextmanager
def blamed_on(name: str, when: str) -> Iterator[None]:
    """Report whatever an env raises as its own error."""
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        raise EnvError(f"{name} raised {type(error).__name__} {when}: {error}") from error


def close_quietly(env: gym.Env[Any, Any]) -> None:
    """Many envs fail to close a window that they never opened, and that changes no result."""
    with suppress(Exception):
        env.close()


def import_module_of(env_id: str) -> str:
    """Import the module in "module:ID", which may register agents as well as envs. Returns the bare id."""
    module, _, name = env_id.rpartition(":")
    if module:
        try:
            importlib.import_module(module)
        except Exception as error:
            raise UserError(
                f"Cannot import {module!r} for the env {env_id}: {type(error).__name__}: {error}"
            ) from error
    return name


def find_spec(env_id: str) -> EnvSpec:
    name = import_module_of(env_id)
    versions = [spec for spec in gym.registry.values() if name in (spec.id, spec.id.rpartition("-v")[0])]
    if not versions:
        raise unknown("env", name, gym.registry)
    spec = max(versions, key=lambda each: (each.id == name, each.version or 0))
    if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
        creator: Any = load_env_creator(spec.entry_point)  # now, since workers have another __main__
        return replace(spec, entry_point=creator)
    return spec


def _layers(env: Any) -> Iterator[Any]:
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env


def _peeled(env: Any) -> tuple[Any, int | None]:
    """The env under the wrappers that `gym.make` adds, and the time limit among them."""
    found = []
    while type(env) in _ADDED_BY_MAKE:
        found += [env._max_episode_steps] if isinstance(env, TimeLimit) else []
        env = env.env
    return env, min(found, default=None)
