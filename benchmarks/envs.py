"""Our envs beside Gymnasium's CartPole-v1, under random actions on one core, resets included.

    python benchmarks/envs.py [--seconds S] [ID ...]

The envs take turns in short rounds, and each reports its median round, so that a busy machine slows all alike.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import gymnasium as gym
from gymnasium.spaces import Discrete
from measuring import heading, row

import evoarena  # noqa: F401 (registers the ids)

PEER = "CartPole-v1"
VECTOR_SIZES = (1, 16, 1_024, 65_536)
ROUNDS = 5
ACTIONS_AHEAD = 16  # batches drawn before the clock starts
LEAST_VECTOR_STEPS = 100  # per round, so that each round of TargetGame has its share of resets

Play = Callable[[], int]  # plays a while, and returns the number of steps


def single_steps(env_id: str) -> Play:
    env = gym.make(env_id)
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(1_000)]
    if isinstance(env.action_space, Discrete):
        actions = [int(action) for action in actions]  # CartPole is quicker on these than on NumPy's

    def play() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return play


def single_resets(env_id: str) -> Play:
    env = gym.make(env_id)
    env.reset(seed=0)
    return lambda: len([env.reset() for _ in range(100)])


def vector_steps(env_id: str, size: int) -> Play:
    envs = gym.make_vec(env_id, size, vectorization_mode="vector_entry_point")
    envs.reset(seed=0)
    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(ACTIONS_AHEAD)]

    def play() -> int:
        for step in range(LEAST_VECTOR_STEPS):
            envs.step(actions[step % ACTIONS_AHEAD])
        return LEAST_VECTOR_STEPS * size

    return play


def nanoseconds_each(play: Play, seconds: float) -> float:
    count, start = 0, time.thread_time()
    while (spent := time.thread_time() - start) < seconds:
        count += play()
    return 1e9 * spent / count


def cells(plays: Mapping[str, Play], seconds: float) -> list[str]:
    for play in plays.values():
        play()  # compiles, or loads from the cache
    rounds = [
        {env_id: nanoseconds_each(play, seconds / ROUNDS) for env_id, play in plays.items()}
        for _ in range(ROUNDS)
    ]
    times = {env_id: statistics.median(each[env_id] for each in rounds) for env_id in plays}
    return [f"{taken:,.{int(taken < 100)}f} ({times[PEER] / taken:.1f}x)" for taken in times.values()]


def compare(env_ids: Sequence[str], seconds: float = 0.2) -> None:
    ids = [PEER, *env_ids]
    makers = [single_steps, single_resets, *(partial(vector_steps, size=size) for size in VECTOR_SIZES)]
    columns = [cells({env_id: make(env_id) for env_id in ids}, seconds) for make in makers]
    print(f"\nCPU nanoseconds per env step or reset (speed against {PEER}), Gymnasium {gym.__version__}")
    heading("Env", "`gym.make`, step", "reset", *(f"`make_vec`, {size:,}" for size in VECTOR_SIZES))
    for line in zip(ids, *columns, strict=True):
        row(*line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ids", nargs="*", default=["TargetGame-v0", "Forager-v0", "Dots-v0"])
    parser.add_argument("--seconds", type=float, default=0.5, help="the least time for each cell")
    arguments = parser.parse_args()
    compare(arguments.ids, arguments.seconds)


if __name__ == "__main__":
    main()
