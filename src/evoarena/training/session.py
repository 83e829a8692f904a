"""A run from start to end: budgets, interruptions and changes of the env."""

import queue
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

from evoarena.errors import UserError
from evoarena.harness.arena import open_arena
from evoarena.runs.folder import RunFolder
from evoarena.training import planning
from evoarena.training.blas import one_blas_thread
from evoarena.training.interruption import Interruption
from evoarena.training.logbook import Logbook
from evoarena.training.plan import Plan
from evoarena.training.progress import Display
from evoarena.training.request import Request
from evoarena.training.results import Run
from evoarena.training.safekeeping import Keeper
from evoarena.training.trainer import Generation, Trainer, Training


class Session:
    """Use it in a `with` block, and call `run`. `stop` and `change_env` may come from another thread.

    Each of `watchers` is called with every generation, on the thread that trains. So is `linger`, once the
    generations are used up; if the env has been changed by the time it returns, training goes on.
    """

    def __init__(self, request: Request, display: Display) -> None:
        self.display = display
        self.watchers: list[Callable[[Generation], None]] = []
        self.linger: Callable[[], None] | None = None
        self._stop_reason: str | None = None
        self._env_changes: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        with ExitStack() as stack:
            self._open(request, stack)
            self._stack = stack.pop_all()
        self._generations_per_env = self.plan.schedule.generations

    def _open(self, request: Request, stack: ExitStack) -> None:
        """Nothing is written until everything has been checked."""
        folder = None
        if request.resume:
            if request.out is not None and (
                not request.out or request.out.resolve() != request.resume.resolve()
            ):
                raise UserError("A resumed run stays in its folder, so it takes no --out.")
            plan, source = planning.resumed_plan(request, request.resume)
            folder = RunFolder(request.resume, resuming=True)
            stack.callback(folder.close)
        else:
            if request.out:
                RunFolder.check_is_free(request.out)
            plan, source = planning.new_plan(request, self.display.say)
        arenas = partial(
            open_arena,
            workers=request.workers,
            cluster=request.cluster,
            hang_seconds=plan.schedule.hang_seconds,
        )
        stack.enter_context(one_blas_thread())
        self.training = _training_class(plan)(plan, source, arenas)
        stack.callback(self.training.close)
        self.log = Logbook(plan, self.training.columns, self.training.headline, self.display)
        stack.callback(self.log.close)
        self.keeper = Keeper(self.training, self.log)
        if folder:
            self.keeper.resume(folder, request.seconds)
        self.log.open(folder or RunFolder.for_new_run(request.out, source.name, plan.agent))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def plan(self) -> Plan:
        return self.log.plan

    def stop(self, reason: str) -> None:
        """End after this generation, with a test score, or for "interrupted" without one."""
        self._stop_reason = reason

    def change_env(self, **env_args: Any) -> None:
        """Go on from the next generation with other env arguments, and a whole budget of generations."""
        self._env_changes.put(env_args)

    @property
    def env_will_change(self) -> bool:
        return not self._env_changes.empty()

    def run(self) -> Run:
        training, log = self.training, self.log
        self._introduce()
        with Interruption() as interruption:
            try:
                reason = self._train(interruption)
                self.keeper.checkpoint()
                if reason == "interrupted":
                    raise KeyboardInterrupt
            except (KeyboardInterrupt, UserError) as error:
                self.keeper.keep_work(error)
                raise (
                    interruption.ending() if isinstance(error, KeyboardInterrupt) else error
                ) from error.__cause__
            log.end_progress()
            try:
                with interruption.welcome():
                    training.conclude(log.generation)
                    champions, results = training.champions(), training.test()
            except KeyboardInterrupt:
                self.keeper.say_how_to_resume()
                raise interruption.ending() from None
            log.keep(champions)
            return log.finish(reason, champions, results, training.source)

    def _introduce(self) -> None:
        schedule, training = self.plan.schedule, self.training
        method = "" if self.plan.neat_config else f" with {self.plan.optimizer}"
        start = f"Resuming at generation {self.log.generation:,}:" if self.log.generation else "Training"
        self.display.say(
            f"{start} {training.agent.describe()} on {training.source.name}{method}, seed {schedule.seed}"
        )
        episodes = f"{schedule.episodes:,} episode{'s' * (schedule.episodes > 1)}"
        self.display.say(f"{schedule.population:,} candidates, {episodes} each; {training.path}")
        for note in training.source.task.notes if training.source.task else ():
            self.display.say(note)

    def _train(self, interruption: Interruption) -> str:
        training, log = self.training, self.log
        while True:
            self._apply_env_changes()
            reason = self._reason_to_stop()
            if reason == "generations" and self.linger:
                self.keeper.checkpoint()
                self.linger()
                if self.env_will_change:
                    continue
            if reason:
                return reason
            with interruption.welcome():
                played = training.play(log.generation + 1)
                for watcher in self.watchers:
                    watcher(played)
            training.learn(played)
            log.note(played.evaluations, played.steps, played.figures)
            if log.at_milestone:
                log.keep(training.champions(), as_milestone=True)
            self.keeper.checkpoint_if_due()

    def _reason_to_stop(self) -> str | None:
        schedule, log = self.plan.schedule, self.log
        if log.generation == 0:
            return None
        if reason := self._stop_reason or self.training.finished_because():
            return reason
        if schedule.generations and log.generation >= schedule.generations:
            return "generations"
        if schedule.steps and log.steps >= schedule.steps:
            return "steps"
        return "seconds" if schedule.seconds and log.seconds >= schedule.seconds else None

    def _apply_env_changes(self) -> None:
        changes: dict[str, Any] = {}
        while self.env_will_change:
            changes |= self._env_changes.get()
        if changes and isinstance(self.training, Trainer):
            self.training.move_to(self.training.source.with_args(**changes))
            edited = {
                "env_args": self.training.source.stored_args,
                "env_edits": [*self.plan.env_edits, self.log.generation],
            }
            self.log.plan = self.plan.model_copy(update=edited)
            if self._generations_per_env:
                self.log.plan = self.plan.with_budget(self.log.generation + self._generations_per_env)
            if self.log.folder:
                self.plan.write(self.log.folder.path)
            self.keeper.checkpoint_in_new_env()


def _training_class(plan: Plan) -> Callable[..., Training]:
    if plan.coevolution is None:
        return Trainer
    from evoarena.training.coevolution import Coevolution

    return Coevolution
