import copy
import io
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageSequence

import evoarena
from evoarena.drawing import Canvas, colours
from evoarena.drawing.canvas import Rect
from evoarena.drawing.painter import Fit
from evoarena.drawing.raster import picture
from evoarena.envs import TASK_IDS, cat_mouse
from evoarena.envs.task import Task
from evoarena.report.gif import Film


def colour_at(image, x, y):
    return "#" + bytes(np.asarray(image)[round(y), round(x)]).hex()


def colour_in_world(env, x, y):
    canvas, frame = env.unwrapped._renderer.draw(), env.render()
    return colour_at(frame, *Fit(canvas, Rect(0, 0, *frame.shape[1::-1])).outwards([x], [y])[0])


def holds(frame, colour):
    return (frame == list(colours.channels(colour))).all(axis=2).any()


@pytest.mark.parametrize(("bottom", "top", "row"), [(0, 10, 80), (10, 0, 20)])
def test_shapes_land_where_the_span_says(bottom, top, row):
    canvas = Canvas()
    canvas.span(0, 20, bottom, top)
    canvas.circle(5, 2, 1, colours.BLUE)
    image = picture(canvas, 200)
    assert image.size == (200, 100)
    assert (colour_at(image, 50, row), colour_at(image, 50, 100 - row)) == (colours.BLUE, colours.WHITE)
    assert len(image.getcolors()) > 2  # the edge is smoothed


def test_shapes_that_are_nowhere_are_left_out():
    canvas = Canvas()
    canvas.circle([np.nan, 1e30], [0.5, 0.5], 0.1, colours.RED)
    canvas.line([0, np.inf], [0, 1])
    canvas.polygon([], [], colours.RED)
    assert len(picture(canvas).getcolors()) == 1


def test_a_gif_gives_back_its_frames():
    film, frames = Film(), []
    for x in 0.2, 0.5, 0.2:
        canvas = Canvas()
        canvas.circle(x, 0.5, 0.1, colours.GREEN)
        frames.append(picture(canvas, 64))
        film.add(frames[-1])
    decoded = ImageSequence.Iterator(Image.open(io.BytesIO(film.gif([50, 50, 900]).content)))
    assert [(each.convert("RGB").tobytes(), each.info["duration"]) for each in decoded] == [
        (frame.tobytes(), duration) for frame, duration in zip(frames, [50, 50, 900], strict=True)
    ]


@pytest.mark.parametrize("env_id", TASK_IDS)
def test_frames_follow_the_episode_and_leave_it_alone(env_id):
    shown, plain = gym.make(env_id, render_mode="rgb_array"), gym.make(env_id)
    shown.reset(seed=1), plain.reset(seed=1), shown.action_space.seed(0)
    first = shown.render()
    for _ in range(8):
        action = shown.action_space.sample()
        outcome, frame = shown.step(action), shown.render()
        np.testing.assert_equal(outcome, plain.step(action))
        if outcome[2]:
            break
    assert (frame.dtype, frame.shape) == (np.uint8, first.shape)
    assert frame.shape[0] % 2 == frame.shape[1] % 2 == 0  # or RecordVideo's encoder refuses
    assert (frame != first).any()
    shown.reset(seed=1)
    np.testing.assert_array_equal(shown.render(), first)  # no trail is left over


def test_a_target_that_is_used_up_turns_hollow():
    env = gym.make("TargetGame-v0", render_mode="rgb_array")
    env.reset(options={"good": [[0.6, 0.52], [0.1, 0.1]], "bad": [[0.2, 0.8]]})
    assert (colour_in_world(env, 0.6, 0.52), colour_in_world(env, 0.2, 0.8)) == (colours.GREEN, colours.RED)
    for _ in range(5):
        env.step([1, 0])
    assert colour_in_world(env, 0.6, 0.52) == colours.WHITE


def test_dots_shows_line_of_sight_a_crash_and_a_wall_that_leaves_the_world():
    env = gym.make("Dots-v0", render_mode="rgb_array", level=[[-1e6, 400, 1e6, 400]])
    env.reset(options={"heading": 270})
    assert colour_in_world(env, 500, 400) == colours.INK
    assert not holds(env.render(), colours.AMBER)
    while not env.step([1, 0])[2]:
        assert env.unwrapped.world.y > 400
    assert holds(env.render(), colours.RED)
    env = gym.make("Dots-v0", render_mode="rgb_array", level="empty")
    env.reset()
    assert holds(env.render(), colours.AMBER)


def test_a_vector_env_draws_what_single_envs_do_across_an_autoreset():
    options = {"num_envs": 2, "render_mode": "rgb_array", "max_episode_steps": 3}
    both = [gym.make_vec("TargetGame-v0", vectorization_mode=mode, **options) for mode in (None, "sync")]
    for envs in both:
        envs.reset(seed=4)
    for _ in range(6):
        for envs in both:
            envs.step(np.array([[1, 0], [0, -1]], np.float32))
        np.testing.assert_array_equal(*(envs.render() for envs in both))


def test_pettingzoo_draws_both_animals():
    pytest.importorskip("pettingzoo")
    env = cat_mouse.parallel_env(render_mode="rgb_array")
    env.reset(options={"cat": [0.5, 0.5], "mouse": [1.5, 1.5]})
    env.step({"cat": [0.1, 0], "mouse": [0, 0.1]})
    assert holds(env.render(), colours.AMBER) and holds(env.render(), colours.BLUE)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_with_its_own_trail(clone):
    env = gym.make("TargetGame-v0", render_mode="rgb_array").unwrapped
    env.reset(seed=0), env.step([1, 0])
    twin = clone(env)
    twin.step([0, 1]), env.step([0, 1])
    np.testing.assert_array_equal(twin.render(), env.render())


def test_a_task_without_a_drawing_has_no_render_modes():
    class Unseen(Task):
        pass

    with pytest.raises(evoarena.UserError, match="render mode"):
        Unseen(render_mode="rgb_array")


def test_nothing_that_paints_is_imported_until_a_frame_is_wanted():
    script = """
import sys, gymnasium, evoarena.cli
env = gymnasium.make("Dots-v0", render_mode="rgb_array")
env.reset(), env.step([0, 0])
print({"PIL", "matplotlib", "pygame"} & sys.modules.keys())
env.render()
print({"PIL", "matplotlib", "pygame"} & sys.modules.keys())
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.split() == ["set()", "{'PIL'}"]
