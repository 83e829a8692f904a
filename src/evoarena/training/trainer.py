"""One generation of training: ask, play, validate, tell."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from evoarena.agents import agent_class
from evoarena.agents.agent import Agent, Genomes
from evoarena.agents.neat_genes import Genes
from evoarena.harness import seeds
from evoarena.harness.arena import Arena, Match
from evoarena.harness.episodes import Episodes
from evoarena.harness.source import EnvSource
from evoarena.neat.config import ConfigText, resolve_config
from evoarena.optimizers import optimizer_class
from evoarena.optimizers.optimizer import Search
from evoarena.policy import Policy
from evoarena.runs.champions import about
from evoarena.training.novelty import Novelty
from evoarena.training.plan import Plan
from evoarena.training.results import test_champion
from evoarena.training.selection import Contender, Judge

COLUMNS = ("best", "mean", "validation", "champion")
NEAT_COLUMNS = ("species", "nodes", "links")
OpenArena = Callable[[EnvSource], Arena]


class Generation(NamedTuple):
    """What a generation did. Its genomes are valid only until the next one is played."""

    genomes: Genomes
    seeds: np.ndarray
    scores: np.ndarray
    species: np.ndarray | None
    evaluations: int
    steps: int
    figures: dict[str, float]  # for the history
    outcome: Any  # what the trainer's `learn` needs beside the scores


class Training:
    """What a session drives. `play` changes nothing, so it can be interrupted; `learn` is quick."""

    columns: tuple[str, ...]
    source: EnvSource
    agent: Agent
    path: str
    headline = "champion"  # the column that the progress bar shows

    def play(self, generation: int) -> Generation:
        raise NotImplementedError

    def learn(self, played: Generation) -> None:
        raise NotImplementedError

    def finished_because(self) -> str | None:
        return None

    def conclude(self, generation: int) -> None:
        """Give the last generation its chance to become champion. This comes after the last checkpoint."""

    def champions(self) -> dict[str, Policy]:
        """By the subfolder that each belongs in, "" for the run's own."""
        raise NotImplementedError

    def test(self) -> dict[str, Any]:
        """The summary's scores."""
        raise NotImplementedError

    def state(self) -> dict[str, Any]:
        raise NotImplementedError

    def restore(self, state: Mapping[str, Any]) -> None:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError


def make_search(plan: Plan, agent: Agent, source: EnvSource, seed: int) -> Search:
    if plan.neat_config is None:
        optimizer = optimizer_class(plan.optimizer)
        return optimizer.for_agent(
            agent, source.task, plan.schedule.population, seed, plan.optimizer_settings
        )
    from evoarena.optimizers.neat_search import NeatSearch

    text = ConfigText(plan.neat_config, "the NEAT config")
    return NeatSearch(resolve_config(text, inputs=None, outputs=(), say=lambda _: None).build(), seed)


def population_figures(genomes: Genomes, returns: np.ndarray, species: np.ndarray | None) -> dict[str, float]:
    figures = {"best": returns.max(), "mean": returns.mean()}
    if isinstance(genomes, Genes) and species is not None:
        nodes, links = genomes.sizes()
        figures |= {"species": len(set(species.tolist())), "nodes": nodes.mean(), "links": links.mean()}
    return figures


def as_policy(agent: Agent, source: EnvSource, champion: Contender) -> Policy:
    facts = {"generation": champion.generation, "validation": champion.mean}
    return Policy(agent, champion.genomes, about(source) | facts)


