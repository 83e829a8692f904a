"""Writes docs/pictures/: an animation for each env's page, and the README's.

    python docs/make_pictures.py [--out FOLDER]

Each shows the zoo's best champion for its env, or the scripted policy where the zoo has none.
"""

import argparse
from pathlib import Path

from evoarena.drawing import Canvas
from evoarena.drawing.canvas import Rect
from evoarena.drawing.colours import MUTED
from evoarena.drawing.raster import picture
from evoarena.envs import TASK_IDS
from evoarena.harness import seeds
from evoarena.harness.source import EnvSource
from evoarena.report import replay
from evoarena.report.episodes import Cast, Stage, open_stage
from evoarena.report.gif import Film, Gif
from evoarena.window.champion import find_champion

SEED = int(seeds.for_testing(1)[0])
README_ENVS = ("TargetGame-v0", "Dots-v0", "Forager-v0")
README_FRAMES, README_MILLISECONDS, README_HEIGHT = 56, 100, 232


def champion_on_stage(env_id: str) -> tuple[str, Stage, Cast]:
    source = EnvSource(env_id)
    name, cast = find_champion(source, None)
    return name, open_stage(source), cast


def readme_animation() -> Gif:
    """Three tasks side by side, each paced to end with the last frame."""
    reels = []
    for env_id in README_ENVS:
        _, stage, cast = champion_on_stage(env_id)
        scenes = list(replay.frames(stage, replay.rehearse(stage, cast, SEED), stride=1))
        reels.append(
            [scenes[frame * (len(scenes) - 1) // (README_FRAMES - 1)] for frame in range(README_FRAMES)]
        )
    widths = [round(README_HEIGHT * across / down) + 8 for across, down in (reel[0].extent for reel in reels)]
    film = Film()
    for scenes in zip(*reels, strict=True):
        page, left = Canvas.page(sum(widths), README_HEIGHT + 22), 0
        for env_id, scene, width in zip(README_ENVS, scenes, widths, strict=True):
            page.inset(scene, Rect(left, 0, width, README_HEIGHT))
            page.text(left + width / 2, README_HEIGHT + 10, env_id, MUTED)
            left += width
        film.add(picture(page, oversampling=3))
    return replay.finished(film, replay.Pace(1, README_MILLISECONDS, README_FRAMES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "pictures")
    folder = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)

    def save(stem: str, gif: Gif, player: str) -> None:
        gif.save(folder / f"{stem}.gif")
        print(f"{stem + '.gif':<20}{len(gif.content) / 1000:5.0f} kB  {player}")

    for env_id in TASK_IDS:
        name, stage, cast = champion_on_stage(env_id)
        save(env_id, replay.replay(stage, cast, SEED, width=380, with_activity=False), name)
    save("readme", readme_animation(), "")


if __name__ == "__main__":
    main()
