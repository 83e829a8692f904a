"""Windows: live training, watching a champion, and playing. They need the extra `window`."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from evoarena import references
from evoarena.harness import seeds
from evoarena.harness.source import EnvLike, EnvSource
from evoarena.policy import Policy
from evoarena.report.episodes import Cast, open_stage
from evoarena.runs.champions import load, load_sides, source_of
from evoarena.window.champion import find_champion

__all__ = ["play", "watch"]


def watch(
    run: Any,
    env: EnvLike | None = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    seed: int = 0,
    gif: str | Path | None = None,
) -> None:
    """Show a policy, or anything that `load` takes, on test episodes. With `gif`, write the first to a file."""
    if isinstance(run, Policy):
        policies = [run]
    elif run in references.NAMES:
        policies = [load(run, env, env_args=env_args)]
    else:
        policies = list(load_sides(str(run), env, env_args or {}).values())
    source = source_of(policies[0], env, env_args)
    if isinstance(policies[0], Policy):
        policies[0].check_fits(source.interface.observation_space, source.interface.action_space)
    cast = Cast.of(*policies[: 1 if "opponent" in (env_args or {}) else 2])
    with closing(open_stage(source)) as stage:
        stage.require_drawing()
        if gif is not None:
            from evoarena.report.replay import replay

            replay(stage, cast, int(seeds.for_testing(1, seed)[0]), most_frames=400, most_seconds=30).save(
                gif
            )
            return
        from evoarena.window.watching import WatchWindow

        WatchWindow(stage, cast, seed).run()


def play(
    env: EnvLike,
    *,
    env_args: Mapping[str, Any] | None = None,
    champion: str | Path | None = None,
    seed: int = 0,
) -> None:
    """Play by keyboard or mouse, then see a champion play the same level."""
    from evoarena.window.playing import PlayWindow

    source = EnvSource(env, env_args)
    with closing(open_stage(source)) as stage:
        stage.require_drawing()
        PlayWindow(stage, *find_champion(source, champion), seed).run()
