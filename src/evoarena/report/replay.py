"""An episode as a GIF, with its score and what the hidden units do."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evoarena.drawing import Canvas
from evoarena.drawing.canvas import Rect
from evoarena.drawing.colours import INK, MUTED, PAPER, channels, signed
from evoarena.drawing.raster import picture
from evoarena.drawing.words import score
from evoarena.report.episodes import Cast, Stage, TaskStage
from evoarena.report.gif import Film, Gif
from evoarena.report.networks import network_of

_CAPTION = 26
_LAST_FRAME_MILLISECONDS = 1500
_LEAST_FRAME_MILLISECONDS = 40
_SHADES = np.array([list(channels(signed(level / 10))) for level in range(-10, 11)], np.uint8)


class Take(NamedTuple):
    """What a first, undrawn pass through an episode found."""

    cast: Cast
    seed: int
    steps: int
    activity: np.ndarray | None  # pixels, with a row per hidden unit and a column per step


class Pace(NamedTuple):
    """Replays with one pace run in step, and loop together."""

    stride: int
    milliseconds: int
    frames: int


def rehearse(stage: Stage, cast: Cast, seed: int, with_activity: bool = False) -> Take:
    stage.require_drawing()
    network = network_of(cast.agent, cast.genomes, None) if with_activity else None
    hidden, seen = network.hidden if network else [], []
    stage.begin(cast, seed)
    while not stage.over:
        stage.step()
        if hidden and (activity := stage.activity()) is not None:
            seen.append(activity[hidden])
    if len(seen) < 2:
        return Take(cast, seed, stage.steps, None)
    values = np.nan_to_num(np.array(seen).T, posinf=1, neginf=-1)
    values /= np.maximum(1, abs(values).max(axis=1, keepdims=True))
    return Take(cast, seed, stage.steps, _SHADES[np.rint(10 + 10 * values).astype(int)])


def pace(stage: Stage, steps: int, most_frames: int, most_seconds: float) -> Pace:
    seconds = min(most_seconds, steps / stage.steps_per_second)
    stride = math.ceil(steps / max(1, min(most_frames, 1000 * seconds / _LEAST_FRAME_MILLISECONDS)))
    frames = math.ceil(steps / stride)
    return Pace(stride, max(_LEAST_FRAME_MILLISECONDS, round(round(1000 * seconds / frames), -1)), frames + 1)


def frames(stage: Stage, take: Take, stride: int) -> Iterator[Canvas]:
    stage.begin(take.cast, take.seed)
    yield stage.draw()
    while not stage.over:
        stage.step()
        if stage.over or stage.steps % stride == 0:
            yield stage.draw()


def record(stage: Stage, take: Take, timing: Pace, width: int) -> Gif:
    film = Film()
    # Someone else's frames are pixels already, and gain nothing from being painted too large.
    oversampling = 2 if isinstance(stage, TaskStage) else 1
    for scene in frames(stage, take, timing.stride):
        film.add(picture(_with_caption(scene, stage, take, width), oversampling=oversampling))
    return finished(film, timing)


def finished(film: Film, timing: Pace) -> Gif:
    waiting = max(0, timing.frames - len(film)) * timing.milliseconds + _LAST_FRAME_MILLISECONDS
    return film.gif([timing.milliseconds] * (len(film) - 1) + [waiting])


def _with_caption(scene: Canvas, stage: Stage, take: Take, width: int) -> Canvas:
    across, down = scene.extent
    height = 2 * round(width * min(1.2, down / across) / 2)
    strip = 0 if take.activity is None else 2 * min(44, max(8, 3 * len(take.activity)))
    page = Canvas.page(width, height + _CAPTION + (strip and strip + 28))
    page.inset(scene, Rect(0, 0, width, height))
    left, right, y = 0.03 * width, 0.97 * width, height + _CAPTION / 2 - 1
    page.text(left, y, f"step {stage.steps:,}" + ", and on" * stage.cut_short, MUTED, align="left")
    page.text(right, y, f"score {score(stage.score)}", INK, align="right", bold=True)
    if take.activity is not None:
        top, units = height + _CAPTION + 2, len(take.activity)
        page.image(left, top, right - left, strip, take.activity, smooth=False)
        now = left + (right - left) * min(1, stage.steps / take.steps)
        page.box(now, top, right - now, strip, PAPER)
        page.box(now - 1, top - 2, 2, strip + 4, INK)
        label = f"{units} hidden unit{'s' * (units > 1)} over time: blue is positive, orange negative"
        page.text(left, top + strip + 14, label, MUTED, 12, "left")
    return page


def replay(
    stage: Stage, cast: Cast, seed: int, *, width: int = 480, most_frames: int = 80, most_seconds: float = 9,
    with_activity: bool = True,
) -> Gif:  # fmt: skip
    take = rehearse(stage, cast, seed, with_activity)
    return record(stage, take, pace(stage, take.steps, most_frames, most_seconds), width)
