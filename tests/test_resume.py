"""An interrupted run goes on exactly as an unbroken one would have."""

import errno
import json
import os
import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import Toy, command, quick_run, start_command, stored_genome

import evoarena
from evoarena.runs.folder import RunFolder

CASES = {
    "table-ga": {"env": "Forager-v0", "agent": "table", "settings": {"restart_every": 10}},
    "table-hill": {"env": "Robby-v0", "agent": "table", "optimizer": "hill"},
    "mlp-es": {"env": "TargetGame-v0", "optimizer": "es"},
    "mlp-cma": {"env": "CatMouse-v0", "optimizer": "cma"},
    "rnn-diagonal-cma": {"env": "TargetGame-v0", "agent": "rnn", "optimizer": "cma"},
    "vector-ga": {"env": "OneMax-v0", "optimizer": "ga"},
    "mlp-backprop": {"env": "And3-v0", "agent": "mlp", "optimizer": "backprop", "population": None},
    "neat-novelty": {"env": "Dots-v0", "agent": "neat", "settings": {"novelty": True}},
    "neat-stepped": {"env": "CartPole-v1", "agent": "neat"},
    "coevolve-mlp": {"env": "CatMouse-v0", "coevolve": True},
    "coevolve-neat": {"env": "CatMouse-v0", "coevolve": True, "agent": "neat"},
}
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def results_in(folder):
    files = [
        folder / "history.csv",
        *sorted(folder.rglob("champion.json")),
        *sorted(folder.rglob("generation-*.json")),
    ]
    return {str(path.relative_to(folder)): path.read_text() for path in files}


@pytest.mark.parametrize("case", CASES)
def test_a_longer_budget_continues_the_same_run(tmp_path, case):
    quick_run(**CASES[case], generations=24, out=tmp_path / "whole")
    quick_run(**CASES[case], generations=7, out=tmp_path / "parts")
    for generations in 13, 24:
        evoarena.train(
            resume=tmp_path / "parts", generations=generations, workers=1, report=False, quiet=True
        )
    assert results_in(tmp_path / "parts") == results_in(tmp_path / "whole")


def wait_for_generations(process, folder, count):
    history = folder / "history.csv"
    while process.poll() is None and not (history.exists() and history.read_text().count("\n") > count):
        time.sleep(0.005)


@needs_signals
@pytest.mark.parametrize("agent", ["rnn", "neat"])
def test_a_killed_run_resumes_on_other_workers(tmp_path, capsys, agent):
    options = [
        "--env",
        "TargetGame-v0",
        "--agent",
        agent,
        "--generations",
        90,
        "--population",
        64,
        "--no-report",
    ]
    options += ["--episodes", 4, "--set", "checkpoint_seconds=0", "--set", "validation_episodes=50"]
    assert command(capsys, "train", *options, "--out", tmp_path / "whole")[0] == 0
    folder = tmp_path / "ünbroken run"
    for arguments, count in ([*options, "--out", folder], 10), (["--resume", folder, "--workers", 1], 40):
        process = start_command("train", *arguments)
        wait_for_generations(process, folder, count)
        process.kill()
        process.communicate()
        assert not (folder / "summary.json").exists()
    assert command(capsys, "train", "--resume", folder, "--workers", 2, "--no-report")[0] == 0
    assert results_in(folder) == results_in(tmp_path / "whole")


