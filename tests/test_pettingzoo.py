"""The PettingZoo faces of CatMouse-v0."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

from evoarena import UserError
from evoarena.envs import cat_mouse

checks = pytest.importorskip("pettingzoo.test")

STILL = np.zeros(2, np.float32)
PUSHES = np.random.default_rng(0).uniform(-1.2, 1.2, (25, 2, 2)).astype(np.float32)


def play(env, pushes):
    return [env.step({"cat": cat, "mouse": mouse}) for cat, mouse in pushes]


@pytest.mark.parametrize("arguments", [{}, {"see_velocity": False}])
# PettingZoo would rather have names like "cat_0".
@pytest.mark.filterwarnings("error::UserWarning", "ignore:We recommend agents to be named")
def test_pettingzoos_own_checks_pass(arguments, capsys):
    checks.parallel_api_test(cat_mouse.parallel_env(**arguments), num_cycles=60)
    checks.api_test(cat_mouse.env(**arguments), num_cycles=60)
    checks.parallel_seed_test(lambda: cat_mouse.parallel_env(**arguments), num_cycles=60)
    checks.seed_test(lambda: cat_mouse.env(**arguments), num_cycles=60)
    checks.state_test(cat_mouse.env(**arguments), cat_mouse.parallel_env(**arguments))
    assert "Passed API test" in capsys.readouterr().out


@pytest.mark.parametrize(("role", "other"), [("cat", "mouse"), ("mouse", "cat")])
@pytest.mark.parametrize("opponent", ["still", "scripted"])
def test_each_side_plays_as_in_gymnasium(role, other, opponent):
    single, both = gym.make("CatMouse-v0", role=role, opponent=opponent), cat_mouse.parallel_env()
    script = gym.make("CatMouse-v0", role=other).unwrapped.scripted
    for seed in 1, None, 2:
        seen, info = single.reset(seed=seed)
        observations, infos = both.reset(seed=seed)
        np.testing.assert_array_equal(observations[role], seen)
        assert infos[role] == info
        for push in PUSHES[:, 0]:
            # Taken from the observation, the script's push is rounded otherwise, and a chase magnifies that.
            answer = script(seen[None], None)[0] if opponent == "scripted" else STILL
            seen, *figures, _ = single.step(push)
            observations, *by_role, _ = both.step({role: push, other: answer})
            tolerance = 1e-5 if opponent == "scripted" else 1e-12
            np.testing.assert_allclose(observations[role], seen, rtol=0, atol=tolerance)
            assert [each[role] for each in by_role] == pytest.approx(figures, rel=0, abs=tolerance)
        assert both.agents == []


def test_the_returns_are_the_final_distance_and_four_minus_it():
    env = cat_mouse.parallel_env()
    env.reset(seed=3)
    steps = play(env, PUSHES)
    distance = abs(env.state()[:2] - env.state()[2:4]).sum()
    returns = {role: sum(step[1][role] for step in steps) for role in env.possible_agents}
    assert returns == pytest.approx({"cat": 4 - distance, "mouse": distance}, abs=1e-6)


def test_taking_turns_equals_moving_at_once():
    parallel, turns = cat_mouse.parallel_env(), cat_mouse.env()
    parallel.reset(seed=5)
    turns.reset(seed=5)
    for (observations, rewards, *_), pushes in zip(play(parallel, PUSHES), PUSHES, strict=True):
        for push in pushes:
            turns.step(push)
        assert turns.rewards == rewards
        np.testing.assert_array_equal(turns.observe("mouse"), observations["mouse"])


def test_options_place_the_animals_and_max_cycles_ends_the_chase():
    env = cat_mouse.parallel_env(max_cycles=2)
    observations, _ = env.reset(options={"cat": [0, 0], "mouse": [2, 1], "meant for another env": 1})
    assert observations["cat"].tolist() == [-1, -1, 1, 0, 0, 0, 0, 0]
    assert not np.shares_memory(observations["cat"], observations["mouse"])
    assert [step[3]["cat"] for step in play(env, PUSHES[:2])] == [False, True]
    with pytest.raises(gym.error.ResetNeeded):
        play(env, PUSHES[:1])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_from_the_same_tick(duplicate):
    env = cat_mouse.parallel_env()
    env.reset(seed=0)
    play(env, PUSHES[:10])
    twin = duplicate(env)
    np.testing.assert_equal(play(env, PUSHES[10:]), play(twin, PUSHES[10:]))


def test_mistakes_are_named():
    for name, value in ("role", "cat"), ("opponent", "still"), ("max_cycles", 0), ("colour", "red"):
        with pytest.raises(UserError, match=name):
            cat_mouse.parallel_env(**{name: value})
    env = cat_mouse.parallel_env()
    env.reset(seed=0)
    for actions in {"cat": STILL}, {"cat": STILL, "mouse": [np.nan, 0]}, {"cat": STILL, "mouse": [0]}:
        with pytest.raises(UserError, match="mouse's action"):
            env.step(actions)
