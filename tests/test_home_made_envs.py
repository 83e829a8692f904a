"""Envs as people really write them."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from helpers import Toy, quick_run

import evoarena
from evoarena.errors import EnvError


class DrawsItsWorld(Toy):
    def __init__(self):
        super().__init__(trouble=lambda env: env.world)
        self.world = np.random.rand()


class IgnoresTheSeed(Toy):
    def __init__(self):
        super().__init__(trouble=lambda env: env.np_random.random() + np.random.rand())

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        self.observation_space.seed(0)
        return self.observation_space.sample(), {}


def normalised():
    return wrappers.NormalizeObservation(gym.make("CartPole-v1"))


@pytest.mark.parametrize("make", [DrawsItsWorld, IgnoresTheSeed, normalised])
def test_a_run_repeats_on_other_workers_and_on_two_threads(make):
    alone = quick_run(make, workers=2).history
    with ThreadPoolExecutor(2) as threads:
        for run in threads.map(quick_run, [make, make]):
            np.testing.assert_equal(run.history, alone)


def test_workers_know_an_id_that_a_function_uses(monkeypatch):
    monkeypatch.setitem(gym.registry, "Mine-v0", gym.envs.registration.EnvSpec("Mine-v0", Toy))
    assert quick_run(lambda: wrappers.TimeLimit(gym.make("Mine-v0"), 3), workers=2).test.steps == 3


def test_arguments_come_back_with_their_types_or_are_asked_for(tmp_path):
    arguments = {"goal": (1, [2, (3,)]), "pay": {1: 0.5}, "map": np.eye(2, dtype="i1"), "file": Path("a")}
    seen = []

    def make(thing=None, **given):
        seen.append(given)
        return Toy()

    quick_run(make, env_args=arguments | {"thing": object()}, out=tmp_path)
    with pytest.raises(evoarena.UserError, match="'thing' could not be stored"):
        evoarena.evaluate(tmp_path, make)
    evoarena.train(
        make, env_args={"thing": object()}, resume=tmp_path, generations=4, workers=1, report=False
    )
    evoarena.evaluate(tmp_path, make, 2, env_args={"thing": None})
    assert {repr(given) for given in seen} == {repr(arguments)}


def test_an_id_without_its_version_is_the_same_env(tmp_path):
    run = quick_run("Dots", env_args={"level": "empty"}, out=tmp_path)
    assert evoarena.evaluate(run, "Dots-v0", 8) == evoarena.evaluate(run, "Dots", 8) == run.test
    assert evoarena.train(resume=tmp_path, generations=4, report=False).summary["generations"] == 4


def test_a_function_that_makes_one_of_our_tasks_can_be_given_again(tmp_path):
    quick_run(lambda: gym.make("Dots-v0", level="wall"), out=tmp_path)
    with pytest.raises(evoarena.UserError, match="cannot change level"):
        evoarena.train(lambda: gym.make("Dots-v0", level="empty"), resume=tmp_path)
    run = evoarena.train(
        lambda: gym.make("Dots-v0", level="wall"), resume=tmp_path, generations=4, report=False
    )
    assert run.summary["generations"] == 4


def test_changed_rewards_are_not_judged_by_the_inner_envs_threshold():
    shaped = quick_run(lambda: wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: 100 * reward))
    assert shaped.summary["threshold"] is None and not shaped.summary["solved"]
    assert quick_run(lambda: wrappers.FlattenObservation(gym.make("CartPole-v1"))).summary["threshold"] == 475


def changed(**methods):
    return type("Mine", (Toy,), methods)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            changed(step=lambda env, action: Toy.step(env, action)[:4]),
            "Mine's step must return .* not 4 values",
        ),
        (changed(reset=lambda env, seed, options=None: np.zeros(2)), r"must return \(observation, info\)"),
        (
            changed(reset=lambda env, seed, options=None: (np.full(3, np.nan), {})),
            "Mine: An observation holds NaN",
        ),
        (changed(step=lambda env, action: sys.exit()), "Mine raised SystemExit in step 1 "),
    ],
)
def test_a_mistake_is_named_and_leaves_no_run_in_the_way(make, message, tmp_path):
    with pytest.raises(EnvError, match=message):
        quick_run(make, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_a_reward_in_an_array_and_a_failing_close_do_no_harm():
    def step(env, action):
        observation, reward, *rest = Toy.step(env, action)
        return observation, np.array([reward]), *rest

    assert quick_run(changed(step=step, close=lambda env: env.window.close())).test == quick_run(Toy).test