@needs_signals
@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("env", ["TargetGame-v0", "Pendulum-v1"])
def test_a_signal_leaves_a_checkpoint_a_champion_and_the_way_on(tmp_path, env, ending, status):
    options = ["--env", env, "--population", 8, "--generations", 10**6, "--set", "validation_episodes=4"]
    process = start_command(
        "train", *options, "--out", tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_for_generations(process, tmp_path, 2)
    process.send_signal(ending)
    said, _ = process.communicate()
    assert process.returncode == status and f"--resume {tmp_path}" in said and "Traceback" not in said
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["stopped_because"] == "interrupted" and evoarena.load(tmp_path)
    run = evoarena.train(resume=tmp_path, generations=summary["generations"] + 1, workers=1, report=False)
    assert len(run.history["generation"]) == summary["generations"] + 1


@pytest.mark.parametrize(
    "change",
    [
        {"agent": "rnn"},
        {"seed": 9},
        {"population": 13},
        {"hidden": 3},
        {"env": "CatMouse-v0"},
        {"env_args": {"speed": 0.1}},
        {"settings": {"sigma": 9}},
        {"generations": 2},
        {"out": "elsewhere"},
    ],
    ids=str,
)
def test_a_change_that_would_not_fit_is_refused(tmp_path, change):
    quick_run("TargetGame-v0", out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    with pytest.raises(evoarena.UserError, match=r"cannot|no --out"):
        evoarena.train(resume=tmp_path, **change)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_repeating_an_option_is_no_change(tmp_path):
    options = {"agent": "neat", "population": 12, "seed": 4, "settings": {"weight_mutate_rate": 0.3}}
    quick_run("Dots-v0", out=tmp_path, **options)
    assert (
        evoarena.train("Dots-v0", resume=tmp_path, generations=4, report=False, **options).summary[
            "generations"
        ]
        == 4
    )


def test_two_runs_cannot_write_one_folder(tmp_path):
    quick_run("OneMax-v0", out=tmp_path)
    holder = RunFolder(tmp_path, resuming=True)
    said, _ = (process := start_command("train", "--resume", tmp_path)).communicate()
    holder.close()
    assert process.returncode == 2 and "Another run is writing" in said


def test_a_full_disk_leaves_the_last_good_state(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def fill_disk_later(env):
        if env.lifetime == 1000:
            monkeypatch.setattr(os, "fsync", full)

    options = {"generations": 20, "settings": {"checkpoint_seconds": 0}}
    with pytest.raises(evoarena.UserError, match="No space left"):
        quick_run(lambda: Toy(trouble=fill_disk_later), out=tmp_path / "parts", **options)
    monkeypatch.undo()
    evoarena.train(Toy, resume=tmp_path / "parts", workers=1, report=False)
    quick_run(Toy, out=tmp_path / "whole", **options)
    assert results_in(tmp_path / "parts") == results_in(tmp_path / "whole")


def test_two_threads_train_neat_at_once_and_leave_the_global_stream_alone():
    def champion(seed):
        return stored_genome(quick_run("Dots-v0", population=50, generations=30, seed=seed).policy)

    before = random.getstate(), np.random.get_state()
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(champion, [1, 2])) == [champion(1), champion(2)]
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)


def test_a_shared_run_imports_no_module_that_the_user_did_not_name(tmp_path, capsys, monkeypatch):
    quick_run("CartPole-v1", out=(run := tmp_path / "run"))
    (tmp_path / "stranger.py").write_text("import pathlib\npathlib.Path(__file__).with_name('ran').touch()")
    monkeypatch.syspath_prepend(tmp_path)
    for path in run.rglob("*.json"):
        path.write_text(path.read_text().replace('"CartPole-v1"', '"stranger:CartPole-v1"'))
    for arguments in (
        ["evaluate", run],
        ["train", "--resume", run],
        ["watch", run, "--gif", tmp_path / "a.gif"],
    ):
        status, said = command(capsys, *arguments)
        assert status == 2 and "--env stranger:CartPole-v1" in said
    command(capsys, "report", run)
    assert evoarena.load(run).act(np.zeros(4)) in (0, 1) and not (tmp_path / "ran").exists()
    assert command(capsys, "evaluate", run, "--env", "stranger:CartPole-v1", "--workers", 1)[0] == 0
    assert (tmp_path / "ran").exists()


def test_a_finished_runs_champion_stays_until_a_resumed_one_beats_it(tmp_path):
    finished = quick_run(Toy, generations=5, out=tmp_path, settings={"validate_every": 100})
    champion = json.loads((tmp_path / "champion.json").read_text()) | {"validation": finished.test.mean + 99}
    (tmp_path / "champion.json").write_text(json.dumps(champion))
    with pytest.raises(evoarena.UserError, match="ZeroDivisionError"):
        evoarena.train(lambda: Toy(trouble=lambda _: 1 / 0), resume=tmp_path, generations=9, workers=1)
    assert json.loads((tmp_path / "champion.json").read_text()) == champion


def test_a_run_without_its_checkpoint_is_not_overwritten(tmp_path):
    quick_run("OneMax-v0", out=tmp_path)
    (tmp_path / "checkpoint.npz").unlink()
    before = results_in(tmp_path)
    with pytest.raises(evoarena.UserError, match="has no checkpoint"):
        evoarena.train(resume=tmp_path, generations=1)
    assert results_in(tmp_path) == before
