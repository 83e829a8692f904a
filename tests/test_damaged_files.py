"""A damaged level, champion or run gives a clear error or a valid result. Configs and tables have their own tests.

`.ci/run` repeats this file with Numba's bounds checks on. DAMAGE_TRIALS sets the number of damages per case.
"""

import copy
import json
import os
import random
import shutil
from contextlib import suppress

import gymnasium as gym
import numpy as np
import pytest
from helpers import plain_loop, quick_run

import evoarena
from evoarena.envs.dots_levels import write_level
from evoarena.runs.checkpoints import read_checkpoint, write_checkpoint

TRIALS = int(os.environ.get("DAMAGE_TRIALS", 40))
ODD_NUMBERS = [-1, 0, 1, 2, 7, -(2**31), 2**31 - 1, 0.5, 1e30, -1e300, 10**30, float("nan"), float("inf")]
ODD_VALUES = [*ODD_NUMBERS, None, True, "", "x", "9" * 50, [], {}, [[]], [None], [1, 2], {"a": 1}]
RUNS = {
    "table": {"env": "Robby-v0", "agent": "table"},
    "mlp": {"env": "TargetGame-v0", "hidden": 3},
    "rnn-cma": {"env": "CatMouse-v0", "agent": "rnn", "hidden": 2, "optimizer": "cma"},
    "vector": {"env": "OneMax-v0"},
    "neat": {"env": "Dots-v0", "settings": {"novelty": True, "node_add_prob": 0.9}},
    "recurrent-neat": {"env": "Robby-v0", "agent": "neat"},
    "dataset": {"env": "Dataset-v0", "hidden": 2, "optimizer": "backprop", "population": 1, "episodes": 1},
    "coevolved": {"env": "CatMouse-v0", "coevolve": True, "hidden": 2},
}


def damaged_array(array, draw):
    array = array.copy()
    if array.size and draw.random() < 0.6:
        with np.errstate(all="ignore"):
            array.flat[draw.randrange(array.size)] = np.float64(draw.choice(ODD_NUMBERS)).astype(array.dtype)
        return array
    return draw.choice([array.ravel()[1:], array[None], array.astype(np.int8, casting="unsafe"), 0 * array])


def damaged_tree(node, draw):
    """A copy in which one value, at any depth, is replaced, dropped or doubled."""
    if isinstance(node, np.ndarray) and draw.random() < 0.9:
        with np.errstate(all="ignore"):
            return damaged_array(node, draw)
    if isinstance(node, str) and node and draw.random() < 0.5:
        return damaged_bytes(node.encode(), draw).decode("latin-1")
    if not (isinstance(node, dict | list) and node) or draw.random() < 0.03:
        return copy.deepcopy(draw.choice(ODD_VALUES))
    node = copy.copy(node)
    keys = list(node) if isinstance(node, dict) else range(len(node))
    (key,) = draw.choices(keys, [4 if isinstance(node[key], dict | list) else 1 for key in keys])
    if (chance := draw.random()) < 0.06:
        del node[key]
    elif chance < 0.12 and isinstance(node, list):
        node.append(node[key])
    else:
        node[key] = damaged_tree(node[key], draw)
    return node


def damaged_bytes(content, draw):
    at = draw.randrange(len(content))
    return draw.choice([
        content[:at],
        content[:at] + content[at + draw.randint(1, 9) :],
        content[:at] + bytes([content[at] ^ 1 << draw.randrange(8)]) + content[at + 1 :],
    ])  # fmt: skip


def damages(path):
    """Damages the file in a new way for each turn of the loop."""
    content = path.read_bytes()
    tree = read_checkpoint(path) if path.suffix == ".npz" else json.loads(content)
    for trial in range(TRIALS):
        draw = random.Random(trial)
        if trial % 5 == 0:
            path.write_bytes(damaged_bytes(content, draw))
        elif path.suffix == ".npz":
            damaged = damaged_tree(tree, draw)
            write_checkpoint(path, damaged if isinstance(damaged, dict) else {})
        else:
            path.write_text(json.dumps(damaged_tree(tree, draw)))
        print("damage", trial)
        yield


@pytest.fixture(scope="module", params=RUNS)
def folder(request, tmp_path_factory):
    return quick_run(**RUNS[request.param], out=tmp_path_factory.mktemp("run")).folder


def test_a_damaged_level(tmp_path):
    write_level(path := tmp_path / "level.json", [[650, 800, 650, 250], [350, 0, 350, 550]])
    for _ in damages(path):
        with suppress(evoarena.UserError):
            env = gym.make("Dots-v0", level=path)
            assert env.observation_space.contains(env.reset(seed=0)[0])
            assert 0 <= evoarena.evaluate("scripted", "Dots-v0", 2, env_args={"level": path}).mean <= 4


def test_a_damaged_champion(folder, tmp_path):
    original = next(folder.rglob("champion.json"))
    env = gym.make(evoarena.load(original).about["env"])
    for _ in damages(path := shutil.copy(original, tmp_path / "champion.json")):
        with suppress(evoarena.UserError):
            assert np.isfinite(evoarena.evaluate(path, episodes=2, workers=1).mean)
            assert np.isfinite(plain_loop(evoarena.load(path, env.spec.id), env, [0])).all()


@pytest.mark.parametrize("name", ["checkpoint.npz", "settings.json"])
def test_a_damaged_run_resumes_or_is_refused(folder, tmp_path, name):
    run = tmp_path / "run"
    for _ in damages(path := shutil.copy(folder / name, tmp_path / name)):
        shutil.copytree(folder, run, dirs_exist_ok=True)
        shutil.copy(path, run / name)
        with suppress(evoarena.UserError):
            resumed = evoarena.train(resume=run, generations=5, workers=1, report=False, quiet=True)
            assert np.isfinite(resumed.test.mean) and resumed.summary["generations"] == 5
