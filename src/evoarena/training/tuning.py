"""Looks up tuned settings and presets in tuned.toml."""

import tomllib
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from evoarena.errors import UserError, unknown
from evoarena.harness.source import EnvSource

PRESETS = ("blog",)


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("tuned.toml").read_text("utf-8"))


def tuned(
    source: EnvSource,
    *,
    agent: str = "",
    optimizer: str = "",
    preset: str | None = None,
    coevolve: bool = False,
) -> dict[str, Any]:
    """All values that apply. Later scopes win, and within a scope the more specific table."""
    tables = _tables()
    own = tables.get(source.name, {})
    scopes = [tables["any"], tables["compiled" if source.task else "stepped"], own]
    scopes += [case for case in own.get("when", []) if _holds(case["env_args"], source)]
    scopes += [own.get("coevolve", {})] if coevolve else []
    if preset is not None:
        sets = {key: value for key, value in own.items() if key.endswith("_episodes")}
        scopes = [*scopes[:2], sets, preset_table(source, preset)]
    values: dict[str, Any] = {}
    for scope in scopes:
        for_agent = scope.get(agent, {})
        for table in scope, scope.get(optimizer, {}), for_agent, for_agent.get(optimizer, {}):
            values |= {
                key: value for key, value in table.items() if not isinstance(value, dict) and key != "when"
            }
    return values


def preset_table(source: EnvSource, preset: str) -> dict[str, Any]:
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    if preset not in _tables().get(source.name, {}):
        having = ", ".join(name for name, table in _tables().items() if preset in table)
        raise UserError(f"{source.name} has no {preset} preset. These have one: {having}.")
    return _tables()[source.name][preset]


def _holds(wanted: dict[str, Any], source: EnvSource) -> bool:
    """A condition names an argument of the env, or an attribute of the task such as `nothing_held_out`."""
    actual = vars(source.task) | dict(source.task.arguments) if source.task else source.args
    return all(actual.get(key) == value for key, value in wanted.items())


def neat_config_path(name: str) -> Path:
    return Path(str(resources.files("evoarena.neat_configs") / name))
