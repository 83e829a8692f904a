"""Champion files, and `load`, which finds a policy by any of its names."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evoarena import references, stored
from evoarena.agents import agent_class
from evoarena.agents.interface import Interface
from evoarena.agents.stored_spaces import space_from_json, space_to_json
from evoarena.errors import UserError, unknown
from evoarena.harness import stored_arguments
from evoarena.harness.source import EnvLike, EnvSource, find_spec, import_module_of
from evoarena.options import Options
from evoarena.policy import Policy

CHAMPION = "champion.json"
SIDES = ("cat", "mouse")
ZOO = Path(__file__).parent.parent / "zoo"


class _About(Options):
    env: str | None = None
    env_args: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    generation: int | None = None
    validation: float | None = None
    extras: dict[str, Any] = {}  # noqa: RUF012


class _ChampionFile(_About):
    agent: str
    settings: dict[str, Any]
    observation_space: dict[str, Any]
    action_space: dict[str, Any]
    action_is_direction: bool = False
    independent_steps: bool = False
    genome: Any


def write_champion(path: Path, policy: Policy) -> None:
    agent, interface = policy.agent, policy.agent.interface
    content = {
        **policy.about,
        "agent": agent.name,
        "settings": agent.settings.model_dump(),
        "observation_space": space_to_json(interface.observation_space),
        "action_space": space_to_json(interface.action_space),
        "action_is_direction": interface.action_is_direction,
        "independent_steps": interface.independent_steps,
        "genome": agent.genome_to_json(policy.genomes),
    }
    stored.write_json(path, "champion", content)


def read_champion(path: Path, config: Any = None) -> Policy:
    content = stored.read_json(path, "champion")
    try:
        file = _ChampionFile.checked(content, "entry")
        spaces = space_from_json(file.observation_space), space_from_json(file.action_space)
        interface = Interface(*spaces, file.action_is_direction, file.independent_steps)
        agent: Any = agent_class(file.agent)(interface, file.settings)
        genomes = agent.genome_from_json(file.genome)
        if config is not None:
            agent.adopt_functions(config)
        agent.can_compile(genomes)
    except UserError as error:
        raise UserError(f"Cannot load the champion {path}: {error}") from None
    return Policy(agent, genomes, file.model_dump(include=set(_About.model_fields), exclude_unset=True))


def load(
    name: str | os.PathLike[str],
    env: EnvLike | None = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    role: str | None = None,
    config: Any = None,
) -> Any:
    """A policy, from a run folder, a champion file or "zoo:ID/agent". Loading runs no code from the file.

    With `env`, `name` may also be a table's digits, "random" or "scripted". `role` picks a side of a
    coevolved run, and `config` is a `neat.Config` with the user's own functions, if the genome needs them.
    """
    text = os.path.expanduser(name)
    digits = "".join(text.split())
    if (digits.isdecimal() or text in references.NAMES) and not os.path.exists(text):
        if env is None:
            raise UserError(
                f"No file is named {text[:20]!r}. A table's digits, random and scripted need an env."
            )
        source = EnvSource(env, env_args)
        if text in references.NAMES:
            return references.reference(text, source)
        table = agent_class("table")(source.interface)
        return Policy(table, table.genome_from_json(digits), about(source))
    if isinstance(env, str):
        import_module_of(env)
    policy = read_champion(champion_path(text, role), config)
    if role and role_of(policy) not in (role, None):
        raise UserError(f"{text} was trained as the {role_of(policy)}, not as the {role}.")
    if env is not None:
        interface = source_of(policy, env, env_args).interface
        policy.check_fits(interface.observation_space, interface.action_space)
    return policy


def load_sides(name: str, env: EnvLike | None, env_args: Mapping[str, Any]) -> dict[str, Policy]:
    """Both champions of a coevolved run by role, or else the one under ""."""
    sides = (
        []
        if os.path.exists(Path(name, CHAMPION))
        else [role for role in SIDES if os.path.exists(Path(name, role, CHAMPION))]
    )
    sides = [side for side in sides if side == env_args.get("role")] or sides
    policies = {side: load(name, env, env_args=env_args, role=side) for side in sides or [""]}
    if not all(isinstance(policy, Policy) for policy in policies.values()):
        raise UserError(f"{name} is a reference policy, and this needs a champion.")
    return policies


def role_of(policy: Policy) -> str | None:
    """The side that it was trained for, in a task that has sides."""
    has_sides = _bare(policy.about.get("env") or "").startswith("CatMouse-")
    return policy.about.get("env_args", {}).get("role", SIDES[0]) if has_sides else None


def zoo() -> dict[str, Path]:
    return {f"zoo:{path.parent.name}/{path.stem}": path for path in sorted(ZOO.glob("*/*.json"))}


def zoo_contents() -> dict[str, Any]:
    """By name, the `command` that made each champion, and its test `score` on so many `episodes`."""
    return stored.read_json(ZOO / "contents.json", "zoo")


def champion_path(name: str, role: str | None = None) -> Path:
    if name.startswith("zoo:"):
        if name not in zoo():
            raise unknown("zoo champion", name, zoo())
        return zoo()[name]
    path = Path(name)
    if not os.path.exists(path):
        raise UserError(f"There is no run folder or champion file at {name[:200]}.")
    if not path.is_dir():
        return path
    for candidate in path / CHAMPION, path / (role or "") / CHAMPION:
        if os.path.exists(candidate):
            return candidate
    sides = " or ".join(str(side.parent) for side in sorted(path.glob(f"*/{CHAMPION}")))
    raise UserError(
        f"{path} holds no {CHAMPION} that can be read."
        + (f" Name one of {sides}, or give load a role." if sides else "")
    )


def about(source: EnvSource) -> dict[str, Any]:
    """What a champion's file says of the env that it was trained on."""
    extras = source.task.champion_extras() if source.task else {}
    return {"env": source.id, "env_args": source.stored_args, **({"extras": extras} if extras else {})}


def source_of(policy: Any, env: EnvLike | None, env_args: Mapping[str, Any] | None) -> EnvSource:
    """The env that the user named, else the champion's own. Its own arguments hold unless others are given."""
    known = policy.about if isinstance(policy, Policy) else {}
    own = known.get("env")
    # A champion that has no id was made by a function, so a function is taken to be that one.
    is_own = find_spec(env).id == _bare(own or "") if isinstance(env, str) else env is None or own is None
    extras = known.get("extras", {})
    stored_args = known.get("env_args", {}) | extras if is_own else {}
    source = EnvSource(trusted_env(own, env), stored_arguments.from_json(stored_args, env_args or {}))
    # A function may turn out to make the champion's own env.
    return source.with_args(**extras) if extras and not is_own and source.name == _bare(own or "") else source


def trusted_env(stored_id: str | None, named: EnvLike | None) -> EnvLike:
    """A stored id may come from a stranger, so it never makes us import a module."""
    if named is not None:
        return named
    if stored_id is None:
        raise UserError(
            "Name the env (--env, or env= in Python): none is stored, as is so for one made by a function."
        )
    module = stored_id.rpartition(":")[0]
    if module and module not in sys.modules:
        raise UserError(
            f"This needs the module {module!r}. If you trust it, name it yourself: --env {stored_id}"
        )
    return stored_id


def _bare(env_id: str) -> str:
    return env_id.rpartition(":")[2]
