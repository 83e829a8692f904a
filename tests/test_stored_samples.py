"""What earlier releases stored still opens. These samples are never made anew."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import pytest

import evoarena
from evoarena import stored
from evoarena.report import write_comparison_page, write_report

SAMPLES = Path(__file__).parent / "samples" / "v1"
RUNS = sorted(path.parent.name for path in SAMPLES.glob("*/settings.json"))


@pytest.mark.parametrize("name", RUNS)
def test_a_run_keeps_its_score_and_resumes(name, tmp_path):
    folder = shutil.copytree(SAMPLES / name, tmp_path / name)
    summary, history = json.loads((folder / "summary.json").read_text()), (folder / "history.csv").read_text()
    score = evoarena.evaluate(evoarena.load(folder, role="cat"), episodes=summary["test"]["episodes"])
    assert score.mean == pytest.approx(summary["test"]["mean"])
    run = evoarena.train(resume=folder, generations=summary["generations"] + 2, report=False, quiet=True)
    assert run.summary["generations"] == summary["generations"] + 2
    assert (folder / "history.csv").read_text().startswith(history)


def test_a_run_gets_its_report(tmp_path):
    assert "Dots-v0" in write_report(shutil.copytree(SAMPLES / "neat", tmp_path / "run")).read_text("utf-8")


def test_a_level():
    level = gym.make("Dots-v0", level=SAMPLES / "level.json").unwrapped.arguments.level
    assert level == [[650, 800, 650, 250], [350, 0, 350.5, 550]]


def test_a_comparison(tmp_path):
    write_comparison_page(tmp_path / "page.html", stored.read_json(SAMPLES / "comparison.json", "comparison"))
    assert "OneMax-v0" in (tmp_path / "page.html").read_text("utf-8")
