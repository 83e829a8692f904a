"""Saving a run's state, and taking it up again."""

import hashlib
import json
import math
import shlex
import time
from contextlib import suppress

from evoarena import stored
from evoarena.errors import EnvError, UserError
from evoarena.runs.champions import CHAMPION, read_champion
from evoarena.runs.checkpoints import blamed_on_damage, read_checkpoint, write_checkpoint
from evoarena.runs.folder import CHECKPOINT, SUMMARY, RunFolder
from evoarena.training import planning
from evoarena.training.logbook import Logbook
from evoarena.training.trainer import Training

_TRAINING_PER_CHECKPOINT = 50  # however large a checkpoint, it takes at most this share of the time


class Keeper:
    def __init__(self, training: Training, log: Logbook) -> None:
        self.training, self.log = training, log
        self._is_resumed = False
        self._validation_in_folder = -math.inf
        self._next_checkpoint = time.monotonic() + log.plan.schedule.checkpoint_seconds

    def resume(self, folder: RunFolder, seconds: float | None) -> None:
        """`seconds` is a new budget, if there is one. A run killed before its first checkpoint starts anew."""
        self._is_resumed = True
        if (folder.path / CHECKPOINT).exists():
            self._restore(folder, seconds)
        elif (folder.path / SUMMARY).exists():
            raise UserError(
                f"{folder.path} has no {CHECKPOINT}, so it cannot go on, and starting anew would replace its champion."
            )

    def checkpoint_if_due(self) -> None:
        if time.monotonic() >= self._next_checkpoint:
            self.checkpoint()

    def checkpoint_in_new_env(self) -> None:
        self._validation_in_folder = -math.inf
        self.checkpoint()

    def _identity(self) -> str:
        """Ties a checkpoint to the settings that it was made with."""
        fixed = self.log.plan.model_dump(
            exclude={"schedule": planning.FREE_ON_RESUME, "env_args": True, "env_edits": True}
        )
        return hashlib.sha256(json.dumps(stored.plain(fixed), sort_keys=True).encode()).hexdigest()

    def checkpoint(self) -> None:
        if self.log.folder is None:
            return
        started, interval = time.monotonic(), self.log.plan.schedule.checkpoint_seconds
        state = {"identity": self._identity(), "log": self.log.state(), "training": self.training.state()}
        write_checkpoint(self.log.folder.path / CHECKPOINT, state)
        self._keep_champions_so_far()
        now = time.monotonic()
        self._next_checkpoint = now + (interval and max(interval, _TRAINING_PER_CHECKPOINT * (now - started)))

    def _keep_champions_so_far(self) -> None:
        """A finished run's champion came after its checkpoint, so on resuming it stays until it is beaten."""
        champions = self.training.champions()
        if all(
            each.about.get("validation", math.inf) > self._validation_in_folder for each in champions.values()
        ):
            self.log.forget_summary()
            self.log.keep(champions)

    def _restore(self, folder: RunFolder, seconds: float | None) -> None:
        path = folder.path / CHECKPOINT
        state = read_checkpoint(path)
        with blamed_on_damage(path):
            if state["identity"] != self._identity():
                raise UserError("it was made with other settings than those in settings.json")
            self.log.restore(state["log"])
            self.training.restore(state["training"])
            if self.log.generation and not self.training.champions():
                raise UserError("it has no champion")
        if (folder.path / SUMMARY).exists():
            with suppress(UserError):
                self._validation_in_folder = read_champion(folder.path / CHAMPION).about.get(
                    "validation", -math.inf
                )
        if seconds and seconds < self.log.seconds:
            raise UserError(
                f"This run has had {self.log.seconds:.1f} s, so its total budget cannot be {seconds:g} s."
            )
        budget = self.log.plan.schedule.generations
        if budget and budget < self.log.generation:
            raise UserError(
                f"This run has done {self.log.generation:,} generations, so its budget cannot be {budget:,}."
            )

    def keep_work(self, error: BaseException) -> None:
        self.log.end_progress()
        if isinstance(error.__cause__, OSError) and not isinstance(error, EnvError):
            self.say_how_to_resume()  # writing has failed, so the last good state is left alone
            return
        reason = "interrupted" if isinstance(error, KeyboardInterrupt) else "error"
        if reason == "error" and self.log.folder and not (self.log.generation or self._is_resumed):
            self.log.folder.discard()
            return
        self.checkpoint()
        self.log.summarise(reason, {})
        self.log.say_why(reason)
        self.say_how_to_resume()

    def say_how_to_resume(self) -> None:
        if self.log.folder:
            env = ["--env", self.log.plan.env] if self.log.plan.env and ":" in self.log.plan.env else []
            command = shlex.join(["evoarena", "train", "--resume", str(self.log.folder.path), *env])
            self.log.display.say(f"The work so far is saved. To go on: {command}")
