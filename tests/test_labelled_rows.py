"""The rules that And3, Xor and Dataset share, against a plain restatement, one transition at a time."""

from collections import Counter
from itertools import product

import gymnasium as gym
import numpy as np
import pytest

import evoarena  # noqa: F401 (registers the ids)

AND3 = {bits: [0, 1] if all(bits) else [1, 0] for bits in product((0, 1), repeat=3)}
XOR = {(a, b): [a ^ b] for a, b in product((0, 1), repeat=2)}


def table_env(tmp_path, rows, label, split="train", **arguments):
    """An env of rows that all differ, and each row's targets by its observation."""
    lines = [f"{row},{row * 7 % 11},{label(row)}" for row in range(rows)]
    (tmp_path / "t.csv").write_text("\n".join(["a,b,y", *lines]))
    env = gym.make("Dataset-v0", path=tmp_path / "t.csv", target="y", **arguments).unwrapped.for_split(split)
    own = getattr(env.data, split)
    return env, dict(zip(map(tuple, own.inputs.tolist()), own.targets.tolist(), strict=True))


def is_right(answers, targets):
    if len(targets) == 1:
        return answers[0] > 0.5 if targets[0] else answers[0] < 0.5
    return targets[answers.index(max(answers))] == 1


def checked_episode(env, targets_of, seed, length):
    """Plays wild actions and checks each step. Returns the rows in the order shown."""
    random, space = np.random.default_rng(seed), env.action_space
    observation, shown, right = env.reset(seed=seed)[0], [], 0
    for step in range(1, length + 1):
        assert env.observation_space.contains(observation)
        shown.append(tuple(observation.tolist()))
        targets = targets_of[shown[-1]]
        action = random.uniform(space.low - 0.5, space.high + 0.5).astype(np.float32)
        answers = action.clip(space.low, space.high).tolist()
        observation, reward, terminated, truncated, info = env.step(action)
        misses = [(answer - target) ** 2 for answer, target in zip(answers, targets, strict=True)]
        assert reward == pytest.approx(1 - sum(misses) / len(misses), abs=1e-9)
        assert (terminated, truncated) == (step == length, False)
        right += is_right(answers, targets)
        expected = {"accuracy": right / step, "all_right": right == length}
        assert info == {name: expected[name] for name in env.unwrapped.measures}
    return shown


@pytest.mark.parametrize(("env_id", "truth"), [("And3-v0", AND3), ("Xor-v0", XOR)])
def test_gates_show_each_row_once_in_a_shuffled_order(env_id, truth):
    env = gym.make(env_id)
    orders = [checked_episode(env, truth, seed, len(truth)) for seed in range(400)]
    assert all(sorted(order) == sorted(truth) for order in orders)
    for place in zip(*orders, strict=True):
        counts = Counter(place)
        assert all(0.5 < counts[row] * len(truth) / len(orders) < 1.5 for row in truth)


@pytest.mark.parametrize("split", ["train", "validation", "test"])
@pytest.mark.parametrize(
    ("rows", "label", "measures"),
    [
        (17, lambda row: row * row, []),
        (215, lambda row: row * 1.5, []),
        (80, lambda row: "yes" if row % 3 else "no", ["accuracy"]),
        (163, lambda row: "pqr"[row % 3], ["accuracy"]),
    ],
)
def test_tables_show_each_row_once(tmp_path, rows, label, measures, split):
    env, truth = table_env(tmp_path, rows, label, split)
    assert list(env.measures) == measures
    first, second = (checked_episode(env, truth, seed, len(truth)) for seed in range(2))
    assert sorted(first) == sorted(second) == sorted(truth)
    assert first != second


def test_a_minibatch_repeats_no_row_and_favours_none(tmp_path):
    env, truth = table_env(tmp_path, 100, float, rows_per_episode=15)
    batches = [checked_episode(env, truth, seed, 15) for seed in range(400)]
    assert all(len(set(batch)) == 15 for batch in batches)
    counts = Counter(row for batch in batches for row in batch)
    assert all(60 < counts[row] < 140 for row in truth)  # 100 expected, with a deviation of 9
