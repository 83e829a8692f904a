"""report.html. A picture that fails becomes a note on the page, and the rest is still written."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from evoarena import stored
from evoarena.drawing.colours import AMBER, BLUE, FAINT
from evoarena.drawing.words import number, shortened
from evoarena.envs.task import Measure
from evoarena.errors import UserError
from evoarena.report.page import Figure, score_bars, write_page
from evoarena.report.pictures import Pictures
from evoarena.runs.folder import FIGURES, REPORT
from evoarena.training.results import NOTHING_HELD_OUT, STOP_REASONS

_YARDSTICKS = {"cat": "a still mouse", "mouse": "the scripted cat"}


def write_run_page(pictures: Pictures) -> tuple[Path, list[str]]:
    """The page's path, and what had to be left out."""
    folder, plan = pictures.folder, pictures.plan
    if folder is None or plan is None:
        raise UserError("This run was made with out=False, so it has no folder to write a report in.")
    gallery = _Gallery(pictures)
    try:
        (folder / FIGURES).mkdir(exist_ok=True)
    except OSError as error:
        raise stored.write_failure(folder / FIGURES, error) from error
    for figure in *gallery.lead, *gallery.champion, *gallery.progress, *gallery.charts:
        stored.write_bytes(folder / FIGURES / figure.file_name, figure.content)
    try:
        content = _facts(pictures) | {"scores": _scores(pictures), "settings": _settings(pictures)}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"The summary or the history in {folder} is damaged: {error!r}.") from None
    write_page(folder / REPORT, "run.html", gallery=gallery, **content)
    return folder / REPORT, gallery.problems


class _Gallery:
    def __init__(self, pictures: Pictures) -> None:
        self._pictures = pictures
        self.problems: list[str] = []
        self.champion: list[Figure] = []
        self.progress: list[Figure] = []
        self.charts: list[Figure] = []
        self._sides = ("cat", "mouse") if "cat_best" in pictures.history else ("",)
        self._try("replay", self._add_replays)
        for side in self._sides:
            self._try("brain", self._add_brain, side)
            self._try("curves", self._add_curves, side)
        self._try("charts", self._add_other_charts)
        # Beside the score goes the chart that says most about it.
        self.lead = [self.charts.pop(0)] if self.charts and self._sides == ("",) else []

    def _try(self, what: str, add: Callable[..., None], *arguments: Any) -> None:
        try:
            add(*arguments)
        except Exception as error:
            self.problems.append(f"No {what}: {error if isinstance(error, UserError) else repr(error)}")

    def _add_replays(self) -> None:
        pictures = self._pictures
        caption = "The last cat against the last mouse." if self._sides[0] else "The first test episode."
        self.champion.append(Figure.of("replay", pictures.replay(), "Replay", caption))
        by_generation = pictures.progress() if len(pictures.history["generation"]) > 1 else {}
        names = ("early", "middle", "late") if len(by_generation) == 3 else ("early", "late")
        for name, (generation, gif) in zip(
            names, by_generation.items() if len(by_generation) > 1 else (), strict=False
        ):
            self.progress.append(Figure.of(name, gif, f"Generation {generation:,}"))

    def _add_brain(self, side: str) -> None:
        pictures, title = self._pictures, f"The {side}'s brain" if side else "Brain"
        image, agent = pictures.brain(side), pictures.champions[side].agent
        captions = {"table": "The action in each situation.", "vector": "The genome is the action itself."}
        caption = captions.get(agent.name, "The wider a link, the larger its weight.")
        self.champion.append(Figure.of(f"{side}-brain".lstrip("-"), image, title, caption))

    def _add_curves(self, side: str) -> None:
        pictures = self._pictures
        title, caption = "Learning", "Validation is the champion's score on the episodes that pick it."
        if side:
            title = f"The {side}'s learning"
            caption = (
                f"Training is against rivals that improve too. Validation is against {_YARDSTICKS[side]}."
            )
        if pictures.plan and pictures.plan.env_edits:
            caption += " Dotted lines mark edits of the level; scores before them no longer count."
        self.charts.append(Figure.of(f"{side}-curves".lstrip("-"), pictures.curves(side), title, caption))

    def _add_other_charts(self) -> None:
        pictures = self._pictures
        if "predicted" in pictures.summary.get("assessment", {}):
            caption = "Right answers lie on the diagonal."
            self.charts.insert(
                0, Figure.of("predictions", pictures.predictions(), "Predicted against actual", caption)
            )
        if "eras" in pictures.summary:
            caption = "Each era's cat against each era's mouse. Amber favours the cat, and blue the mouse."
            self.champion.insert(1, Figure.of("eras", pictures.eras(), "Cat against mouse", caption))
        if "species" in pictures.history:
            self.charts += [
                Figure.of(
                    "species", pictures.species(), "Species", "Groups of like genomes, which breed apart."
                ),
                Figure.of(
                    "network-size", pictures.network_size(), "Network size", "Over the whole population."
                ),
            ]


