"""Tasks and agents from outside: the examples, and the code in the docs."""

import importlib
import shlex
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import code_blocks, command, plain_loop, quick_run, start_command

import evoarena
from evoarena.agents import AGENTS
from evoarena.envs import TASK_IDS
from evoarena.harness import seeds

ROOT = Path(__file__).parent.parent
CART_POLE = "cartpole_task:CompiledCartPole-v0"


@pytest.fixture(autouse=True)
def outside_modules(monkeypatch):
    """Each test imports them anew, and other tests never see what they register."""
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.syspath_prepend(ROOT / "examples" / "cartpole_task")
    tasks, agents = len(TASK_IDS), set(AGENTS)
    yield
    while len(TASK_IDS) > tasks:
        del gym.registry[TASK_IDS.pop()]
    for name in AGENTS.keys() - agents:
        del AGENTS[name]
    for module in "cartpole_task", "prototype_agent", "my_task":
        sys.modules.pop(module, None)


def test_the_cart_pole_equals_gymnasiums_transition_by_transition():
    ours, theirs = gym.make(CART_POLE).unwrapped, gym.make("CartPole-v1").unwrapped
    random, ends = np.random.default_rng(0), 0
    for state in random.uniform(-1, 1, (3000, 4)).astype(np.float32) * np.float32([2.6, 3, 0.25, 3]):
        action = int(random.integers(2))
        ours.reset(options={"state": state})
        theirs.reset(seed=0)
        theirs.state = state.astype(float)
        (seen, *figures, _), (expected, *expected_figures, _) = ours.step(action), theirs.step(action)
        np.testing.assert_allclose(seen, expected, rtol=0, atol=1e-6)
        assert figures == expected_figures
        ends += figures[1]
    assert 300 < ends < 1500


def test_the_cart_pole_starts_and_ends_as_gymnasiums_and_leaves_that_alone():
    starts, _ = gym.make_vec(CART_POLE, 4000).reset(seed=0)
    np.testing.assert_allclose(np.quantile(starts, [0, 0.5, 1], axis=0).T, [[-0.05, 0, 0.05]] * 4, atol=0.003)
    ours, theirs = gym.spec("CompiledCartPole-v0"), gym.spec("CartPole-v1")
    assert (ours.max_episode_steps, ours.reward_threshold) == (
        theirs.max_episode_steps,
        theirs.reward_threshold,
    )
    assert type(gym.make("cartpole_task:CartPole-v1").unwrapped).__module__.startswith("gymnasium.")


@pytest.mark.filterwarnings("error::UserWarning:gymnasium")
def test_the_cart_pole_passes_the_checker_and_is_drawn(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gym.make(CART_POLE, render_mode="rgb_array").unwrapped
    check_env(env)
    frames = [(env.reset(options={"state": [0, 0, angle, 0]}), env.render())[1] for angle in (0, 0.2)]
    assert (frames[0] != frames[1]).any()
    assert evoarena.evaluate("scripted", CART_POLE, 50).mean == 500


def test_a_champion_of_the_compiled_cart_pole_solves_the_real_one():
    run = evoarena.train(CART_POLE, seed=0, workers=1, out=False, quiet=True)
    assert run.summary["stopped_because"] == "solved"
    assert evoarena.evaluate(run.policy, "CartPole-v1", 100, workers=1).low > 475


def test_the_outside_agent_answers_as_its_nearest_prototype_and_learns():
    importlib.import_module("prototype_agent")
    run = quick_run(
        "CatMouse-v0", agent="prototypes", optimizer="ga", generations=60, population=128, episodes=8
    )
    pairs = run.policy.genomes.reshape(8, 10)
    observations = np.random.default_rng(0).uniform(-1, 1, (100, 8)).astype(np.float32)
    nearest = abs(observations[:, None] - pairs[:, :8]).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(run.policy.predict(observations)[0], pairs[nearest, 8:].clip(-1, 1))
    score = evoarena.evaluate(run.policy, episodes=200, workers=1)
    assert score.low > evoarena.evaluate("random", "CatMouse-v0", 200).high
    assert score.returns[:5] == pytest.approx(
        plain_loop(run.policy, gym.make("CatMouse-v0"), seeds.for_testing(5))
    )


def test_a_new_process_loads_an_outside_agent_only_when_its_module_is_named(tmp_path):
    env_id = "prototype_agent:CatMouse-v0"
    quick_run(env_id, agent="prototypes", settings={"count": 3}).policy.save(champion := tmp_path / "it.json")
    for more, status, words in ([], 2, "prototypes"), (["--env", env_id], 0, "Test score"):
        process = start_command("evaluate", champion, "--episodes", 5, *more, cwd=ROOT / "examples")
        assert words in process.communicate()[0]
        assert process.returncode == status


def test_the_code_and_commands_on_the_extending_page_work(tmp_path, monkeypatch, capsys):
    (tmp_path / "my_task.py").write_text("\n\n".join(code_blocks("docs/extending.md", "python")), "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for line in "".join(code_blocks("docs/extending.md", "sh")).splitlines():
        status, printed = command(capsys, *shlex.split(line)[1:])
        assert status == 0, printed
    assert (
        evoarena.evaluate("runs/park", "Park-v0", 200).low > evoarena.evaluate("random", "Park-v0", 200).high
    )
    assert evoarena.load("runs/bang").agent.name == "bang-bang"
    env = gym.make("Park-v0", render_mode="rgb_array").unwrapped
    check_env(env, skip_render_check=True)
    assert env.render().ndim == 3


def test_the_code_on_the_integrations_page_runs(tmp_path):
    for module in "pettingzoo", "onnx", "onnxruntime":
        pytest.importorskip(module)
    code = "\n".join([*code_blocks("docs/integrations.md", "python"), "print(actions.shape, memory.any())"])
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "(1,) True\n"
