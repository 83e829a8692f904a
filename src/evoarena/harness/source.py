"""Where an env comes from, and what the harness needs to know of it."""

import importlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from evoarena import limits
from evoarena.agents.interface import Interface
from evoarena.envs.task import Task
from evoarena.errors import EnvError, UserError, unknown

EnvLike: TypeAlias = str | Callable[..., gym.Env[Any, Any]]

STEP_CAP = 1_000
_ADDED_BY_MAKE = (TimeLimit, OrderEnforcing, PassiveEnvChecker)


class EnvSource:
    """An id or a function, with its arguments. It can be sent to another process, which makes its own envs."""

    def __init__(self, env: EnvLike, env_args: Mapping[str, Any] | None = None) -> None:
        if not isinstance(env, str) and not callable(env):
            raise UserError(f"env must be a Gymnasium id or a function that makes an env, not {env!r}.")
        self.args = dict(env_args or {})
        self.id = env if isinstance(env, str) else None
        self._maker = _find_spec(env) if isinstance(env, str) else env
        self.name = (
            self._maker.id if isinstance(self._maker, EnvSpec) else getattr(env, "__name__", "the env")
        )
        if "max_episode_steps" in self.args:
            limits.checked_count("max_episode_steps", self.args["max_episode_steps"])
        sample = self.make()
        self._inspect(sample)
        if self.task is None:
            sample.close()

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
        self.reward_threshold: float | None = spec.reward_threshold if spec else None
        self.is_gymnasiums_own = type(core).__module__.startswith("gymnasium.envs.")
        if self.id is None and spec and core is inner and self.task is not None:
            self.id, self.name, self._maker = spec.id, spec.id, _find_spec(spec.id)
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

    def make(self, **more: Any) -> gym.Env[Any, Any]:
        arguments = self.args | more
        with blamed_on(self.name, "while being made"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*is out of date.*")
            if isinstance(self._maker, EnvSpec):
                return gym.make(self._maker, **arguments)
            arguments.pop("max_episode_steps", None)
            env = self._maker(**arguments)
        if not isinstance(env, gym.Env):
            raise UserError(f"{self.name} must return a gymnasium.Env, not {env!r}.")
        return env

    def make_bare(self, split: str) -> gym.Env[Any, Any]:
        """An env without the wrappers that `gym.make` adds. The caller applies `step_limit`."""
        core = _peeled(self.make())[0]
        return core.for_split(split) if isinstance(core, Task) else core

    def with_args(self, **changes: Any) -> "EnvSource":
        return EnvSource(self.id or self._maker, self.args | changes)  # type: ignore[arg-type]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"task": self.task is not None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.task = self.make().unwrapped if state["task"] else None  # type: ignore[assignment]


@contextmanager
def blamed_on(name: str, when: str) -> Iterator[None]:
    """Report whatever an env raises as its own error."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise EnvError(f"{name} raised {type(error).__name__} {when}: {error}") from error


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


def _find_spec(env_id: str) -> EnvSpec:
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
