"""Kills runs at random moments, resumes them on another number of workers, and compares them with unbroken ones.

python benchmarks/kills.py [--kills 100] [--seed 0]
"""

import argparse
import math
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import EVOARENA, heading, row

CASES = (
    "--env Forager-v0 --agent table --optimizer ga",
    "--env Robby-v0 --agent table --optimizer hill",
    *(f"--env TargetGame-v0 --agent {agent} --hidden 6 --optimizer {optimizer}"
      for agent in ("mlp", "rnn") for optimizer in ("hill", "ga", "es", "cma")),
    *(f"--env OneMax-v0 --agent vector --optimizer {optimizer}" for optimizer in ("hill", "ga", "es", "cma")),
    "--env Dataset-v0 --agent mlp --optimizer backprop --population 1",
    "--env Dots-v0 --agent neat --set novelty=true",
    "--env Robby-v0 --agent neat",
    "--env Pendulum-v1 --agent neat --population 4 --episodes 1 --set validation_episodes=2",
    "--env CatMouse-v0 --coevolve --agent mlp",
    "--env CatMouse-v0 --coevolve --agent neat",
)  # fmt: skip
GENERATIONS = 150
# A checkpoint after every generation makes many kills land in the middle of a write.
COMMON = f"--population 24 --generations {GENERATIONS} --set checkpoint_seconds=0 --set test_episodes=8"


def start(*arguments: object) -> subprocess.Popen[bytes]:
    return subprocess.Popen([*EVOARENA, "train", "--quiet", "--no-report", *map(str, arguments)])


def generations_in(folder: Path) -> int:
    history = folder / "history.csv"
    return history.read_text().count("\n") - 1 if history.exists() else -1


def results_in(folder: Path) -> list[bytes]:
    return [path.read_bytes() for path in [folder / "history.csv", *sorted(folder.rglob("champion.json"))]]


def survives(case: str, kills: int, draw: random.Random, scratch: Path) -> tuple[int, bool]:
    """The kills that hit an unfinished run, and whether it ended as the unbroken one did."""
    options, whole, broken = f"{COMMON} {case}".split(), scratch / "whole", scratch / "broken"
    assert start(*options, "--out", whole, "--workers", 1).wait() == 0
    arguments, landed = [*options, "--out", broken], 0
    for turn in range(kills):
        goal = max(generations_in(broken) + 1, (turn + draw.random()) * 0.8 * GENERATIONS / kills)
        process = start(*arguments, "--workers", 2 - turn % 2)
        while process.poll() is None and generations_in(broken) < goal:
            time.sleep(0.001)
        time.sleep(draw.uniform(0, 0.004))
        process.kill()
        landed += process.wait() < 0 and not (broken / "summary.json").exists()
        arguments = ["--resume", broken]
    return landed, start(*arguments, "--workers", 2 - kills % 2).wait() == 0 and results_in(
        broken
    ) == results_in(whole)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    heading("Run", "Kills", "Same champion and history")
    draw, outcomes = random.Random(options.seed), []
    for case in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            outcomes.append(survives(case, math.ceil(options.kills / len(CASES)), draw, Path(scratch)))
        row(f"`{case}`", *outcomes[-1])
    kills, same = zip(*outcomes, strict=True)
    print(f"\n{sum(kills)} kills; {sum(same)} of {len(CASES)} runs ended as the unbroken one did")
    sys.exit(not all(same))


if __name__ == "__main__":
    main()
