"""Test scores of default runs, over seeds that played no part in tuning.

python benchmarks/scores.py [GROUP ...] [--first-seed 0]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

from drawn_levels import drawn_level
from measuring import heading, row

import evoarena
from evoarena.training.results import Run

Figure = Callable[[Run], float]


def mean_return(run: Run) -> float:
    return run.test.mean


def measure(name: str) -> Figure:
    return lambda run: 100 * run.test.measures[name]


def timed_run(env: str, **options: Any) -> tuple[Run, float]:
    started = time.perf_counter()
    return evoarena.train(env, out=False, quiet=True, **options), time.perf_counter() - started


def over_seeds(title: str, env: str, seeds: range, figures: dict[str, Figure], **options: Any) -> None:
    runs, seconds = zip(*(timed_run(env, seed=seed, **options) for seed in seeds), strict=True)
    for label, figure in figures.items():
        values = [figure(run) for run in runs]
        middles = (f"{middle(values):.4g}" for middle in (statistics.median, statistics.mean))
        row(
            title,
            label,
            len(runs),
            *middles,
            f"{min(values):.4g} to {max(values):.4g}",
            f"{max(seconds):.0f} s",
        )


def scores_heading() -> None:
    heading("Run", "Figure", "Seeds", "Median", "Mean", "Range", "Longest run")


def games(first: int) -> None:
    scores_heading()
    five, points, food = (
        range(first, first + 5),
        {"points of 60": mean_return},
        {"% of the food": measure("food_share")},
    )
    arrival = {"% arrive": measure("reached"), "steps": lambda run: run.test.steps}
    for agent in "mlp", "neat":
        over_seeds(f"TargetGame, {agent}", "TargetGame-v0", five, points, agent=agent)
    for agent in "table", "rnn":
        over_seeds(f"Forager, {agent}", "Forager-v0", five, food, agent=agent)
    for agent in "table", "rnn":
        over_seeds(f"Robby, {agent}", "Robby-v0", five[:3], {"return": mean_return}, agent=agent)
    over_seeds("Dots, slalom, neat", "Dots-v0", five, arrival)
    unseen = {"level": "random", "compass": True}
    over_seeds("Dots, random levels, compass, mlp", "Dots-v0", five, arrival, env_args=unseen)


def presets(first: int) -> None:
    scores_heading()
    three, twenty, blog = range(first, first + 3), range(first, first + 20), {"preset": "blog"}
    over_seeds("TargetGame, blog", "TargetGame-v0", three, {"points of 60": mean_return}, **blog)
    for agent in "table", "rnn":
        food = {"% of the food": measure("food_share")}
        over_seeds(f"Forager, blog, {agent}", "Forager-v0", three, food, agent=agent, **blog)
    arrival = {"% arrive": measure("reached"), "steps": lambda run: run.test.steps}
    over_seeds("Dots, blog", "Dots-v0", three, arrival, **blog)
    over_seeds("OneMax, blog", "OneMax-v0", twenty, {"return": mean_return}, **blog)


def chase(first: int) -> None:
    def distance(role: str, opponent: str) -> Figure:
        return lambda run: run.summary["sides"][role][opponent]["test"]["measures"]["distance"]

    scores_heading()
    figures = {
        "cat from a still mouse": distance("cat", "still"),
        "mouse from the scripted cat": distance("mouse", "scripted"),
    }
    over_seeds("CatMouse, coevolved", "CatMouse-v0", range(first, first + 5), figures, coevolve=True)
    over_seeds("CatMouse, blog", "CatMouse-v0", range(first, first + 5), figures, preset="blog")


def drawn(first: int) -> None:
    heading("Dots on 20 drawn levels", "Arrive 9 times in 10 or more", "Longest run")
    for title, settings in ("Default", {}), ("`--set novelty=false`", {"novelty": False}):
        levels = (drawn_level(seed) for seed in range(first, first + 20))
        trials = [timed_run("Dots-v0", env_args={"level": level}, settings=settings) for level in levels]
        arrived = sum(run.test.measures["reached"] >= 0.9 for run, _ in trials)
        row(title, arrived, f"{max(seconds for _, seconds in trials):.0f} s")


def papers(first: int) -> None:
    neat_biases = {"bias_init_stdev": 0.7, "bias_mutate_rate": 0.6, "bias_mutate_power": 0.5}
    cma, blind = {"agent": "mlp", "optimizer": "cma"}, {"see_velocity": False}
    cases: dict[str, dict[str, Any]] = {
        "XOR, neat": {"env": "Xor-v0"},
        "Double pole, neat": {},
        "Double pole, mlp, cma": cma,
        "With biases, neat": {"settings": neat_biases},
        "With biases, mlp, cma": cma | {"settings": {"biases": True}},
        "Without velocities, recurrent neat": {"env_args": blind, "agent": "neat"},
        "Without velocities, rnn, cma": {"env_args": blind, "agent": "rnn"},
    }
    heading("Run", "Solved, of 50", "Mean evaluations of those", "Most")
    for title, options in cases.items():
        runs = [
            timed_run(**{"env": "DoublePole-v0"} | options, seed=seed)[0] for seed in range(first, first + 50)
        ]
        counts = [run.summary["evaluations"] for run in runs if run.summary["solved"]] or [float("nan")]
        row(
            title,
            sum(run.summary["solved"] for run in runs),
            f"{statistics.mean(counts):,.0f}",
            f"{max(counts):,}",
        )


def gymnasium(first: int) -> None:
    heading("Env", "Agent", "Threshold", "Test score", "Seconds")
    neat = ("CartPole-v1", "Acrobot-v1", "MountainCarContinuous-v0", "LunarLander-v3")
    for env, agent in (*((env, "neat") for env in neat), ("LunarLander-v3", "mlp")):
        run, seconds = timed_run(env, agent=agent, seed=first)
        score = f"{run.test.mean:.1f} ({run.test.low:.1f} to {run.test.high:.1f})"
        row(env, agent, run.summary["threshold"], score, f"{seconds:.0f}")


GROUPS = {group.__name__: group for group in (games, presets, chase, drawn, papers, gymnasium)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", default=list(GROUPS), help=", ".join(GROUPS))
    parser.add_argument("--first-seed", type=int, default=0, help="tuning uses those from 1000")
    options = parser.parse_args()
    for name in options.groups:
        GROUPS[name](options.first_seed)


if __name__ == "__main__":
    main()
