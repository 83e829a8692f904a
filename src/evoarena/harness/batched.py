"""Python players, such as a task's script, on a compiled task: all episodes take each step together."""

import numpy as np

from evoarena.envs.worlds import Worlds
from evoarena.harness.arena import Arena, Match
from evoarena.harness.episodes import FIRST_MEASURE, RETURN, STEPS, TIMED_RETURN, Episodes

_EPISODES_AT_ONCE = 1024


class BatchedArena(Arena):
    path = "compiled rules, Python policy"

    def play(self, match: Match) -> Episodes:
        results = self.blank_results(match)
        for genome in range(len(match.genomes)):
            for first in range(0, len(match.seeds), _EPISODES_AT_ONCE):
                part = slice(first, first + _EPISODES_AT_ONCE)
                self._play_together(match, genome, match.seeds[part], results.table[:, genome, part])
        return results

    def _play_together(self, match: Match, genome: int, seeds: np.ndarray, table: np.ndarray) -> None:
        assert self.source.task is not None
        worlds = Worlds(self.source.task.for_split(match.split), len(seeds))
        players = match.agent.players(match.genomes, len(seeds))
        worlds.begin(seeds)
        for lane, seed in enumerate(seeds.tolist()):
            players.seat(lane, genome, seed)
        observations, live = worlds.observations(), np.ones(len(seeds), bool)
        ended, limit = ~live, self.source.step_limit
        while live.any():
            # A finished lane starts over, uncounted, so that players see only what the rules allow.
            actions = players.act(observations)
            observations, rewards, terminated, truncated, measures = worlds.step(actions, limit, ended)
            table[STEPS] += live
            table[RETURN] += np.where(live, rewards, 0)
            table[TIMED_RETURN] += np.where(live, rewards * table[STEPS], 0)
            table[FIRST_MEASURE:, live] = measures[:, live]
            ended = terminated | truncated
            live &= ~ended
