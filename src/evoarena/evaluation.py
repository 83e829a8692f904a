"""Honest scores: a mean over test episodes, with its 95% interval."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Self

import numpy as np

from evoarena import references
from evoarena.harness import seeds
from evoarena.harness.arena import HANG_SECONDS, Arena, Match, open_arena
from evoarena.harness.batched import BatchedArena
from evoarena.harness.episodes import Episodes
from evoarena.harness.source import EnvLike, EnvSource
from evoarena.harness.stepped import SteppedArena
from evoarena.policy import Policy
from evoarena.runs.champions import load, source_of

_NORMAL_975 = 1.959963984540054
_STUDENT_975 = {1: 12.706, 2: 4.303, 3: 3.182}


@dataclass(frozen=True)
class Score:
    """`low` and `high` bound the mean return with 95% confidence. `measures` are means of the task's own."""

    mean: float
    low: float
    high: float
    returns: np.ndarray = field(repr=False, compare=False)
    steps: float = 0.0
    measures: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, episodes: Episodes, rewards: np.ndarray | None = None) -> Self:
        """From the episodes of one genome. `rewards` are those of `Task.test_rewards`."""
        returns, steps = episodes.returns[0], float(episodes.steps.mean())
        mean, low, high = interval(returns)
        if rewards is not None:
            middle, *bounds = interval(rewards)
            low, high = (mean + steps * (bound - middle) for bound in bounds)
        measures = {name: float(values.mean()) for name, values in episodes.measures.items()}
        return cls(mean, low, high, returns, steps, measures)

    @property
    def episodes(self) -> int:
        return len(self.returns)

    def to_json(self) -> dict[str, Any]:
        figures = {"mean": self.mean, "low": self.low, "high": self.high, "episodes": self.episodes}
        return {**figures, "steps": self.steps, "measures": dict(self.measures)}


def interval(values: np.ndarray) -> tuple[float, float, float]:
    """The mean and Student's 95% bounds on it. One value has no spread to show."""
    mean, freedom, z = float(values.mean()), len(values) - 1, _NORMAL_975
    if freedom == 0:
        return mean, mean, mean
    # Past the table, Fisher's expansion is within 0.3% of the quantile.
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    quantile = _STUDENT_975.get(freedom) or sum(term / freedom**power for power, term in enumerate(terms))
    margin = quantile * float(values.std(ddof=1)) / math.sqrt(len(values))
    return mean, mean - margin, mean + margin


def evaluate(
    policy: Any,
    env: EnvLike | None = None,
    episodes: int = 1000,
    *,
    env_args: Mapping[str, Any] | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> Score:
    """Score a policy on test episodes, which no training has seen. `seed` picks another set of them.

    `policy` is one of ours, anything that `load` takes, "random", "scripted", an object with `act` (and
    `reset`), a Stable-Baselines3 model, or a function. Without `env`, a champion plays the env and
    arguments that it was trained on.
    """
    if isinstance(policy, str | PathLike):
        policy = load(policy, env, env_args=env_args)
    source = source_of(policy, env, env_args)
    return score_on(source, policy, seeds.for_testing(episodes, seed), workers)


def score_on(source: EnvSource, policy: Any, episode_seeds: np.ndarray, workers: int | None = None) -> Score:
    if isinstance(policy, Policy):
        policy.check_fits(source.interface.observation_space, source.interface.action_space)
        match = Match(policy.agent, policy.genomes, episode_seeds, "test")
        if source.task is None and workers is None and len(episode_seeds) <= 100:
            workers = 1  # starting processes would take longer than playing
        arena = open_arena(source, workers)
    else:
        player = policy if isinstance(policy, references.Reference) else references.outsider(policy)
        match = Match(player, player.genomes, episode_seeds, "test")
        batched = source.task is not None and player.plays_side_by_side
        arena = (
            BatchedArena(source)
            if batched
            else SteppedArena(source, HANG_SECONDS if player is policy else None)
        )
    with arena:
        return score_match(arena, match, policy if isinstance(policy, Policy) else match.agent)


def score_match(arena: Arena, match: Match, player: Policy | references.Reference) -> Score:
    task = arena.source.task
    return Score.of(arena.play(match), task.test_rewards(player) if task else None)
