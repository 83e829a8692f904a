"""From a request to a plan: fills in tuned defaults, routes settings and checks that they fit together."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from evoarena import limits, stored
from evoarena.agents import AGENTS, agent_class
from evoarena.errors import UserError, unknown
from evoarena.harness import stored_arguments
from evoarena.harness.source import EnvSource
from evoarena.neat.config import KEYS as NEAT_KEYS
from evoarena.neat.config import ConfigText, ResolvedConfig, resolve_config
from evoarena.optimizers import OPTIMIZERS, optimizer_class
from evoarena.options import Options
from evoarena.runs.champions import trusted_env
from evoarena.runs.folder import NEAT_CONFIG
from evoarena.training import tuning
from evoarena.training.plan import OWN_SCRIPT, Plan, Rivalry, Schedule
from evoarena.training.request import Request

Say = Callable[[str], None]

DEFAULT_ENV = "TargetGame-v0"
_OPTIONS_AS_SETTINGS = ("hidden", "population", "episodes", "generations", "seconds", "seed")
_BUDGETS = {"generations", "seconds", "steps"}
FREE_ON_RESUME = {*_BUDGETS, "stop_when_solved", "hang_seconds", "checkpoint_seconds", "test_episodes"}


def new_plan(request: Request, say: Say) -> tuple[Plan, EnvSource]:
    source = EnvSource(request.env or ("Dataset-v0" if request.data else DEFAULT_ENV), _env_args(request))
    preset = tuning.preset_table(source, request.preset) if request.preset else {}
    if "env_args" in preset:
        source = source.with_args(**preset["env_args"] | source.args)
    coevolve = request.coevolve or preset.get("coevolve", False)

    def tuned(**chosen: str) -> dict[str, Any]:
        return tuning.tuned(source, preset=request.preset, coevolve=coevolve, **chosen)

    if request.neat_config and request.agent not in (None, "neat"):
        raise UserError(f"A NEAT config is for the agent neat, not {request.agent}.")
    agent = "neat" if request.neat_config else request.agent or tuned()["agent"]
    if (
        request.agent is None
        and agent == "neat"
        and not request.neat_config
        and (request.optimizer or request.hidden)
    ):
        agent = "mlp"
    agent_class(agent)
    if agent == "neat" and request.optimizer not in (None, "neat"):
        raise UserError(
            f"NEAT brings its own optimizer, so it cannot take {request.optimizer}. Try --agent mlp."
        )
    optimizer = "neat" if agent == "neat" else request.optimizer or tuned(agent=agent)["optimizer"]
    defaults = tuned(agent=agent, optimizer=optimizer)
    config = request.neat_config or tuning.neat_config_path(defaults["neat_config"])
    if request.preset:
        defaults["stop_when_solved"] = defaults.get("stop_when_solved", False)
    if source.is_capped:
        say(source.cap_note)
    say_of_config = say if request.neat_config else lambda _: None
    return _assemble(request, source, agent, optimizer, coevolve, defaults, config, say_of_config), source


def resumed_plan(request: Request, folder: Path) -> tuple[Plan, EnvSource]:
    """The stored plan, with any new budget. An option that would change the result is refused."""
    old = Plan.read(folder)
    if old.optimizer == OWN_SCRIPT:
        raise UserError(
            f"{folder} comes from your own neat-python script. Resume it there, with neat.Checkpointer."
        )
    # Where a function made one of our tasks, the stored arguments are the task's and not the function's.
    old_args = {} if old.env and callable(request.env) else old.env_args
    source = EnvSource(
        trusted_env(old.env, request.env), stored_arguments.from_json(old_args, _env_args(request))
    )
    for name in "agent", "optimizer", "preset":
        _refuse_change(name, getattr(old, name), getattr(request, name) or getattr(old, name))
    _refuse_change("coevolve", bool(old.coevolution), request.coevolve or bool(old.coevolution))
    _refuse_change("env", old.env and old.env.rpartition(":")[2], old.env and source.name)
    defaults = {
        **old.agent_settings,
        **old.optimizer_settings,
        **dict(old.schedule),
        **dict(old.coevolution or {}),
    }
    config = request.neat_config or ConfigText(old.neat_config or "", str(folder / NEAT_CONFIG))
    new = _assemble(
        request, source, old.agent, old.optimizer, bool(old.coevolution), defaults, config, lambda _: None
    )
    for part in "env_args", "agent_settings", "optimizer_settings", "schedule", "coevolution":
        before, after = (stored.plain(dict(getattr(plan, part) or {})) for plan in (old, new))
        for key in (before.keys() | after.keys()) - FREE_ON_RESUME:
            _refuse_change(key, before.get(key), after.get(key))
    for before, after in zip(*((plan.neat_config or "").splitlines() for plan in (old, new)), strict=False):
        _refuse_change("the NEAT config", before, after)
    return new.model_copy(update={"env": old.env, "preset": old.preset, "env_edits": old.env_edits}), source


def _refuse_change(name: str, before: Any, after: Any) -> None:
    if before != after:
        raise UserError(
            f"A resumed run cannot change {name} from {before!r} to {after!r}. Only its budgets and workers can change."
        )


def _env_args(request: Request) -> dict[str, Any]:
    if request.data is None and (request.target or request.test_data) and request.resume is None:
        raise UserError("--target and --test-data go with --data FILE.")
    for_data = {"path": request.data, "target": request.target, "test_path": request.test_data}
    return {key: str(value) for key, value in for_data.items() if value is not None} | (
        request.env_args or {}
    )


def _assemble(
    request: Request, source: EnvSource, agent: str, optimizer: str, coevolve: bool,
    defaults: Mapping[str, Any], config: Path | ConfigText, say: Say,
) -> Plan:  # fmt: skip
    given = {key.strip().lower().replace("-", "_"): value for key, value in (request.settings or {}).items()}
    given |= {
        name: getattr(request, name) for name in _OPTIONS_AS_SETTINGS if getattr(request, name) is not None
    }
    parts: dict[str, type[Options]] = {"schedule": Schedule} | ({"coevolution": Rivalry} if coevolve else {})
    if agent != "neat":
        parts |= {"agent": agent_class(agent).Settings, "optimizer": optimizer_class(optimizer).Settings}
    known = {key for part in parts.values() for key in part.model_fields} | (
        NEAT_KEYS if agent == "neat" else set()
    )
    for key in given.keys() - known:
        raise _unknown_setting(key, agent, optimizer, known)

    values = {**defaults, **given}
    if given.keys() & _BUDGETS:
        values |= {budget: given.get(budget) for budget in _BUDGETS}
    if "generations" in given:
        values["stop_when_solved"] = given.get("stop_when_solved", False)
    neat = None
    if agent == "neat":
        neat = _resolve_neat(config, source, given, say)
        from_config = {"seed": None if neat.seed is None else neat.seed % 2**63, "threshold": neat.threshold}
        values |= {key: value for key, value in from_config.items() if key not in given and value is not None}
        values["population"] = neat.population
        if request.resume:
            values |= {key: given.get(key, defaults[key]) for key in from_config}

    checked: dict[str, Any] = {
        name: part.checked({key: values[key] for key in part.model_fields if key in values}, "setting")
        for name, part in parts.items()
    }
    schedule: Schedule = checked["schedule"]
    if not any(getattr(schedule, budget) for budget in _BUDGETS):
        raise UserError("A run needs a budget of generations, seconds or steps.")
    limits.check(
        "Population times episodes", schedule.population * schedule.episodes, limits.EPISODES_PER_GENERATION
    )
    return Plan(
        env=source.id,
        env_args=source.stored_args,
        agent=agent,
        agent_settings={"outputs": neat.outputs, "feed_forward": neat.feed_forward}
        if neat
        else dict(checked["agent"]),
        optimizer=optimizer,
        optimizer_settings={} if neat else dict(checked["optimizer"]),
        schedule=schedule,
        coevolution=checked.get("coevolution"),
        neat_config=neat.text if neat else None,
        preset=request.preset,
    )


def _unknown_setting(key: str, agent: str, optimizer: str, known: set[str]) -> UserError:
    method = agent if agent == "neat" else f"{agent} with {optimizer}"
    owners = [f"--agent {name}" for name in AGENTS if key in agent_class(name).Settings.model_fields]
    owners += [
        f"--optimizer {name}" for name in OPTIMIZERS if key in optimizer_class(name).Settings.model_fields
    ]
    if key == "hidden" and agent == "neat":
        return UserError("NEAT grows its own hidden nodes. To start with some, use --set num_hidden=N.")
    if owners:
        return UserError(f"The setting {key!r} is not for {method}, but for {' or '.join(owners)}.")
    return unknown(f"setting for {method}:", key, sorted(known))


def _resolve_neat(
    config: Path | ConfigText, source: EnvSource, given: Mapping[str, Any], say: Say
) -> ResolvedConfig:
    overrides = {key: value for key, value in given.items() if key in NEAT_KEYS and key != "seed"}
    if "population" in given:
        overrides["pop_size"] = given["population"]
    if "fitness_threshold" in overrides:
        overrides.setdefault("no_fitness_termination", False)
    interface = source.interface
    return resolve_config(
        config, inputs=interface.inputs, outputs=interface.output_counts, overrides=overrides, say=say
    )
