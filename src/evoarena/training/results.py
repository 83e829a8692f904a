"""A champion's one look at the test episodes, and the words that report it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evoarena import references
from evoarena.envs.task import Measure
from evoarena.errors import UserError
from evoarena.evaluation import Score, score_match, score_on
from evoarena.harness import seeds
from evoarena.harness.arena import Arena, Match
from evoarena.policy import Policy

_MOST_REFERENCE_EPISODES = 1000
NOTHING_HELD_OUT = "This task has only one situation, so nothing is held out: the test repeats the training."
STOP_REASONS = {
    "generations": "it used its budget of generations",
    "seconds": "it used its budget of seconds",
    "steps": "it used its budget of steps",
    "threshold": "a fitness reached the config's fitness_threshold",
    "extinction": "all species died out",
    "solved": "the champion solved the task on validation episodes",
    "interrupted": "it was interrupted",
    "closed": "its window was closed",
    "error": "of an error",
}


@dataclass(frozen=True)
class Run:
    """What `train` returns. `summary` is summary.json's content, and `history` has history.csv's columns."""

    folder: Path | None
    champions: Mapping[str, Policy]
    summary: Mapping[str, Any]
    history: Mapping[str, np.ndarray]

    @property
    def policy(self) -> Policy:
        """The champion. Of a coevolved pair, the cat."""
        return next(iter(self.champions.values()))

    @property
    def test(self) -> Score:
        test = self.summary["test"]
        return Score(
            test["mean"],
            test["low"],
            test["high"],
            np.array(test["returns"]),
            test["steps"],
            test["measures"],
        )

    def __fspath__(self) -> str:
        """So a run stands for its folder in `load` and `evaluate`."""
        if self.folder is None:
            raise UserError("This run has no folder. Use its .policy.")
        return str(self.folder)

    def __repr__(self) -> str:
        return f"<Run in {self.folder}: {self.summary['generations']} generations, test score {self.test.mean:.4g}>"


def test_champion(arena: Arena, policy: Policy, episodes: int, seed: int = 0) -> dict[str, Any]:
    source, test_seeds = arena.source, seeds.for_testing(episodes, seed)
    score = score_match(arena, Match(policy.agent, policy.genomes, test_seeds, "test"), policy)
    reference_seeds = test_seeds[:_MOST_REFERENCE_EPISODES]
    return {
        "test": score.to_json() | {"returns": score.returns},
        "references": {
            name: score_on(source, references.reference(name, source), reference_seeds).to_json()
            for name in references.available(source)
        },
        "nothing_held_out": source.task is not None and source.task.nothing_held_out,
        "assessment": source.task.assess(policy) if source.task else {},
    }


def score_line(score: Mapping[str, Any], measures: Mapping[str, Measure]) -> str:
    digits = decimals(score)
    line = f"{score['mean']:.{digits}f}"
    if score["episodes"] > 1 or score["low"] < score["high"]:
        line += f" (95%: {score['low']:.{digits}f} to {score['high']:.{digits}f})"
    for name, value in score["measures"].items():
        measure = measures.get(name, Measure(name))
        if measure.is_place:
            continue
        line += f", {measure.label} {value:.1%}" if measure.is_share else f", {measure.label} {value:.3g}"
    return line + (f", {score['steps']:.0f} steps" if "reached" in score["measures"] else "")


def decimals(score: Mapping[str, Any]) -> int:
    return 3 if abs(score["mean"]) < 10 else 2 if abs(score["mean"]) < 100 else 1


def result_lines(
    results: Mapping[str, Any], measures: Mapping[str, Measure], title: str = "Test score"
) -> list[str]:
    """The champion's score, then the references'."""
    if "sides" in results:
        return [
            line
            for role, by_opponent in results["sides"].items()
            for opponent, own in by_opponent.items()
            for line in result_lines(own, measures, f"Test score of the {role} against a {opponent} opponent")
        ]
    test = results["test"]
    lines = [
        f"{title}: {score_line(test, measures)}, on {test['episodes']:,} episode{'s' * (test['episodes'] > 1)}"
    ]
    lines += [
        f"  {name + ' play:':<14} {score_line(score, measures)}"
        for name, score in results["references"].items()
    ]
    lines = [*results["assessment"].get("lines", []), *lines]
    return lines + ([NOTHING_HELD_OUT] if results["nothing_held_out"] else [])
