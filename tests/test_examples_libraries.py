"""The examples that use other people's libraries, run briefly against the real ones."""

import importlib
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import plain_loop, quick_run

import evoarena
from evoarena import UserError
from evoarena.envs import TASK_IDS
from evoarena.harness import seeds


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "examples")

    def load(name, needs):
        pytest.importorskip(needs)
        return importlib.import_module(name)

    return load


@pytest.fixture
def sb3():
    return pytest.importorskip("stable_baselines3")


class OneAtATime:
    def __init__(self, model):
        self.model = model

    def reset(self):
        self.state = None

    def act(self, observation):
        action, self.state = self.model.predict(observation, self.state, deterministic=True)
        return action[()]


@pytest.mark.parametrize(
    ("name", "needs", "arguments", "expected"),
    [
        ("sb3_ppo", "stable_baselines3", ["--steps", "1"], "PPO: "),
        ("sb3_recurrent_ppo", "sb3_contrib", ["--steps", "1"], "RecurrentPPO: eats "),
        ("cleanrl_style_ppo", "torch", ["--steps", "5000", "--env", "CartPole-v1"], "PPO: "),
        ("pettingzoo_loop", "pettingzoo", ["--mouse", "scripted", "--episodes", "3"], "mouse: "),
    ],
)
def test_each_script_runs_to_its_scores(example, monkeypatch, capsys, name, needs, arguments, expected):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    example(name, needs).main()
    assert expected in capsys.readouterr().out


def test_ppo_soon_beats_random_play(example):
    model = example("sb3_ppo", "stable_baselines3").train(80_000)
    trained, random = (evoarena.evaluate(policy, "TargetGame-v0", 200) for policy in (model, "random"))
    assert trained.low > random.high + 10


def test_the_cleanrl_style_script_learns(example, capsys):
    example("cleanrl_style_ppo", "torch").train("Robby-v0", 102_400)
    assert float(capsys.readouterr().out.split()[-1]) > 100  # random play ends below zero


@pytest.mark.parametrize("env_id", TASK_IDS)
@pytest.mark.filterwarnings("ignore:We recommend you to use a symmetric")
def test_sb3s_checker_accepts_each_task(sb3, env_id):
    from stable_baselines3.common.env_checker import check_env

    env = gym.make(env_id)
    check_env(env)
    assert sb3.PPO("MlpPolicy", env, device="cpu").predict(env.reset(seed=0)[0])[0] in env.action_space


@pytest.mark.parametrize(
    ("env_id", "arguments"), [("Dots-v0", {"turn": 120, "acceleration": 10}), ("Robby-v0", {})]
)
def test_the_adapter_gives_what_sb3s_own_vector_env_gives(example, env_id, arguments):
    arguments = {"max_episode_steps": 9, **arguments}
    ours = example("sb3_vec_env", "stable_baselines3").TaskVecEnv(env_id, 5, **arguments)
    from stable_baselines3.common.vec_env import DummyVecEnv

    theirs = DummyVecEnv([lambda: gym.make(env_id, **arguments)] * 5)
    for envs in ours, theirs, ours.envs.action_space:
        envs.seed(3)
    np.testing.assert_array_equal(ours.reset(), theirs.reset(), strict=True)
    for _ in range(40):
        actions = ours.envs.action_space.sample()
        (*arrays, infos), (*expected, expected_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(arrays, expected)
        for index in np.flatnonzero(arrays[2]):
            np.testing.assert_equal(infos[index], expected_infos[index])


@pytest.mark.parametrize(
    ("env_id", "limit"), [("CatMouse-v0", 25), ("CartPole-v1", 500), ("CliffWalking-v1", 9)]
)
def test_evaluate_scores_a_recurrent_model_as_a_plain_loop_does(env_id, limit):
    contrib = pytest.importorskip("sb3_contrib")
    env = gym.make(env_id, max_episode_steps=limit)
    model = contrib.RecurrentPPO(
        "MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 8}, seed=0, device="cpu"
    )
    score = evoarena.evaluate(model, env_id, 20, env_args={"max_episode_steps": limit})
    assert score.returns == pytest.approx(plain_loop(OneAtATime(model), env, seeds.for_testing(20)), abs=1e-4)


def test_evaluate_takes_a_model_of_dict_observations_and_names_a_misfit(sb3):
    def make():
        return gym.wrappers.TimeAwareObservation(gym.make("CartPole-v1"), flatten=False)

    model = sb3.PPO("MultiInputPolicy", make(), seed=0, device="cpu")
    expected = plain_loop(OneAtATime(model), make(), seeds.for_testing(3))
    assert evoarena.evaluate(model, make, 3).returns.tolist() == expected
    with pytest.raises(UserError, match="PPO model cannot play"):
        evoarena.evaluate(sb3.PPO("MlpPolicy", "CartPole-v1", device="cpu"), "Dots-v0", 3)


@pytest.mark.parametrize(
    ("env_id", "agent"),
    [("CatMouse-v0", "rnn"), ("Dots-v0", "rnn"), ("Dots-v0", "neat"), ("Robby-v0", "table")],
)
def test_our_policies_work_in_sb3s_evaluate_policy(sb3, env_id, agent):
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import DummyVecEnv

    policy = quick_run(env_id, agent=agent).policy
    envs = DummyVecEnv([lambda: gym.make(env_id)] * 2)
    envs.seed(10)
    returns, _ = evaluate_policy(policy, envs, 6, return_episode_rewards=True, warn=False)

    # Each env plays three episodes, so a memory that outlived one, or leaked to the other env, would show.
    def three_returns(seed):
        env = gym.make(env_id)
        for episode_seed in seed, None, None:
            (observation, _), total, over = env.reset(seed=episode_seed), 0, False
            policy.reset()
            while not over:
                observation, reward, terminated, truncated, _ = env.step(policy.act(observation))
                total, over = total + reward, terminated or truncated
            yield total

    assert sorted(returns) == pytest.approx(sorted([*three_returns(10), *three_returns(11)]), abs=1e-4)
