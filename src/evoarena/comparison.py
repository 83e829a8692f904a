"""Every agent that fits an env, on the same step budget and the same test episodes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from evoarena import limits, stored
from evoarena.agents import AGENTS, agent_class
from evoarena.errors import UserError
from evoarena.evaluation import Score, interval
from evoarena.harness.source import EnvLike, EnvSource
from evoarena.runs.folder import COMPARISON, REPORT, RunFolder
from evoarena.training.progress import Display
from evoarena.training.results import NOTHING_HELD_OUT, Run, decimals
from evoarena.training.train import train
from evoarena.training.tuning import tuned

_MOST_SEEDS = 1000
_POINTS_PER_CURVE = 200


def fitting_agents(source: EnvSource) -> list[str]:
    return [name for name in AGENTS if _fits(name, source)]


def _fits(name: str, source: EnvSource) -> bool:
    try:
        return bool(agent_class(name)(source.interface).interface.actions)
    except UserError:
        return False


def compare(
    env: EnvLike,
    *,
    env_args: Mapping[str, Any] | None = None,
    agents: Sequence[str] | None = None,
    steps: int | None = None,
    seeds: int = 3,
    out: str | Path | Literal[False] | None = None,
    workers: int | None = None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Train each agent with its tuned defaults until it has used `steps` or solved the task, once per seed.

    An agent's interval is over its seeds, so it shows how much a rerun may differ. The references' intervals
    are over episodes.
    """
    source, display = EnvSource(env, env_args), Display(quiet)
    names = list(dict.fromkeys(agents or fitting_agents(source) or ["mlp"]))
    for name in names:
        agent_class(name)(source.interface)
    budget = limits.checked_count("steps", tuned(source)["compare_steps"] if steps is None else steps, 2**62)
    limits.checked_count("seeds", seeds, _MOST_SEEDS)
    folder = RunFolder.for_new_run(out, source.name, "compare")
    try:
        rows = []
        for name in names:
            display.say(f"Training {name} with {seeds} seed{'s' * (seeds > 1)}, {budget:,} steps each")
            options = {
                "env_args": env_args and dict(env_args),
                "agent": name,
                "settings": {"steps": budget},
                "workers": workers,
            }
            with display.announcing_compilation():
                runs = [train(env, seed=seed, out=False, quiet=True, **options) for seed in range(seeds)]
            rows.append(_row(name, runs))
        summary = runs[0].summary
        comparison = {
            "env": source.name,
            "steps": budget,
            "seeds": seeds,
            "episodes": summary["test"]["episodes"],
        }
        comparison |= {
            "rows": sorted(rows, key=lambda row: -row["mean"]),
            "references": summary["references"],
        }
        if "linear" in (assessment := summary["assessment"]):
            comparison["table"] = _table_facts(assessment)
        display.say("\n".join(_table(comparison) + [NOTHING_HELD_OUT] * summary["nothing_held_out"]))
        if folder:
            from evoarena.report import write_comparison_page

            stored.write_json(folder.path / COMPARISON, "comparison", comparison)
            write_comparison_page(folder.path / REPORT, comparison)
            display.say(f"Page: {folder.path / REPORT}")
    finally:
        if folder:
            folder.close()
    return comparison


def _table_facts(assessment: Mapping[str, Any]) -> dict[str, Any]:
    figure, model = ("R²", "linear") if assessment["kind"] == "regression" else ("accuracy", "logistic")
    baseline = {f"{model} regression": _in_users_terms(assessment["linear"]).to_json()}
    return {"figure": figure, "rows": assessment["rows"], "baseline": baseline}


def _in_users_terms(scores: Mapping[str, float]) -> Score:
    value = scores["r2"] if "r2" in scores else scores["accuracy"]
    return Score(value, value, value, np.array([value]))


def yardsticks(comparison: Mapping[str, Any]) -> dict[str, Any]:
    """The scores that stand beside the agents', by label."""
    if "table" in comparison:
        return comparison["table"]["baseline"]
    return {f"{name} play": score for name, score in comparison["references"].items()}


def scored_on(comparison: Mapping[str, Any]) -> str:
    if "table" in comparison:
        return f"{comparison['table']['figure']} on the same {comparison['table']['rows']:,} test rows"
    episodes = comparison["episodes"]
    return f"the mean return on the same {episodes:,} test episode{'s' * (episodes > 1)}"


def _row(name: str, runs: Sequence[Run]) -> dict[str, Any]:
    assessed = [run.summary["assessment"].get("champion") for run in runs]
    tests = [
        _in_users_terms(scores) if scores else run.test for run, scores in zip(runs, assessed, strict=True)
    ]
    by_seed = np.array([test.mean for test in tests])
    mean, low, high = interval(by_seed) if len(runs) > 1 else (tests[0].mean, tests[0].low, tests[0].high)
    curves = []
    for run in runs:
        shown = np.unique(np.linspace(0, run.summary["generations"] - 1, _POINTS_PER_CURVE).astype(int))
        curves.append({column: run.history[column][shown].tolist() for column in ("steps", "champion")})
    return {
        "agent": name,
        "description": runs[0].policy.agent.describe(),
        **{"mean": mean, "low": low, "high": high, "by_seed": by_seed.tolist()},
        **{figure: float(np.mean([run.summary[figure] for run in runs])) for figure in ("steps", "seconds")},
        "curves": curves,
    }


def _table(comparison: Mapping[str, Any]) -> list[str]:
    references = [{"description": label, **score} for label, score in yardsticks(comparison).items()]
    digits = min(decimals(row) for row in [*comparison["rows"], *references])
    cells = [("", "test score", "95% interval", "steps", "seconds")]
    for row in [*comparison["rows"], *references]:
        cost = (f"{row['steps']:,.0f}", f"{row['seconds']:.1f}") if "agent" in row else ("", "")
        bounds = f"{row['low']:.{digits}f} to {row['high']:.{digits}f}"
        cells.append((row["description"], f"{row['mean']:.{digits}f}", bounds, *cost))
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, rest, others)]).rstrip() for name, *rest in cells]
    over = f"{comparison['seeds']} seeds" if comparison["seeds"] > 1 else "episodes"
    return [
        "",
        *lines,
        f"Each score is {scored_on(comparison)}. Agents' intervals are over {over}.",
    ]
