"""Picks the champion on validation episodes, and says when it has solved the task."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from evoarena.agents.agent import Agent, Genomes
from evoarena.evaluation import interval
from evoarena.harness import seeds
from evoarena.harness.arena import Arena, Match
from evoarena.harness.episodes import Episodes
from evoarena.training.plan import Schedule

_SCREENING_SHARE = 8
_LEAST_SCREENING = 16


class Contender(NamedTuple):
    genomes: Genomes
    generation: int
    mean: float
    screening: np.ndarray  # its returns on the first validation episodes
    solved: bool


class Judge:
    """Stateless: `challenge` returns the new champion, so that an interruption changes nothing."""

    def __init__(self, arena: Arena, agent: Agent, schedule: Schedule) -> None:
        self.arena, self.agent, self._schedule = arena, agent, schedule
        source, count = arena.source, schedule.validation_episodes
        self.threshold = source.reward_threshold if schedule.threshold is None else schedule.threshold
        self.solved_by = source.task.solved_by if source.task and schedule.threshold is None else None
        self.nothing_held_out = source.task is not None and source.task.nothing_held_out
        self._seeds = seeds.for_validation(schedule.seed, count)
        self._screened = min(count, max(_LEAST_SCREENING, count // _SCREENING_SHARE))

    def challenge(
        self, champion: Contender | None, genomes: Genomes, generation: int
    ) -> tuple[Contender, float]:
        """The better of the two, and the challenger's mean validation return."""
        played = self._play(genomes, self._seeds[: self._screened])
        screening = played.returns[0]
        if champion and not self.solves(played).any() and _clearly_worse(screening, champion.screening):
            return champion, float(screening.mean())
        played = played.followed_by(self._play(genomes, self._seeds[self._screened :]))
        solved = self._shows_solved(played)
        if solved and not self.nothing_held_out and not (champion and champion.solved):
            # The best of many tries on the same episodes is flattered by luck, so fresh ones must agree.
            fresh = self._play(
                genomes, seeds.for_validation(self._schedule.seed, len(self._seeds), generation)
            )
            solved, played = self._shows_solved(fresh), played.followed_by(fresh)
        challenger = Contender(genomes, generation, float(played.returns.mean()), screening, solved)
        wins = champion is None or (solved, challenger.mean) >= (champion.solved, champion.mean)
        return (challenger if wins or champion is None else champion), challenger.mean

    def solves(self, played: Episodes) -> np.ndarray:
        """For each genome, whether it looks solved on these episodes alone."""
        if self.solved_by:
            return played.measures[self.solved_by].min(axis=1) > 0
        return played.returns.mean(axis=1) >= (np.inf if self.threshold is None else self.threshold)

    def _shows_solved(self, played: Episodes) -> bool:
        if self.solved_by or self.threshold is None:
            return bool(self.solves(played)[0])
        return interval(played.returns[0])[1] >= self.threshold

    def _play(self, genomes: Genomes, episode_seeds: np.ndarray) -> Episodes:
        return self.arena.play(Match(self.agent, genomes, episode_seeds, "validation"))

    def to_state(self, contender: Contender | None) -> dict[str, Any] | None:
        return contender and contender._asdict() | {"genomes": self.agent.genome_to_json(contender.genomes)}

    def from_state(self, state: Mapping[str, Any] | None) -> Contender | None:
        if state is None:
            return None
        genomes, screening = (
            self.agent.genome_from_json(state["genomes"]),
            state["screening"].reshape(self._screened),
        )
        return Contender(
            genomes, int(state["generation"]), float(state["mean"]), screening, bool(state["solved"])
        )


def _clearly_worse(returns: np.ndarray, champions: np.ndarray) -> bool:
    """By more than one standard error, on the same episodes."""
    gains = returns - champions
    return bool(gains.mean() + gains.std() / np.sqrt(len(gains)) < 0)
