import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import command, quick_run

import evoarena

TRAIN = Path(__file__).parent.parent / "train.py"


def test_train_py_writes_a_run_folder_and_ends_with_the_score(tmp_path, capsys):
    options = [
        "--generations",
        "4",
        "--population",
        "10",
        "--episodes",
        "3",
        "--env-arg",
        "max_episode_steps=7",
    ]
    said = subprocess.run(
        [sys.executable, TRAIN, *options], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    (folder,) = (tmp_path / "runs").iterdir()
    assert folder.name == "TargetGame-v0-mlp-1" and "\x1b" not in said
    files = {"settings.json", "history.csv", "champion.json", "checkpoint.npz", "report.html", "summary.json"}
    assert files <= {path.name for path in folder.iterdir()}
    summary = json.loads((folder / "summary.json").read_text())
    assert [summary[key] for key in ("generations", "evaluations", "steps", "stopped_because")] == [
        4,
        40,
        840,
        "generations",
    ]
    assert summary["test"]["low"] < summary["test"]["mean"] < summary["test"]["high"]
    assert [
        row["generation"] for row in csv.DictReader((folder / "history.csv").read_text().splitlines())
    ] == list("1234")
    last = said.splitlines()[-5:]
    for line, start in zip(
        last, ["Test score", "random play", "scripted play", "Stopped", "Files"], strict=True
    ):
        assert line.strip().startswith(start)

    status, said = command(capsys, "evaluate", folder)
    assert status == 0 and last[0].partition(":")[2] in said
    assert last[0].partition(":")[2] not in command(capsys, "evaluate", folder, "--env-arg", "speed=0.2")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --env TargetGam-v0", "Did you mean TargetGame-v0"),
        ("train --env LunarLander-v2", "LunarLander-v3"),
        ("train --env nowhere:Some-v0", "Cannot import 'nowhere'"),
        ("train --env-arg sped=1", "Did you mean speed"),
        ("train --env-arg speed=fast", "speed='fast'"),
        ("train --env-arg speed", "KEY=VALUE"),
        ("train --env CartPole-v1 --env-arg colour=red", "colour"),
        ("train --env Dots-v0 --env-arg level=slalon", "Did you mean slalom"),
        ("train --env Dots-v0 --env-arg level=[[1,2,3]]", "shape (1, 3)"),
        ("train --env Forager-v0 --env-arg width=100000", "width=100000"),
        ("train --agent nett", "Did you mean neat"),
        ("train --agent table", "whole-number observations"),
        ("train --env Forager-v0 --agent table --optimizer es", "Use ga or hill"),
        ("train --agent neat --optimizer cma", "its own optimizer"),
        ("train --agent neat --hidden 4", "hidden"),
        ("train --optimizer adam", "Choices: hill, ga, es, cma"),
        ("train --set sigmma=0.1", "Did you mean sigma"),
        ("train --set sigma=-1", "sigma=-1"),
        ("train --set sigma=nan", "sigma='nan'"),
        ("train --agent neat --set conn_add_prob=7", "conn_add_prob"),
        ("train --hidden 20,x", "hidden"),
        ("train --hidden 100000,100000", "past the limit"),
        ("train --population 1000000000", "population"),
        ("train --population 100000 --hidden 1000,1000", "past the limit"),
        ("train --generations 0", "generations"),
        ("train --seed -1", "seed"),
        ("train --workers 0", "workers"),
        ("train --preset blogg", "Did you mean blog"),
        ("train --env CartPole-v1 --preset blog", "has no blog preset"),
        ("train --coevolve", "two sides"),
        ("train --set novelty=true", "Dots-v0"),
        ("train --neat-config missing.cfg", "missing.cfg"),
        ("train --target price", "--data"),
        ("train --resume .", "holds no run"),
        ("train --poplation 3", "--population"),
        ("evaluate missing", "no run folder or champion file"),
        ("evaluate zoo:Dots-v0/nea", "zoo:Dots-v0/neat"),
        ("evaluate zoo:Dots-v0/neat --env TargetGame-v0", "does not fit"),
        ("evaluate zoo:Dots-v0/neat --episodes 0", "episodes"),
        ("compare --env Dots-v0 --agents table", "whole-number observations"),
    ],
)
def test_a_mistake_names_its_cause_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    status, said = command(capsys, *arguments.split())
    assert status == 2 and message in said
    assert not list(tmp_path.iterdir())


def test_a_run_is_never_overwritten(tmp_path, capsys):
    quick_run("OneMax-v0", out=tmp_path)
    before = (tmp_path / "champion.json").read_bytes()
    status, said = command(capsys, "train", "--out", tmp_path)
    assert (
        status == 2 and "already holds a run" in said and (tmp_path / "champion.json").read_bytes() == before
    )
    assert command(capsys, "train", "--out", tmp_path / "champion.json")[0] == 2


def test_settings_reach_agent_optimizer_and_neat(tmp_path, capsys):
    common = ["train", "--env", "Dots-v0", "--generations", 1, "--population", 8, "--no-report", "--out"]
    command(
        capsys,
        *common,
        tmp_path / "a",
        "--hidden",
        "3,2",
        "--optimizer",
        "ga",
        "--set",
        "elites=5",
        "--set",
        "biases=False",
    )
    stored = json.loads((tmp_path / "a/settings.json").read_text())
    assert stored["optimizer_settings"]["elites"] == 5 and "numba" in stored["versions"]
    assert evoarena.load(tmp_path / "a").genomes.shape == (1, 9 * 3 + 3 * 2 + 2 * 2)
    command(capsys, *common, tmp_path / "b", "--set", "activation_default=relu")
    assert evoarena.load(tmp_path / "b").genomes.function_names()[0] == {"relu"}


def test_a_budget_of_seconds_ends_the_run():
    assert quick_run("OneMax-v0", generations=None, seconds=0.05).summary["stopped_because"] == "seconds"


def test_list_names_tasks_agents_and_champions(capsys):
    status, said = command(capsys, "list")
    assert status == 0 and all(
        word in said for word in ("Forager-v0", "table (default)", "cma", "zoo:Dots-v0/neat")
    )


def test_compare_gives_each_agent_the_same_budget(tmp_path, capsys):
    status, said = command(
        capsys, "compare", "--env", "Forager-v0", "--steps", 5_000_000, "--seeds", 2, "--out", tmp_path
    )
    rows = json.loads((tmp_path / "comparison.json").read_text())["rows"]
    assert status == 0 and "scripted play" in said and (tmp_path / "report.html").exists()
    assert {row["agent"] for row in rows} == {"table", "mlp", "rnn", "neat", "vector"}
    for row in rows:
        assert row["low"] <= row["mean"] == np.mean(row["by_seed"]) <= row["high"]
        assert all([0, *curve["steps"]][-2] < 5_000_000 <= curve["steps"][-1] for curve in row["curves"])


def test_importing_loads_nothing_heavy():
    code = "import sys, evoarena.cli; print(sorted({'numba', 'matplotlib', 'pygame', 'neat'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_compare_scores_a_table_in_the_users_terms(tmp_path, capsys):
    options = "--env", "Dataset-v0", "--agents", "mlp", "--steps", 3_000_000, "--seeds", 1, "--out", tmp_path
    status, said = command(capsys, "compare", *options)
    run = evoarena.train("Dataset-v0", settings={"steps": 3_000_000}, out=False, quiet=True)
    for model in "champion", "linear":
        score = f"{run.summary['assessment'][model]['r2']:.3f}"
        assert status == 0 and score in said and score in (tmp_path / "report.html").read_text("utf-8")
    assert "R² on the same 80 test rows" in said
