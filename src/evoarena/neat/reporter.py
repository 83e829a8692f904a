"""Our progress, champion and run folder inside a user's own `Population.run`."""

import inspect
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from evoarena.agents.neat_agent import Neat
from evoarena.agents.neat_genes import Genes
from evoarena.errors import UserError, unknown
from evoarena.harness.source import EnvLike
from evoarena.neat.package import import_neat
from evoarena.neat.plugin import Evaluator, last_evaluator
from evoarena.policy import Policy
from evoarena.runs.folder import RunFolder
from evoarena.training.logbook import Logbook
from evoarena.training.plan import OWN_SCRIPT, Plan, Schedule
from evoarena.training.progress import Display
from evoarena.training.results import Run, test_champion
from evoarena.training.selection import Contender, Judge
from evoarena.training.trainer import COLUMNS, NEAT_COLUMNS, as_policy, population_figures
from evoarena.training.tuning import tuned

neat = import_neat()
BaseReporter: Any = neat.reporting.BaseReporter
_SETTINGS = ("validate_every", "validation_episodes", "test_episodes")


class Reporter(BaseReporter):
    """Add it with `population.add_reporter`. When `Population.run` ends, `run` holds the tested result.

    `env` is the run's Evaluator, or an env. `settings` may set `validate_every`, `validation_episodes` and
    `test_episodes`. If you call `Population.run` one generation at a time, call `finish` after the last.
    """

    def __init__(
        self,
        env: Evaluator | EnvLike,
        out: str | Path | Literal[False] | None = None,
        *,
        env_args: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        quiet: bool = False,
    ) -> None:
        if isinstance(env, Evaluator) and env_args is not None:
            raise UserError("A Reporter plays its Evaluator's env, so env_args belong to the Evaluator.")
        self._settings = dict(settings or {})
        for key in self._settings.keys() - _SETTINGS:
            raise unknown("Reporter setting", key, _SETTINGS)
        self._display, self._out = Display(quiet), out
        self._takes_runs_evaluator = isinstance(env, str) and env_args is None
        self._use(env if isinstance(env, Evaluator) else Evaluator(env, env_args=env_args))
        if out:
            RunFolder.check_is_free(Path(out).expanduser())
        self.run: Run | None = None
        self._log: Logbook | None = None
        self._champion: Contender | None = None
        self._unvalidated: Genes | None = None

    def _use(self, evaluator: Evaluator) -> None:
        self._evaluator, self._source = evaluator, evaluator.source
        usual = {key: value for key, value in tuned(self._source, agent="neat").items() if key in _SETTINGS}
        own = {"episodes": evaluator.episodes, "seed": evaluator.seed % 2**63}
        self._schedule = Schedule.checked(usual | own | self._settings, "Reporter setting")

    @property
    def champion(self) -> Policy | None:
        """The best genome so far on validation episodes, unlike neat-python's winner, which may have been lucky."""
        return as_policy(self._judge.agent, self._source, self._champion) if self._champion else None

    def post_evaluate(
        self, config: Any, population: Mapping[int, Any], species: Any, best_genome: Any
    ) -> None:
        log = self._log or self._begin(config)
        if self.run is not None:  # the user has gone on after an ending
            self.run = None
            log.open(log.folder and RunFolder(log.folder.path, resuming=True))
        if left := _generations_left():
            log.plan = log.plan.with_budget(log.generation + left[0] + 1)
        genes, self._unvalidated = Genes.from_genomes(population.values()), Genes.from_genomes([best_genome])
        fitnesses = np.array([genome.fitness for genome in population.values()], float)
        figures = population_figures(genes, fitnesses, np.array(list(species.species)))
        if self._champion is None or self._schedule.validates(log.generation + 1):
            figures["validation"] = self._validate(log, log.generation + 1)
        assert self._champion is not None
        evaluator = _evaluator_of(config)
        log.note(
            len(genes), evaluator.last_steps if evaluator else 0, figures | {"champion": self._champion.mean}
        )
        if log.at_milestone:
            log.keep(self._champions(), as_milestone=True)

    def end_generation(self, config: Any, population: Any, species_set: Any) -> None:
        if _generations_left() == (0, True):
            self.finish()

    def found_solution(self, config: Any, generation: int, best: Any) -> None:
        if not config.no_fitness_termination:
            self.finish("threshold")

    def complete_extinction(self) -> None:
        if self._stops_on_extinction:
            self.finish("extinction")

    def finish(self, reason: str = "generations") -> Run:
        """Test the champion, and write the summary and the report."""
        log = self._log
        if log is None:
            raise UserError("This Reporter has seen no generation. Add it with population.add_reporter.")
        if self.run is None:
            self._validate(log, log.generation)
            log.end_progress()
            champions = self._champions()
            results = test_champion(self._judge.arena, champions[""], self._schedule.test_episodes)
            self.run = log.finish(reason, champions, results, self._source)
            log.close()
        return self.run

    def _begin(self, config: Any) -> Logbook:
        evaluator = _evaluator_of(config)
        if self._takes_runs_evaluator and evaluator and evaluator.source.name == self._source.name:
            self._use(evaluator)  # an id alone means the env as the run has it, with its arguments
        agent = Neat.for_config(self._source.interface, config)
        self._judge = Judge(self._evaluator.arena, agent, self._schedule)
        self._stops_on_extinction = not config.reset_on_extinction
        with tempfile.TemporaryDirectory() as scratch:  # neat-python writes a config only to a named file
            config.save(path := Path(scratch, "config"))
            text = path.read_text()
        plan = Plan(
            env=self._source.id,
            env_args=self._source.stored_args,
            agent=agent.name,
            agent_settings=dict(agent.settings),
            optimizer=OWN_SCRIPT,
            optimizer_settings={},
            schedule=self._schedule.model_copy(update={"population": config.pop_size}),
            neat_config=text,
        )
        log = Logbook(plan, (*COLUMNS, *NEAT_COLUMNS), "champion", self._display)
        log.open(RunFolder.for_new_run(self._out, self._source.name, agent.name))
        self._log = log
        return log

    def _validate(self, log: Logbook, generation: int) -> float:
        genes, self._unvalidated, old = self._unvalidated, None, self._champion
        if genes is None:
            return np.nan
        self._champion, score = self._judge.challenge(old, genes, generation)
        if self._champion is not old:
            log.keep(self._champions())
        return score

    def _champions(self) -> dict[str, Policy]:
        return {"": champion} if (champion := self.champion) else {}

    def __reduce__(self) -> tuple[Any, ...]:
        # neat-python's Checkpointer pickles all reporters, and throws them away on restoring.
        return BaseReporter, ()


def _evaluator_of(config: Any) -> Evaluator | None:
    return last_evaluator[config]() if config in last_evaluator else None


def _generations_left() -> tuple[int, bool] | None:
    """How many more generations `Population.run` will make, and whether it was asked for more than one.

    Reporters are told neither that nor of the run's end, so this reads the two counters of the call.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code is not neat.Population.run.__code__:
        frame = frame.f_back
    wanted = frame.f_locals["n"] if frame else None
    return (wanted - frame.f_locals["k"], wanted > 1) if frame and wanted else None
