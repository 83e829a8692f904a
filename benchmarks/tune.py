"""Compares settings over several seeds, on validation episodes alone.

    python benchmarks/tune.py TargetGame-v0 mlp --seeds 3 "sigma=0.1" "sigma=0.2 learning_rate=0.02"

A champion is scored on validation episodes that did not pick it. Test episodes play no part.
"""

import argparse
import shlex
import time

import numpy as np

from evoarena.cli.parsing import pairs
from evoarena.evaluation import Score
from evoarena.harness import seeds
from evoarena.harness.arena import Match, open_arena
from evoarena.training.planning import new_plan
from evoarena.training.request import Request
from evoarena.training.trainer import Trainer


def trial(request: Request, episodes: int) -> tuple[Score, int, bool]:
    """The champion's score, the evaluations that it took, and whether it solved the task."""
    plan, source = new_plan(request, say=lambda _: None)
    trainer = Trainer(plan, source, lambda source: open_arena(source, request.workers))
    generation = evaluations = 0
    while generation < (plan.schedule.generations or 0) and not trainer.finished_because():
        played = trainer.play(generation := generation + 1)
        trainer.learn(played)
        evaluations += played.evaluations
    trainer.conclude(generation)
    assert trainer.champion is not None
    fresh = seeds.for_validation(plan.schedule.seed, episodes, second_look=2**31)
    score = Score.of(trainer.arena.play(Match(trainer.agent, trainer.champion.genomes, fresh, "validation")))
    trainer.close()
    return score, evaluations, trainer.champion.solved


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("env")
    parser.add_argument("agent")
    parser.add_argument("variants", nargs="+", help="KEY=VALUE pairs; optimizer= and preset= work too")
    parser.add_argument("--common", default="", help="KEY=VALUE pairs for all variants")
    parser.add_argument("--env-arg", action="append")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--episodes", type=int, default=2000)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_intermixed_args()
    for variant in options.variants:
        settings = {"stop_when_solved": True} | pairs(shlex.split(f"{options.common} {variant}"), "A variant")
        chosen = {name: settings.pop(name, None) for name in ("optimizer", "preset", "neat_config")}
        request = Request(
            env=options.env, env_args=pairs(options.env_arg, "--env-arg"), agent=options.agent,
            settings=settings, workers=options.workers, **chosen,
        )  # fmt: skip
        started = time.perf_counter()
        run_seeds = range(options.first_seed, options.first_seed + options.seeds)
        trials = [trial(request.model_copy(update={"seed": seed}), options.episodes) for seed in run_seeds]
        scores, evaluations, solved = zip(*trials, strict=True)
        line = f"{variant or 'defaults'}: {np.mean([score.mean for score in scores]):.4g}"
        if any(solved):
            line += f", {sum(solved)}/{len(solved)} solved"
            line += f", {np.mean(evaluations):.0f} evaluations (most {max(evaluations)})"
        else:
            line += f" {[round(score.mean, 2) for score in scores]}"
            line += "".join(
                f" {name} {[round(score.measures[name], 3) for score in scores]}"
                for name in scores[0].measures
            )
        print(f"{line}, {(time.perf_counter() - started) / len(trials):.1f} s each", flush=True)


if __name__ == "__main__":
    main()
