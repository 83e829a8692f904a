"""The live window's frame rate with 500 dots, and the time and size of each task's report.

    python benchmarks/pictures.py [--generations N] [ID ...]

The window needs a display (`xvfb-run -s "-screen 0 1400x900x24"` will do). A report is timed in the process that
trained it, as in a real run, so its time includes importing matplotlib, Pillow and Jinja2.
"""

import argparse
import multiprocessing
import tempfile
import time

import numpy as np

import evoarena
from evoarena.envs import TASK_IDS

WINDOW_SECONDS = 10


def time_report(env_id: str, generations: int | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = evoarena.train(env_id, generations=generations, out=folder, report=False, quiet=True, workers=1)
        started, cpu_started = time.perf_counter(), time.process_time()
        from evoarena.report import write_report

        size = write_report(run).stat().st_size
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
        print(f"{env_id:<16}{seconds:6.2f} s {cpu_seconds:6.2f} s of CPU {size / 1e6:6.2f} MB", flush=True)


def time_window() -> None:
    """Training runs meanwhile at full speed, on one core."""
    from evoarena.window.live import LiveWindow

    frame, clocks = LiveWindow.frame, []

    def timed_frame(window: LiveWindow) -> None:
        frame(window)
        if window.showing and window.showing.generation > 1:  # by now nothing is left to compile
            clocks.append((time.perf_counter(), time.thread_time()))
            window.is_open &= clocks[-1][0] - clocks[0][0] < WINDOW_SECONDS

    LiveWindow.frame = timed_frame
    evoarena.train("Dots-v0", live=True, population=500, generations=10**6, workers=1, out=False, quiet=True)
    seconds, cpu_seconds = np.diff(clocks, axis=0).T
    print(
        f"Window, 500 dots: {1 / seconds.mean():.1f} frames per second; 95% of frames within "
        f"{1000 * np.percentile(seconds, 95):.0f} ms; {1000 * cpu_seconds.mean():.1f} ms of CPU per frame"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("envs", nargs="*", metavar="ID", default=[*TASK_IDS, "CartPole-v1"])
    parser.add_argument("--generations", type=int, help="In place of each task's default budget")
    options = parser.parse_args()
    time_window()
    for env_id in options.envs:
        process = multiprocessing.get_context("spawn").Process(
            target=time_report, args=(env_id, options.generations)
        )
        process.start()
        process.join()


if __name__ == "__main__":
    main()
