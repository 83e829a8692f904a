"""Evolves cat and mouse against each other.

Against only the present rival, each side overfits and progress goes in circles. So each also plays past
champions and random moves. The scripted and still opponents measure progress; they never train or pick anything.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evoarena.agents import agent_class
from evoarena.agents.agent import Agent, Genomes
from evoarena.envs.cat_mouse import OTHER_PLAYER, ROLES, CatMouse
from evoarena.errors import UserError
from evoarena.harness import seeds
from evoarena.harness.arena import Match, Rivals
from evoarena.harness.source import EnvSource
from evoarena.policy import Policy
from evoarena.runs.champions import about
from evoarena.training.plan import Plan
from evoarena.training.results import test_champion
from evoarena.training.trainer import Generation, OpenArena, Training, make_search

_MOST_ERAS = 32
_EPISODES_PER_PAIRING = 128
_YARDSTICKS = {"cat": "still", "mouse": "scripted"}


class _Side:
    def __init__(self, role: str, plan: Plan, source: EnvSource, agent: Agent, open_arena: OpenArena) -> None:
        self.role, self.search = (
            role,
            make_search(plan, agent, source, 2 * plan.schedule.seed + ROLES.index(role)),
        )
        self.arenas = {
            opponent: open_arena(source.with_args(role=role, opponent=opponent))
            for opponent in (OTHER_PLAYER, "random", "still", "scripted")
        }
        self.leader: Genomes | None = None  # the present rival, for the other side
        self.archive: list[Genomes] = []


class Coevolution(Training):
    columns = tuple(f"{role}_{figure}" for role in ROLES for figure in ("best", "mean", "validation"))
    headline = "cat_validation"

    def __init__(self, plan: Plan, source: EnvSource, open_arena: OpenArena) -> None:
        if not isinstance(source.task, CatMouse):
            raise UserError(f"--coevolve needs two sides, as CatMouse-v0 has and {source.name} has not.")
        if chosen := {"role", "opponent"} & source.args.keys():
            raise UserError(f"--coevolve plays both sides, so it takes no env argument {chosen.pop()!r}.")
        assert plan.coevolution is not None
        self.source, self.schedule, self.rivalry = source, plan.schedule, plan.coevolution
        self.agent = agent_class(plan.agent)(source.interface, plan.agent_settings)
        self.sides = [_Side(role, plan, source, self.agent, open_arena) for role in ROLES]
        self.path = self.sides[0].arenas[OTHER_PLAYER].path
        self.eras: list[int] = []
        self._era_length = self.rivalry.era_generations
        self._generation = 0

    def play(self, generation: int) -> Generation:
        schedule, asked = self.schedule, [side.search.ask() for side in self.sides]
        episode_seeds = seeds.for_training(schedule.seed, generation, schedule.episodes)
        figures: dict[str, float] = {}
        outcome, steps = [], 0
        for side, genomes, other, others in zip(
            self.sides, asked, self.sides[::-1], asked[::-1], strict=True
        ):
            present = others[:1] if other.leader is None else other.leader
            rivals = [present, *(other.archive if self.rivalry.archive else [])]
            picks = np.random.default_rng([schedule.seed, generation]).integers(
                len(rivals), size=len(episode_seeds)
            )
            picks[::4] = 0
            split = round(len(episode_seeds) * (1 - self.rivalry.random_share))
            played = self._against(side, genomes, rivals, picks[:split], episode_seeds[:split]).followed_by(
                side.arenas["random"].play(Match(self.agent, genomes, episode_seeds[split:]))
            )
            scores, centre = played.returns.mean(axis=1), side.search.centre()
            leader = genomes[scores.argmax(0, keepdims=True)] if centre is None else centre.copy()
            figures |= {f"{side.role}_best": scores.max(), f"{side.role}_mean": scores.mean()}
            if schedule.validates(generation):
                match = Match(
                    self.agent, leader, seeds.for_validation(schedule.seed, schedule.validation_episodes)
                )
                figures[f"{side.role}_validation"] = (
                    side.arenas[_YARDSTICKS[side.role]].play(match).returns.mean()
                )
            outcome.append((scores, leader))
            steps += int(played.steps.sum())
        species, evaluations = self.sides[0].search.species(), sum(map(len, asked))
        return Generation(
            asked[0], episode_seeds, outcome[0][0], species, evaluations, steps, figures, outcome
        )

    def _against(
        self,
        side: _Side,
        genomes: Genomes,
        rivals: list[Genomes],
        picks: np.ndarray,
        episode_seeds: np.ndarray,
    ) -> Any:
        opposition = Rivals(self.agent, self.agent.join(rivals), picks)
        return side.arenas[OTHER_PLAYER].play(Match(self.agent, genomes, episode_seeds, rivals=opposition))

    def learn(self, played: Generation) -> None:
        for side, (scores, leader) in zip(self.sides, played.outcome, strict=True):
            side.leader = leader
            side.search.tell(scores)
        self._generation += 1
        if self._generation == 1 or self._generation % self._era_length == 0:
            self._end_era()
        if len(self.eras) > _MOST_ERAS:
            self.eras, self._era_length = self.eras[::2], 2 * self._era_length
            for side in self.sides:
                side.archive = side.archive[::2]

    def _end_era(self) -> None:
        self.eras.append(self._generation)
        for side in self.sides:
            side.archive.append(side.leader)

    def conclude(self, generation: int) -> None:
        if self.eras[-1] != generation:
            self._end_era()

    def champions(self) -> dict[str, Policy]:
        """Each side's latest leader: the one that has faced the whole archive."""
        return {
            side.role: Policy(
                self.agent,
                side.leader,
                about(side.arenas["scripted"].source) | {"generation": self._generation},
            )
            for side in self.sides
            if side.leader is not None
        }

    def era_distances(self) -> np.ndarray:
        """The mean final distance of each era's cat (row) from each era's mouse (column)."""
        (cat, mouse), count = self.sides, len(self.eras)
        episode_seeds = np.tile(seeds.for_validation(self.schedule.seed, _EPISODES_PER_PAIRING), count)
        picks = np.repeat(np.arange(count), _EPISODES_PER_PAIRING)
        played = self._against(cat, self.agent.join(cat.archive), mouse.archive, picks, episode_seeds)
        return played.measures["distance"].reshape(count, count, -1).mean(axis=2)

    def test(self) -> dict[str, Any]:
        champions, episodes = self.champions(), self.schedule.test_episodes
        sides = {
            side.role: {
                opponent: test_champion(side.arenas[opponent], champions[side.role], episodes)
                for opponent in dict.fromkeys([_YARDSTICKS[side.role], "scripted"])
            }
            for side in self.sides
        }
        eras = {"generations": self.eras, "distances": self.era_distances().round(4).tolist()}
        return sides["cat"]["scripted"] | {"sides": sides, "eras": eras}

    def state(self) -> dict[str, Any]:
        stored = self.agent.genome_to_json
        sides = [
            {
                "search": side.search.state(),
                "leader": None if side.leader is None else stored(side.leader),
                "archive": [stored(genomes) for genomes in side.archive],
            }
            for side in self.sides
        ]
        return {
            "sides": sides,
            "eras": self.eras,
            "era_length": self._era_length,
            "generation": self._generation,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.eras, self._generation = [int(era) for era in state["eras"]], int(state["generation"])
        self._era_length = max(1, int(state["era_length"]))
        for side, stored in zip(self.sides, state["sides"], strict=True):
            side.search.restore(stored["search"])
            side.leader = self.agent.genome_from_json(stored["leader"]) if self.eras else None
            side.archive = [
                self.agent.genome_from_json(each)
                for each, _ in zip(stored["archive"], self.eras, strict=True)
            ]

    def close(self) -> None:
        for side in self.sides:
            for arena in side.arenas.values():
                arena.close()
