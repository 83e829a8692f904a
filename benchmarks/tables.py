"""How well the defaults learn tables, and how time and memory grow with the rows. All on one core.

python benchmarks/tables.py exact DATA      # truth tables; DATA holds windsor_houses.csv and fann/
python benchmarks/tables.py accuracy DATA
python benchmarks/tables.py size
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import evoarena

METHODS: dict[str, dict[str, Any]] = {
    "mlp": {"agent": "mlp"},
    "mlp, backprop": {"agent": "mlp", "optimizer": "backprop"},
    "rnn": {"agent": "rnn"},
    "neat": {"agent": "neat"},
}
SEEDS, GATE_SEEDS = 5, 20
ROWS, COLUMNS = (50_000, 200_000), 30


def summaries(seeds: int, **options: Any) -> list[Any]:
    """Each with the processor's seconds in place of the clock's, which a busy machine would stretch."""
    found = []
    for seed in range(seeds):
        started = time.process_time()
        summary = evoarena.train(seed=seed, workers=1, out=False, quiet=True, **options).summary
        found.append({**summary, "seconds": time.process_time() - started})
    return found


def exact(data: Path, scratch: Path) -> None:
    pairs = (f"{a} {b} {c}\n{1 - a * b * c} {a * b * c}\n" for a, b, c in product((0, 1), repeat=3))
    (scratch / "and.data").write_text("8 3 2\n" + "".join(pairs))
    cases = [("And3-v0", "blog preset", GATE_SEEDS, {"env": "And3-v0", "preset": "blog"})]
    cases += [("And3-v0", name, GATE_SEEDS, {"env": "And3-v0", **how}) for name, how in METHODS.items()]
    for path in scratch / "and.data", data / "fann/xor.data":
        cases += [(path.name, name, SEEDS, {"data": path, **how}) for name, how in METHODS.items()]
    for task, method, seeds, options in cases:
        runs = summaries(seeds, **options)
        right = sum(run["test"]["measures"]["accuracy"] == 1 for run in runs)
        generations = statistics.median(run["generations"] for run in runs)
        print(
            f"{task:<10}{method:<15}all rows right on {right} of {seeds} seeds, median {generations:g} generations"
        )


def accuracy(data: Path, scratch: Path) -> None:
    windsor = {"data": data / "windsor_houses.csv", "target": "price"}
    diabetes = {"data": data / "fann/diabetes.train", "test_data": data / "fann/diabetes.test"}
    for task, files, figure in ("Windsor", windsor, "r2"), ("diabetes", diabetes, "accuracy"):
        for method, how in METHODS.items():
            runs = summaries(SEEDS, **files, **how)
            scores = [run["assessment"]["champion"][figure] for run in runs]
            print(
                f"{task:<10}{method:<15}{figure} median {statistics.median(scores):.3f}, "
                f"mean {statistics.mean(scores):.3f}, least {min(scores):.3f}; "
                f"linear {runs[0]['assessment']['linear'][figure]:.3f}; "
                f"longest run {max(run['seconds'] for run in runs):.1f} s"
            )


def size(data: Path, scratch: Path) -> None:
    for rows in ROWS:
        table = scratch / f"{rows}.csv"
        write_table(table, rows)
        for optimizer in "es", "backprop":
            run = scratch / f"{rows}-{optimizer}"
            options = "--target", "y", "--optimizer", optimizer, "--workers", 1, "--out", run
            cost, lines = measured("train", "--data", table, *options)
            scores = [" ".join(line.split()) for line in lines if "R²" in line]
            print(f"{rows:>8,} rows, train with {optimizer}: {cost}", *scores, sep="\n    ")
        print(f"{rows:>8,} rows, predict: {measured('predict', run, table)[0]}")


def write_table(path: Path, rows: int) -> None:
    """The target is part linear, part not, and part noise."""
    random = np.random.default_rng(0)
    inputs = random.standard_normal((rows, COLUMNS - 1))
    target = inputs[:, :10].sum(axis=1) + 3 * abs(inputs[:, 10]) + random.standard_normal(rows)
    header = ",".join([*(f"x{column}" for column in range(COLUMNS - 1)), "y"])
    np.savetxt(path, np.column_stack([inputs, target]), "%.4f", ",", header=header, comments="")


def measured(*arguments: object) -> tuple[str, list[str]]:
    """What a command costs in a process of its own, and its first lines."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        process = subprocess.Popen([sys.executable, "-m", "evoarena", *map(str, arguments)], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"evoarena {arguments[0]} failed.")
        output.seek(0)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return f"{usage.ru_utime + usage.ru_stime:.1f} s, {megabytes:.0f} MiB", output.readlines(100_000)


def main() -> None:
    parts = {part.__name__: part for part in (exact, accuracy, size)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path, nargs="?", default=os.environ.get("EVOARENA_REFERENCE_DATA", "."))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
