"""What takes the place of a neat-python script's config loading, evaluation loop and network building."""

import weakref
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np

from evoarena import limits
from evoarena.agents.neat_agent import Neat
from evoarena.agents.neat_genes import Genes
from evoarena.errors import UserError
from evoarena.harness import seeds as seed_ranges
from evoarena.harness.arena import HANG_SECONDS, Match, open_arena
from evoarena.harness.source import EnvLike, EnvSource
from evoarena.neat.config import resolve_config
from evoarena.policy import Policy
from evoarena.runs.champions import about
from evoarena.training.progress import Display
from evoarena.training.tuning import tuned

# By config, so that a Reporter can follow an Evaluator that it was not handed.
last_evaluator: weakref.WeakKeyDictionary[Any, weakref.ref["Evaluator"]] = weakref.WeakKeyDictionary()


def load_config(
    path: str | Path,
    env: EnvLike | None = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Any:
    """A `neat.Config` from a file of any neat-python version since 0.92, sized for the env.

    It prints each change that it makes and writes no file. `settings` replace the file's values.
    """
    interface = None if env is None else EnvSource(env, env_args).interface
    inputs, outputs = (interface.inputs, interface.output_counts) if interface else (None, ())
    return resolve_config(
        path, inputs=inputs, outputs=outputs, overrides=settings or {}, own_functions=True
    ).build()


def to_policy(genome: Any, config: Any, env: EnvLike, *, env_args: Mapping[str, Any] | None = None) -> Policy:
    """A copy of a genome as a policy for the env, which can act, be evaluated and be saved."""
    return _policy(genome, config, EnvSource(env, env_args))


def _policy(genome: Any, config: Any, source: EnvSource) -> Policy:
    return Policy(Neat.for_config(source.interface, config), Genes.from_genomes([genome]), about(source))


class Evaluator:
    """A fitness function for `Population.run`: each genome gets its mean return.

    With `seeds` it plays exactly the episodes of `env.reset(seed=...)`. Otherwise each call draws `episodes`
    new ones, which all genomes share and which follow from `seed`.
    """

    def __init__(
        self,
        env: EnvLike,
        episodes: int | None = None,
        *,
        seeds: Iterable[int] | None = None,
        env_args: Mapping[str, Any] | None = None,
        seed: int = 0,
        workers: int | None = None,
        cluster: str | None = None,
        hang_seconds: float = HANG_SECONDS,
    ) -> None:
        self.source, self.seed = EnvSource(env, env_args), _checked_seeds([seed], "seed").item()
        self.seeds = None if seeds is None else _checked_seeds(seeds, "seeds")
        if self.seeds is not None and episodes not in (None, len(self.seeds)):
            raise UserError(
                f"episodes={episodes} does not match the {len(self.seeds)} seeds. Give only one of them."
            )
        usual = tuned(self.source, agent="neat")["episodes"] if self.seeds is None else len(self.seeds)
        self.episodes = limits.checked_count(
            "episodes", usual if episodes is None else episodes, limits.EPISODES
        )
        self.calls = self.steps = self.last_steps = 0
        self.arena = open_arena(self.source, workers, cluster=cluster, hang_seconds=hang_seconds)
        self.close = weakref.finalize(self, self.arena.close)
        self._display, self._told_of_slow_path = Display(), False
        if self.source.is_capped:
            self._display.say(self.source.cap_note)

    def __call__(self, genomes: Sequence[tuple[int, Any]], config: Any) -> None:
        agent, listed = Neat.for_config(self.source.interface, config), [genome for _, genome in genomes]
        genes, self.calls = Genes.from_genomes(listed), self.calls + 1
        if not self._told_of_slow_path and not agent.can_compile(genes):
            self._told_of_slow_path = True
            self._display.say(
                "Your own activation or aggregation functions run through neat-python's networks, the slower path."
            )
        seeds = (
            seed_ranges.for_training(self.seed, self.calls, self.episodes)
            if self.seeds is None
            else self.seeds
        )
        with self._display.announcing_compilation():
            played = self.arena.play(Match(agent, genes, seeds))
        for genome, fitness in zip(listed, played.returns.mean(axis=1).tolist(), strict=True):
            genome.fitness = fitness
        last_evaluator[config], self.last_steps = weakref.ref(self), int(played.steps.sum())
        self.steps += self.last_steps

    def policy(self, genome: Any, config: Any) -> Policy:
        """`to_policy` for this evaluator's env."""
        return _policy(genome, config, self.source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _checked_seeds(seeds: Iterable[int], what: str) -> np.ndarray:
    listed = list(seeds) if np.iterable(seeds) else []
    if not listed or not all(isinstance(seed, Integral) and 0 <= int(seed) < 2**64 for seed in listed):
        raise UserError(f"{what} must be given as whole numbers from 0, not {repr(seeds)[:60]}.")
    return np.array(listed, np.uint64)
