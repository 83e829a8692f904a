"""A run's pictures, one method each. The report is made of them, and a notebook shows what they return."""

import re
from collections.abc import Mapping
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from evoarena import stored
from evoarena.drawing.raster import picture
from evoarena.envs.dataset import Dataset
from evoarena.errors import UserError
from evoarena.harness import seeds
from evoarena.harness.source import EnvLike, EnvSource
from evoarena.policy import Policy
from evoarena.report import charts, replay
from evoarena.report.brains import draw_brain
from evoarena.report.charts import Chart
from evoarena.report.episodes import Cast, open_stage
from evoarena.report.gif import Gif
from evoarena.runs.champions import load_sides, source_of
from evoarena.runs.folder import MILESTONES, SUMMARY, read_history
from evoarena.training.plan import Plan
from evoarena.training.results import Run


class Pictures:
    """Of a run folder, or of what `train` returned. Name `env` if the run's own cannot be made from its id.

    `source` is for a run that is still open, and has its env at hand.
    """

    def __init__(
        self, run: str | Path | Run, env: EnvLike | None = None, env_args: Mapping[str, Any] | None = None,
        *, source: EnvSource | None = None,
    ) -> None:  # fmt: skip
        self._env, self._env_args, self._source = env, dict(env_args or {}), source
        self._run = run if isinstance(run, Run) else None
        self.folder = run.folder if isinstance(run, Run) else Path(run)
        self.plan = Plan.read(self.folder) if self.folder else None
        if isinstance(run, Run):
            self.history, self.summary = run.history, run.summary
            return
        self.history, summary = read_history(Path(run)), Path(run, SUMMARY)
        self.summary = stored.read_json(summary, "summary") if summary.exists() else {}
        if self.summary.get("generations") != len(self.history.get("generation", ())):
            self.summary = {}  # it is from before the run was resumed

    @cached_property
    def champions(self) -> Mapping[str, Policy]:
        return self._run.champions if self._run else load_sides(str(self.folder), None, {})

    @cached_property
    def source(self) -> EnvSource:
        return self._source or source_of(next(iter(self.champions.values())), self._env, self._env_args)

    @cached_property
    def known_source(self) -> EnvSource | None:
        """For labels, which can do without an env that cannot be made."""
        try:
            return self.source
        except UserError:
            return None

    def curves(self, side: str = "") -> Chart:
        """Training and validation returns. In a coevolved run, those of the "cat" or the "mouse"."""
        coevolved, edits = "cat_best" in self.history, self.plan.env_edits if self.plan else []
        references = {} if coevolved or edits else self.summary.get("references", {})
        if self.known_source and isinstance(task := self.known_source.task, Dataset):
            return charts.learning_curves(_per_row(self.history, task), {}, edits, label="reward per row")
        return charts.learning_curves(self.history, references, edits, (side or "cat") if coevolved else "")

    def species(self) -> Chart:
        self._require("species" in self.history, "Only a NEAT run has species.")
        return charts.species_over_time(self.history)

    def network_size(self) -> Chart:
        self._require("links" in self.history, "Only a NEAT run's networks change size.")
        return charts.network_size(self.history)

    def eras(self) -> Chart:
        """Each era's cat against each era's mouse."""
        self._require("eras" in self.summary, "Only a finished --coevolve run has eras.")
        return charts.era_table(self.summary["eras"])

    def predictions(self) -> Chart:
        """Predicted against actual values on the test rows."""
        self._require(
            "predicted" in self.summary.get("assessment", {}), "Only a finished run on a table has them."
        )
        return charts.predictions(self.summary["assessment"])

    def brain(self, side: str = "") -> Image.Image:
        policy = self.champions.get(side) or next(iter(self.champions.values()))
        task = self.known_source.task if self.known_source else None
        canvas = draw_brain(policy.agent, policy.genomes, task)
        if canvas is None:
            raise UserError(f"The agent {policy.agent.name} has no picture.")
        return picture(canvas, 2 * canvas.points)

    def replay(self, seed: int = 0, **looks: Any) -> Gif:
        """The champion on a test episode. `looks` may set `width`, `most_frames` and `most_seconds`."""
        with closing(open_stage(self.source)) as stage:
            return replay.replay(
                stage, self._cast(self.champions), int(seeds.for_testing(1, seed)[0]), **looks
            )

    def progress(self, seed: int = 0, width: int = 320) -> dict[int, Gif]:
        """An early, a middle and the last champion on one test episode, by generation."""
        episode = int(seeds.for_testing(1, seed)[0])
        with closing(open_stage(self.source)) as stage:
            takes = {
                generation: replay.rehearse(stage, self._cast(champions), episode)
                for generation, champions in self._milestones().items()
            }
            timing = replay.pace(stage, max(take.steps for take in takes.values()), 30, 5)
            return {
                generation: replay.record(stage, take, timing, width) for generation, take in takes.items()
            }

    def _cast(self, champions: Mapping[str, Policy]) -> Cast:
        first, *rivals = champions.values()
        first.check_fits(self.source.interface.observation_space, self.source.interface.action_space)
        return Cast.of(first, *rivals)

    def _milestones(self) -> dict[int, Mapping[str, Policy]]:
        last, folder = len(self.history["generation"]), self.folder
        names = (folder / next(iter(self.champions)) / MILESTONES).glob("*.json") if folder else ()
        found = (re.fullmatch(r"generation-(\d+)", path.stem) for path in names)
        kept = sorted(generation for match in found if match and (generation := int(match[1])) < last)
        chosen = sorted({kept[0], self._halfway(kept[1:] or kept, kept[0])}) if kept else []
        return {**{generation: self._champions_at(generation) for generation in chosen}, last: self.champions}

    def _halfway(self, generations: list[int], first: int) -> int:
        """Most learning comes early, so the middle champion is the one nearest to half of the gain."""
        scores = self.history.get("champion", self.history.get("cat_mean"))
        assert scores is not None
        half = (scores[first - 1] + scores[-1]) / 2
        return min(reversed(generations), key=lambda generation: abs(scores[generation - 1] - half))

    def _champions_at(self, generation: int) -> dict[str, Policy]:
        """Played by the last champion's agent, which has any functions of the user's own."""
        champions = {}
        for side, last in self.champions.items():
            path = Path(self.folder or "", side, MILESTONES, f"generation-{generation}.json")
            genome = stored.read_json(path, "champion").get("genome")
            champions[side] = Policy(last.agent, last.agent.genome_from_json(genome))
        return champions

    @staticmethod
    def _require(condition: bool, otherwise: str) -> None:
        if not condition:
            raise UserError(otherwise)


def _per_row(history: charts.History, task: Dataset) -> charts.History:
    """A return is a sum over rows, and the training and validation sets differ in size."""
    splits = {"best": "train", "mean": "train", "champion": "validation"}
    rows = {column: task.for_split(split).layout()["rows_shown"] for column, split in splits.items()}
    return {column: values / rows.get(column, 1) for column, values in history.items()}
