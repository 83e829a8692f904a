"""Kernels are compiled once, and an edit takes effect by itself."""

import os
import subprocess
import sys

TASK = """
import gymnasium as gym
from evoarena.envs.one_max import OneMax, nothing
from evoarena.envs.world import Rules, World
from evoarena.kernels import kernel
from evoarena.kernels.compiling import on_first_compile
import prizes

@kernel
def step(world):
    world.reward = prizes.prize()

class Lottery(OneMax):
    kernels = Rules(World, nothing, step, nothing)

with on_first_compile(lambda: print("compiled", end=" ")):
    env = Lottery()
    env.reset()
    print(env.step(env.action_space.sample())[1])
"""
PRIZES = """
from evoarena.kernels import kernel
from amounts import AMOUNT

@kernel
def prize():
    return AMOUNT {}
"""


def test_an_edit_in_any_file_takes_effect_and_nothing_else_compiles(tmp_path):
    def run(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        line = [sys.executable, "-B", "task.py"]
        return subprocess.check_output(line, cwd=tmp_path, env=environment, text=True).strip()

    assert run(task=TASK, prizes=PRIZES.format("+ 1"), amounts="AMOUNT = 2") == "compiled 3.0"
    assert run() == "3.0"
    assert run(prizes=PRIZES.format("- 1")) == "compiled 1.0"
    assert run(amounts="AMOUNT = 7") == "compiled 6.0"
    assert list((tmp_path / "cache").rglob("*.nbi")) and not list(tmp_path.glob("__pycache__/*.nbi"))


def test_a_second_training_compiles_nothing(tmp_path):
    line = [sys.executable, "-m", "evoarena", "train", "--env", "Dots-v0", "--generations", "2"]
    _, second = (subprocess.check_output(line, cwd=tmp_path, text=True) for _ in range(2))
    assert "Test score" in second and "Compiling" not in second
