"""The TargetGame post's workload beside hand-tuned JAX, odd sizes, and start-up. Needs `pip install jax`.

python benchmarks/headline.py
"""

import statistics
import tempfile

from measuring import command_cost, heading, jax_nanoseconds, on_cores, row, training_pace

from evoarena.envs import TASK_IDS

BLOG = ("train", "--env", "TargetGame-v0", "--preset", "blog")
BLOG_STEPS = 250e6
ODD_SIZES = (
    ((19, 7), 499, 3),
    ((21, 3), 333, 7),
    ((23, 1), 1013, 1),
    ((17, 11), 101, 17),
    ((37, 13), 257, 5),
)


def blog_workload() -> None:
    command_cost([*BLOG, "--generations", 2])
    heading("Cores", "JAX, ns per step", "Our rollouts", "Our whole training", "Whole process", "Peak memory")
    for cores in 1, 2:
        peer = jax_nanoseconds(cores)
        with on_cores(cores):
            pace = training_pace("TargetGame-v0", preset="blog", generations=1000)
            cost = command_cost(BLOG)
        whole, peer_seconds = 1e9 / pace.steps_per_second, peer * BLOG_STEPS / 1e9
        row(
            cores, f"{peer:.0f}",
            *(f"{ours:.1f} ns ({peer / ours:.1f}x)" for ours in (pace.rollout_nanoseconds, whole)),
            f"{cost.seconds:.1f} s against {peer_seconds:.1f} s ({peer_seconds / cost.seconds:.1f}x)",
            f"{cost.megabytes:.0f} MB",
        )  # fmt: skip
    print("\n" + next(line for line in cost.output.splitlines() if line.startswith("Test score")))


def odd_sizes() -> None:
    heading("Hidden", "Population", "Episodes", "ns per step, one core", "Per step and weight")
    usual = None
    for (first, second), population, episodes in ((20, 5), 500, 5), *ODD_SIZES:
        sizes = {"hidden": (first, second), "population": population, "episodes": episodes}
        settings = {"validate_every": 10**6, "fixed_episodes": 0}
        pace = training_pace("TargetGame-v0", preset="blog", workers=1, seconds=1, settings=settings, **sizes)
        per_weight = 1 / pace.steps_per_second / (21 * first + (first + 1) * second + (second + 1) * 2)
        usual = usual or per_weight
        row(
            f"{first},{second}",
            population,
            episodes,
            f"{1e9 / pace.steps_per_second:.1f}",
            f"{per_weight / usual:.2f}",
        )


def start_up() -> None:
    helps = [command_cost(["--help"]).seconds for _ in range(5)]
    print(f"\n`--help`: {statistics.median(helps):.2f} s")
    heading("Task, default agent", "First generation ends, warm cache", "Compiling, in the very first run")
    for env_id in TASK_IDS:
        with tempfile.TemporaryDirectory() as cache:
            short_run = ["train", "--env", env_id, "--generations", 2, "--no-report"]
            cold, warm = (command_cost(short_run, {"NUMBA_CACHE_DIR": cache}) for _ in range(2))
        row(env_id, f"{warm.first_generation:.2f} s", f"{cold.seconds - warm.seconds:.1f} s")


def main() -> None:
    blog_workload()
    odd_sizes()
    start_up()


if __name__ == "__main__":
    main()
