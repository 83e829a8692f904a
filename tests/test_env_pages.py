"""The pages in docs/envs must say what the tasks say. `python docs/make_env_pages.py` renews them."""

import runpy
from pathlib import Path

import pytest

from evoarena.envs import TASK_IDS
from evoarena.harness.source import EnvSource

DOCS = Path(__file__).parent.parent / "docs"
pages = runpy.run_path(str(DOCS / "make_env_pages.py"))


@pytest.mark.parametrize("env_id", TASK_IDS)
def test_a_page_is_current_and_leaves_nothing_unexplained(env_id):
    source = EnvSource(env_id)
    described, scores = (
        (DOCS / "envs" / f"{env_id}.md").read_text("utf-8").split(f"\n{pages['SCORES_HEADING']}")
    )
    assert described == pages["description"](source)
    assert "| `random` |" in scores
    assert all(field.description for field in source.task.Arguments.model_fields.values())
    assert all(f"`{key}`" in pages["prose"](source.task)[1]["Options"] for key in source.task.reset_options)


def test_the_index_is_current_and_no_page_is_left_over():
    assert (DOCS / "envs" / "README.md").read_text("utf-8") == pages["index"](map(EnvSource, TASK_IDS))
    assert {path.stem for path in (DOCS / "envs").iterdir()} == {"README", *TASK_IDS}
