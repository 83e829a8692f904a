"""Gradient descent on labelled rows, to compare evolution with. A generation is one pass over the rows."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evoarena.agents.agent import Agent
from evoarena.agents.layered import Mlp
from evoarena.envs.labelled_rows import LabelledRows
from evoarena.errors import UserError
from evoarena.optimizers.gradient import error_gradient
from evoarena.optimizers.optimizer import Optimizer, StartSettings

_LEAST_STEP = 1e-6  # a step of zero could never grow again
_LARGEST_WEIGHT = 1500  # RPROP's steps keep growing while a unit saturates


class Backprop(Optimizer):
    """Each candidate is a separate descent from its own first weights. Scores only pick among them."""

    name = "backprop"
    least_population = 1
    saved_arrays = ("genomes", "steps", "signs")

    agent: Mlp
    rows: tuple[np.ndarray, np.ndarray]

    class Settings(StartSettings):
        method: Literal["rprop", "gradient"] = Field(
            "rprop",
            description="A step size for each weight that follows the gradient's sign, or plain steps",
        )
        first_step: float = Field(0.1, gt=0, le=1e3, description="RPROP: each weight's first step")
        largest_step: float = Field(50, gt=0, le=1e3, description="RPROP: the most that a step grows to")
        step_growth: float = Field(1.2, ge=1, le=10, description="RPROP: the factor while the sign holds")
        step_shrinkage: float = Field(0.5, gt=0, le=1, description="RPROP: the factor when the sign flips")
        learning_rate: float = Field(0.7, gt=0, le=1e6, description="Plain steps: the gradient times this")
        batch_rows: int | None = Field(None, ge=1, description="Plain steps: rows for each. By default, all")
        weight_decay: float = Field(0, ge=0, le=1, description="Add this times each weight to its gradient")

        @model_validator(mode="after")
        def _check_batches(self) -> Self:
            if self.batch_rows and self.method == "rprop":
                raise ValueError(
                    "RPROP needs all rows for each step, so batch_rows goes with method=gradient."
                )
            return self

    @classmethod
    def for_agent(
        cls, agent: Agent, task: Any, population: int, seed: int, settings: Mapping[str, Any]
    ) -> Self:
        if not isinstance(task, LabelledRows):
            raise UserError(
                "backprop needs labelled rows: --data FILE, And3-v0 or Xor-v0, without wrappers. "
                "For this env, use es, ga, cma or hill."
            )
        if not isinstance(agent, Mlp) or agent.has_memory:
            raise UserError(
                f"backprop trains the agent mlp, not {agent.name}. Use --agent mlp, or es, ga, cma or hill."
            )
        optimizer = super().for_agent(agent, task, population, seed, settings)
        training: Any = task.for_split("train")
        optimizer.agent, optimizer.rows = agent, training.labelled_rows()
        return optimizer

    def set_up(self) -> None:
        self.genomes = self.first_genomes(self.population)
        self.steps = np.full_like(self.genomes, self.settings.first_step)
        self.signs = np.zeros_like(self.genomes)

    def ask(self) -> np.ndarray:
        return self.genomes

    def tell(self, scores: np.ndarray) -> None:
        settings = self.settings
        for batch in self._batches():
            gradients = self._gradients(batch)
            change = (
                self._rprop(gradients) if settings.method == "rprop" else settings.learning_rate * gradients
            )
            self.genomes = (self.genomes - change).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)
        self.generation += 1

    def _batches(self) -> list[Any]:
        count, size = len(self.rows[0]), self.settings.batch_rows
        return np.split(self.random().permutation(count), range(size, count, size)) if size else [slice(None)]

    def _gradients(self, batch: Any) -> np.ndarray:
        inputs, targets = (each[batch] for each in self.rows)
        # A deep net without squashing can overflow. Its score shows that, and its weights must stay numbers.
        with np.errstate(over="ignore", invalid="ignore"):
            gradients = np.array([error_gradient(self.agent, each, inputs, targets) for each in self.genomes])
        return np.nan_to_num(gradients, posinf=0, neginf=0) + self.settings.weight_decay * self.genomes

    def _rprop(self, gradients: np.ndarray) -> np.ndarray:
        """The variant iRPROP-: a weight whose gradient has flipped rests for one step."""
        settings, signs = self.settings, np.sign(gradients)
        agreement = signs * self.signs
        self.steps[agreement > 0] *= settings.step_growth
        self.steps[agreement < 0] *= settings.step_shrinkage
        self.steps = self.steps.clip(_LEAST_STEP, settings.largest_step)
        self.signs = np.where(agreement < 0, 0, signs)
        return self.signs * self.steps
