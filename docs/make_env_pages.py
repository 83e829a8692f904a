"""Writes docs/envs/: a page for each task, from its docstring, spaces and arguments, and an index.

    python docs/make_env_pages.py

The scores at the foot of each page are measured anew, so run it again after the zoo changes.
"""

import inspect
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from gymnasium.spaces import Discrete

import evoarena
from evoarena import limits
from evoarena.envs import TASK_IDS
from evoarena.envs.task import Task
from evoarena.harness.source import EnvSource
from evoarena.runs.champions import zoo
from evoarena.training.results import NOTHING_HELD_OUT, score_line
from evoarena.training.tuning import tuned

FOLDER = Path(__file__).parent / "envs"
NOTICE = "<!-- Written by docs/make_env_pages.py from the tasks' docstrings. Edit those. -->"
SCORES_HEADING = "## Reference scores"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines)


def joined(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def prose(task: Task) -> tuple[str, dict[str, str]]:
    """A docstring's summary, and its paragraphs by the word that opens each, as in "Rewards: ..."."""
    summary, *paragraphs = (inspect.getdoc(task) or "").split("\n\n")
    return summary, dict(" ".join(paragraph.split()).split(": ", 1) for paragraph in paragraphs)


def space_text(space: Any) -> str:
    if isinstance(space, Discrete):
        return f"`Discrete({space.n})`"
    return f"`Box({space.low.min():g}, {space.high.max():g}, {space.shape}, {space.dtype})`"


def numbered(space: Any, names: Sequence[str]) -> str:
    return f"{space_text(space)}: {', '.join(f'`{index}` {name}' for index, name in enumerate(names))}."


def task_of(source: EnvSource) -> Task:
    assert source.task is not None
    return source.task


def description(source: EnvSource) -> str:
    """All of a page that is not measured."""
    task, env_id = task_of(source), source.name
    (summary, sections), (seen, actions) = prose(task), task.names() or ([], [])
    has_limit, threshold = source.step_limit < limits.EPISODE_STEPS, source.reward_threshold
    in_info = ", ".join(f"`{name}` ({measure.label})" for name, measure in task.measures.items())
    arguments = [
        (f"`{name}`", f"`{as_typed(getattr(task.arguments, name))}`", field.description or "")
        for name, field in task.Arguments.model_fields.items()
    ]
    return joined([
        NOTICE, f"# {env_id}", summary, f"![An episode of {env_id}](../pictures/{env_id}.gif)",
        f'```python\nenv = gym.make("evoarena:{env_id}")\nenvs = gym.make_vec("evoarena:{env_id}", 1024)\n```',
        "## Actions", numbered(task.action_space, actions), sections["Actions"],
        "## Observations", numbered(task.observation_space, seen), sections["Observations"],
        "## Rewards", sections["Rewards"], f"`info` has {in_info}." if in_info else "",
        "## End", sections["End"],
        f"It is truncated after {source.step_limit:,} steps (`max_episode_steps`)." if has_limit else "",
        f"It is solved at a return of {threshold:,}." if threshold else "",
        "## Arguments", table(("Argument", "Default", "Meaning"), arguments) if arguments else "None.",
        f"In `reset(options=...)`, {sections['Options']}" if task.reset_options else "",
        "## Origin", sections["Origin"],
    ])  # fmt: skip


def as_typed(value: Any) -> str:
    return json.dumps(value) if isinstance(value, str) else repr(value).removesuffix(".0")


def scores(source: EnvSource) -> str:
    env_id, episodes = source.name, tuned(source)["test_episodes"]
    names = ["random", "scripted"] if task_of(source).has_script else ["random"]
    names += [name for name in zoo() if name.startswith(f"zoo:{env_id}/")]
    rows = []
    for name in names:
        score = evoarena.evaluate(name, env_id, episodes, workers=1)
        rows.append((f"`{name}`", score_line(score.to_json(), source.measures)))
    return joined([
        SCORES_HEADING,
        f'From `evoarena.evaluate(policy, "{env_id}", episodes={episodes})`.',
        NOTHING_HELD_OUT if task_of(source).nothing_held_out else "",
        table(("Policy", "Mean return"), rows),
    ])  # fmt: skip


def index(sources: Iterable[EnvSource]) -> str:
    rows = [
        (
            f"[{source.name}]({source.name}.md)",
            prose(task_of(source))[0],
            space_text(source.interface.observation_space),
            space_text(source.interface.action_space),
        )
        for source in sources
    ]
    return joined([
        NOTICE, "# The envs",
        "Each is a Gymnasium env with a native vector env. The numbers on its page are the defaults of its arguments.\n"
        "See also [using them with other libraries](../integrations.md) and [adding your own](../extending.md).",
        table(("Env", "Task", "Observations", "Actions"), rows),
    ])  # fmt: skip


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    sources = [EnvSource(env_id) for env_id in TASK_IDS]
    (FOLDER / "README.md").write_text(index(sources), "utf-8")
    for source in sources:
        (FOLDER / f"{source.name}.md").write_text(f"{description(source)}\n{scores(source)}", "utf-8")


if __name__ == "__main__":
    main()
