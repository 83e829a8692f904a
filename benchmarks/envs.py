"""Our envs beside Gymnasium's CartPole-v1, under random actions on one core, resets included.

    python benchmarks/envs.py [--seconds S] [ID ...]

The envs take turns in short rounds, and each reports its median round, so that a busy machine slows all alike.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Mapping

import gymnasium as gym
from gymnasium.spaces import Discrete

import evoarena  # noqa: F401 (registers the ids)

PEER = "CartPole-v1"
VECTOR_SIZES = (1, 16, 1_024, 65_536)
ROUNDS = 7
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


def report(title: str, plays: Mapping[str, Play], seconds: float) -> None:
    for play in plays.values():
        play()  # compiles, or loads from the cache
    rounds = [
        {env_id: nanoseconds_each(play, seconds / ROUNDS) for env_id, play in plays.items()}
        for _ in range(ROUNDS)
    ]
    times = {env_id: statistics.median(each[env_id] for each in rounds) for env_id in plays}
    cells = [f"{taken:,.1f} ({times[PEER] / taken:.1f}x)" for taken in times.values()]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ids", nargs="*", default=["TargetGame-v0", "Forager-v0", "Dots-v0"])
    parser.add_argument("--seconds", type=float, default=0.5, help="the least time for each cell")
    parser.add_argument("--sizes", type=int, nargs="*", default=VECTOR_SIZES, help="of the vector envs")
    arguments = parser.parse_args()
    ids = [PEER, *arguments.ids]
    print(f"CPU nanoseconds per env step or reset (speed against {PEER}), Gymnasium {gym.__version__}\n")
    print(f"| | {' | '.join(ids)} |\n|{'---|' * (len(ids) + 1)}")
    report("`gym.make`, step", {env_id: single_steps(env_id) for env_id in ids}, arguments.seconds)
    report("`gym.make`, reset", {env_id: single_resets(env_id) for env_id in ids}, arguments.seconds)
    for size in arguments.sizes:
        plays = {env_id: vector_steps(env_id, size) for env_id in ids}
        report(f"`gym.make_vec`, {size:,}", plays, arguments.seconds)


if __name__ == "__main__":
    main()