class Trainer(Training):
    def __init__(self, plan: Plan, source: EnvSource, open_arena: OpenArena) -> None:
        self.schedule, self._open_arena = plan.schedule, open_arena
        self.agent = agent_class(plan.agent)(source.interface, plan.agent_settings)
        self.search = make_search(plan, self.agent, source, plan.schedule.seed)
        self.columns = (*COLUMNS, *(NEAT_COLUMNS if plan.neat_config else ()))
        self.champion: Contender | None = None
        self._last_best: Genomes | None = None
        self._enter(source)

    def _enter(self, source: EnvSource) -> None:
        self.source, self.arena = source, self._open_arena(source)
        self.novelty = Novelty(source) if self.schedule.novelty else None
        self.judge, self.path = Judge(self.arena, self.agent, self.schedule), self.arena.path

    def move_to(self, source: EnvSource) -> None:
        """Go on in a changed env. Scores from the old one no longer count."""
        self.arena.close()
        self._enter(source)
        self.search.forget_scores()
        if self.champion:
            self.champion, _ = self.judge.challenge(None, self.champion.genomes, self.champion.generation)

    def play(self, generation: int) -> Generation:
        schedule, genomes = self.schedule, self.search.ask()
        episode_seeds = seeds.for_training(
            schedule.seed, generation, schedule.episodes, schedule.fixed_episodes
        )
        played = self.arena.play(Match(self.agent, genomes, episode_seeds))
        returns = played.returns.mean(axis=1)
        scores = returns + self._early_bonus(played) if schedule.early_bonus else returns
        species = self.search.species()
        figures = population_figures(genomes, returns, species)

        best, champion, challengers = genomes[scores.argmax(0, keepdims=True)], self.champion, []
        if champion is None or schedule.validates(generation):
            challengers = self._challengers(best)
        if self.judge.nothing_held_out and not (champion and champion.solved):
            # Here training episodes show what validation would, so a solver need not wait its turn.
            solvers = np.where(self.judge.solves(played), scores, -np.inf)
            challengers += [genomes[solvers.argmax(0, keepdims=True)]] if solvers.max() > -np.inf else []
        for challenger in challengers:
            champion, figures["validation"] = self.judge.challenge(champion, challenger, generation)
        assert champion is not None
        figures["champion"] = champion.mean
        endings = None
        if self.novelty and self.novelty.successes(played).max() < 1:
            scores, endings = self.novelty.judge(played)
        steps, outcome = int(played.steps.sum()), (best, champion, endings)
        return Generation(genomes, episode_seeds, scores, species, len(genomes), steps, figures, outcome)

    def _early_bonus(self, played: Episodes) -> np.ndarray:
        earliness = played.returns - played.timed_returns / self.source.step_limit
        return self.schedule.early_bonus * earliness.mean(axis=1)

    def _challengers(self, best: Genomes) -> list[Genomes]:
        centre = self.search.centre()
        if centre is None:
            return [best]
        return [best, centre.copy()] if self.judge.nothing_held_out else [centre.copy()]

    def learn(self, played: Generation) -> None:
        self._last_best, self.champion, endings = played.outcome
        if self.novelty and endings is not None:
            self.novelty.endings = endings
        elif self.novelty:
            self.novelty = None
            self.search.forget_scores()
        self.search.tell(played.scores)

    def finished_because(self) -> str | None:
        solved = self.champion is not None and self.champion.solved
        return "solved" if solved and self.schedule.stop_when_solved else None

    def conclude(self, generation: int) -> None:
        if self._last_best is not None and not self.finished_because():
            for challenger in self._challengers(self._last_best):
                self.champion, _ = self.judge.challenge(self.champion, challenger, generation)

    def champions(self) -> dict[str, Policy]:
        return {"": as_policy(self.agent, self.source, self.champion)} if self.champion else {}

    def test(self) -> dict[str, Any]:
        assert self.champion is not None
        results = test_champion(self.arena, self.champions()[""], self.schedule.test_episodes)
        return results | {"solved": self.champion.solved, "threshold": self.judge.threshold}

    def state(self) -> dict[str, Any]:
        last_best = None if self._last_best is None else self.agent.genome_to_json(self._last_best)
        return {
            "search": self.search.state(),
            "champion": self.judge.to_state(self.champion),
            "best": last_best,
            "endings": self.novelty and self.novelty.endings,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.search.restore(state["search"])
        if state["endings"] is None:
            self.novelty = None
        elif self.novelty:
            self.novelty.restore(state)
        self.champion = self.judge.from_state(state["champion"])
        self._last_best = None if state["best"] is None else self.agent.genome_from_json(state["best"])

    def close(self) -> None:
        self.arena.close()