def _facts(pictures: Pictures) -> dict[str, Any]:
    plan, summary, history = pictures.plan, pictures.summary, pictures.history
    assert plan is not None and pictures.folder is not None
    try:
        agent = next(iter(pictures.champions.values())).agent.describe()
    except UserError:
        agent = plan.agent
    counts = {"generations": "generation", "candidates": "evaluations", "steps": "steps"}
    facts = {label: f"{history[column][-1]:,.0f}" for label, column in counts.items() if len(history[column])}
    if "seconds" in summary:
        facts["seconds"] = f"{summary['seconds']:,.1f}"
    reason = STOP_REASONS.get(summary.get("stopped_because", ""))
    notes = [f"Stopped because {reason}." if reason else "This run has not finished."]
    if not summary.get("test"):
        notes.append("It has no test score yet. To go on: evoarena train --resume RUN")
    return {
        "env": plan.env or (pictures.known_source.name if pictures.known_source else "Your env"),
        "folder": pictures.folder.resolve().name,
        "method": agent
        + ("" if plan.neat_config else f", trained with {plan.optimizer}")
        + f", seed {plan.schedule.seed}",
        "facts": facts,
        "notes": notes + [NOTHING_HELD_OUT] * bool(summary.get("nothing_held_out")),
        "assessment": "\n".join(summary.get("assessment", {}).get("lines", [])),
    }


def _scores(pictures: Pictures) -> list[dict[str, Any]]:
    summary, source = pictures.summary, pictures.known_source
    if not summary.get("test"):
        return []
    measures = source.measures if source else {}
    if "linear" in summary["assessment"]:
        return [_table_score(summary["assessment"])]
    if "sides" not in summary:
        return [_score("Test score", summary, measures, BLUE)]
    return [
        _score(
            f"The {role} against a {opponent} opponent", results, measures, AMBER if role == "cat" else BLUE
        )
        for role, by_opponent in summary["sides"].items()
        for opponent, results in by_opponent.items()
    ]


def _score(
    title: str, results: Mapping[str, Any], measures: Mapping[str, Measure], colour: str
) -> dict[str, Any]:
    test = results["test"]
    references = [(f"{name} play", score, FAINT) for name, score in reversed(results["references"].items())]
    details = [f"{test['episodes']:,} episode{'s' * (test['episodes'] > 1)}"]
    for name, value in test["measures"].items():
        if (measure := measures.get(name)) and not measure.is_place:
            details.append(f"{measure.label} {f'{value:.1%}' if measure.is_share else number(value)}")
    return {"title": title, "bars": score_bars([("champion", test, colour), *references]), "details": details}


def _table_score(assessment: Mapping[str, Any]) -> dict[str, Any]:
    """In the user's terms, beside a linear model. The return means little to someone who brought a table."""
    is_regression = assessment["kind"] == "regression"
    key, title, baseline = ("r2", "R²", "linear") if is_regression else ("accuracy", "Accuracy", "logistic")
    rows = [
        (label, dict.fromkeys(("mean", "low", "high"), assessment[model][key]), colour)
        for label, model, colour in (
            ("champion", "champion", BLUE),
            (f"{baseline} regression", "linear", FAINT),
        )
    ]
    return {"title": f"{title} on the test rows", "bars": score_bars(rows), "details": []}


def _settings(pictures: Pictures) -> dict[str, dict[str, str]]:
    plan = pictures.plan
    assert plan is not None
    groups = {
        "Env arguments": plan.env_args,
        "Agent": plan.agent_settings,
        "Optimizer": plan.optimizer_settings,
        "Schedule": dict(plan.schedule),
        "Coevolution": dict(plan.coevolution or {}),
    }
    return {
        title: {key: shortened(str(value), 200) for key, value in group.items() if value is not None}
        for title, group in groups.items()
        if group
    }
