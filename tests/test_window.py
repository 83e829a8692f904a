"""The real windows, on SDL's dummy driver. A test is a generator that runs on between frames."""

import json
import os
import signal
import subprocess
import sys
import threading

import gymnasium as gym
import numpy as np
import pytest

pygame = pytest.importorskip("pygame", reason="windows need the extra `window`")

import evoarena  # noqa: E402
from evoarena.drawing import Canvas, colours  # noqa: E402
from evoarena.drawing.painter import Fit  # noqa: E402
from evoarena.drawing.screen import Screen  # noqa: E402
from evoarena.envs import TASK_IDS  # noqa: E402
from evoarena.envs.dots_levels import read_level  # noqa: E402
from evoarena.window import live, panels, play, watch, window  # noqa: E402

SMALL = {
    "population": 20,
    "episodes": 2,
    "workers": 1,
    "report": False,
    "settings": {"validation_episodes": 4, "test_episodes": 4},
}
MOST_FRAMES = 20_000


@pytest.fixture(autouse=True)
def unseen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(window, "_CLOCK_RATE", 0)


@pytest.fixture
def user(monkeypatch):
    """Takes a script, which gets the window. The window is closed when the script ends."""
    frame, state = window.Window.frame, {}

    def scripted_frame(self):
        frame(self)
        steps = state.setdefault("steps", state["script"](self))
        try:
            next(steps)
        except StopIteration:
            state["done"] = True
            post(pygame.QUIT)
        except Exception as error:  # the live window would outlast it
            state["error"], self.is_open = error, False

    monkeypatch.setattr(window.Window, "frame", scripted_frame)
    yield lambda script: state.update(script=script)
    if "error" in state:
        raise state["error"]
    assert state.get("done"), "the window closed before the script had ended"


def post(kind, **details):
    pygame.event.post(pygame.event.Event(kind, details))


def press(name):
    post(pygame.KEYDOWN, key=pygame.key.key_code(name))
    post(pygame.KEYUP, key=pygame.key.key_code(name))


def pixel(shown, x, y):
    on_page = Fit(shown._scene, panels.SCENE).outwards([x], [y])[0]
    on_screen = Fit(Canvas.page(*panels.SIZE), shown.screen.place).outwards([on_page[0]], [on_page[1]])[0]
    return tuple(map(round, on_screen))


def drag(shown, start, end):
    post(pygame.MOUSEBUTTONDOWN, pos=pixel(shown, *start), button=1)
    post(pygame.MOUSEMOTION, pos=pixel(shown, *end))
    post(pygame.MOUSEBUTTONUP, pos=pixel(shown, *end), button=1)


def until(condition):
    for _ in range(MOST_FRAMES):
        if condition():
            return
        yield
    raise AssertionError("it never happened")


def drive_north(level):
    env = gym.make("Dots-v0", level=level)
    env.reset(options={"heading": 270})
    while not env.step([1, 0])[2]:
        continue
    return env.unwrapped.world.y


def test_a_wall_drawn_during_training_is_trained_on_saved_and_blocks_the_dot(user, tmp_path):
    def script(shown):
        yield from until(lambda: shown.showing)
        drag(shown, (200, 300), (200, 500))
        drag(shown, (700, 600), (1000, 600))
        drag(shown, (200, 400), (200, 400))  # a click removes the first
        yield from until(lambda: shown._session.plan.env_edits)
        assert shown.screen.surface.get_at(pixel(shown, 750, 600))[:3] == tuple(colours.channels(colours.INK))
        press("s")
        yield

    user(script)
    options = {"generations": 10**6, "env_args": {"level": "empty"}, "agent": "neat"}
    run = evoarena.train("Dots-v0", live=True, out=tmp_path, **options, **SMALL)
    walls = read_level(tmp_path / "level-1.json")
    np.testing.assert_allclose(walls, [[700, 600, 1000, 600]], atol=3)
    assert run.summary["stopped_because"] == "closed"
    assert run.policy.about["env_args"]["level"] == walls
    assert drive_north("empty") < 20 and drive_north(tmp_path / "level-1.json") > 590


def test_a_wall_drawn_after_the_last_generation_gets_a_budget_of_its_own(user):
    def script(shown):
        yield from until(lambda: shown.brain_title == "The champion's brain")
        drag(shown, (700, 600), (900, 600))
        yield from until(lambda: shown.heading() == "the champion after 6 generations")

    user(script)
    run = evoarena.train("Dots-v0", live=True, generations=3, out=False, **SMALL)
    assert (run.summary["generations"], run.summary["stopped_because"]) == (6, "generations")
    assert len(run.policy.about["env_args"]["level"]) == 3


@pytest.mark.parametrize(
    ("env", "options"),
    [
        ("Dots-v0", {"agent": "neat"}),
        ("TargetGame-v0", {}),
        ("CatMouse-v0", {"coevolve": True}),
        ("CartPole-v1", {}),
    ],
)
def test_watching_does_not_change_the_champion(env, options, user, tmp_path, capsys):
    def script(shown):
        yield from until(lambda: shown.showing)
        for key in "space", "c", "v", "b", "space", "c", "+", "+", "+", "+", "n", "w":
            press(key)
            yield
        yield from until(lambda: shown.brain_title == "The champion's brain")

    user(script)
    evoarena.train(env, paced=True, generations=5, out=tmp_path / "live", **options, **SMALL)
    evoarena.train(env, generations=5, out=tmp_path / "plain", **options, **SMALL)
    champions = [
        [path.read_bytes() for path in sorted(run.rglob("champion.json"))] for run in tmp_path.iterdir()
    ]
    assert champions[0] and champions[0] == champions[1]
    assert "window failed" not in capsys.readouterr().out


@pytest.mark.parametrize("env", TASK_IDS)
def test_every_task_shows_its_population_and_an_unused_window_closes_itself(env, monkeypatch, capsys):
    frames = []
    monkeypatch.setattr(live, "_SECONDS_BEFORE_CLOSING", 0.1)
    monkeypatch.setattr(live.LiveWindow, "draw_more", lambda shown, _: frames.append(shown.showing))
    run = evoarena.train(env, live=True, generations=2, out=False, **SMALL)
    assert run.summary["stopped_because"] == "generations"
    assert len(frames[-1].cast.genomes) > 10
    assert "window failed" not in capsys.readouterr().out


def test_paced_training_waits_for_the_animation(user):
    def script(shown):
        yield from until(lambda: shown.stage.steps == 3)
        assert shown._session.log.generation == 0
        press("n")
        yield from until(lambda: shown.showing.generation == 2)
        assert shown._session.log.generation == 1

    user(script)
    run = evoarena.train("TargetGame-v0", paced=True, generations=100, out=False, **SMALL)
    assert run.summary["generations"] == 2


def test_a_failed_window_does_not_lose_the_run(monkeypatch, capsys):
    monkeypatch.setattr(panels, "draw_curves", lambda *_: 1 / 0)
    run = evoarena.train("OneMax-v0", paced=True, generations=3, out=False, **SMALL)
    assert run.summary["generations"] == 3 and "window failed" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("number", "ending"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
@pytest.mark.parametrize("stuck", [False, True])
def test_a_signal_ends_with_a_checkpoint_even_in_mid_generation(
    number, ending, stuck, user, tmp_path, monkeypatch, capsys
):
    from evoarena.training.trainer import Trainer

    real_play, reached, released = Trainer.play, threading.Event(), threading.Event()

    def slow_play(trainer, generation):
        if generation == 3:
            reached.set()
            released.wait(60 * stuck)
        return real_play(trainer, generation)

    def script(shown):
        yield from until(reached.is_set)
        signal.raise_signal(number)

    monkeypatch.setattr(Trainer, "play", slow_play)
    user(script)
    with pytest.raises(ending):
        evoarena.train("OneMax-v0", live=True, generations=10**7, out=tmp_path, **SMALL)
    released.set()
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["stopped_because"] == "interrupted" and (summary["generations"] == 2) == stuck
    assert f"--resume {tmp_path}" in capsys.readouterr().out
    more = summary["generations"] + 1
    assert evoarena.train(resume=tmp_path, generations=more, report=False).summary["generations"] == more


def test_watch_pauses_by_button_and_goes_on_to_another_episode(user):
    def script(shown):
        yield from until(lambda: shown.stage.steps == 1)
        place, (scale, _) = panels.button_places(shown.buttons())[0], shown.on_page((1, 0))
        post(pygame.MOUSEBUTTONDOWN, pos=((place.left + 9) / scale, (place.top + 9) / scale), button=1)
        for _ in range(8):
            yield
        assert shown.stage.steps == 1
        press("space")
        yield from until(lambda: "episode 2" in shown.heading())

    user(script)
    watch("scripted", "TargetGame-v0", env_args={"max_episode_steps": 3})


def test_the_champion_plays_the_users_level_afterwards(user):
    def script(shown):
        yield
        start = shown.stage.task.board(shown.stage.worlds.blocks.lane(0))
        for key in "space", "right", "space", "up", "space":
            press(key)
        yield from until(lambda: shown.champion_score is not None)
        assert shown.your_score == start[-1, 0] + start[-1, 1] + start[-2, 1] > 0
        np.testing.assert_array_equal(shown.stage.task.board(shown.stage.worlds.blocks.lane(0)), start)
        yield from until(lambda: shown.stage.over)
        assert shown.stage.score == shown.champion_score

    user(script)
    play("Forager-v0", env_args={"max_episode_steps": 5}, champion="scripted")


@pytest.mark.parametrize(
    ("env", "goal", "reach"),
    [("TargetGame-v0", (0.7, 0.4), 0.01), ("Dots-v0", (800, 600), 40), ("CatMouse-v0", (1, 1), 0.02)],
)
def test_holding_the_mouse_button_steers_there(env, goal, reach, user):
    def script(shown):
        yield
        assert shown.stage.steps == 0
        world, shown.speed = shown.stage.worlds.blocks.lane(0), 4
        post(pygame.MOUSEBUTTONDOWN, pos=pixel(shown, *goal), button=1)
        place = (lambda: world.place[:2]) if env == "CatMouse-v0" else lambda: (world.x, world.y)
        yield from until(lambda: abs(complex(*place()) - complex(*goal)) < reach or shown.stage.over)
        assert not shown.stage.over

    user(script)
    play(env, champion="scripted")


def test_a_truth_table_is_no_game():
    with pytest.raises(evoarena.UserError, match="not a game"):
        play("Xor-v0")


def test_both_backends_paint_the_same_picture():
    env = gym.make("TargetGame-v0", render_mode="rgb_array")
    env.reset(seed=0), env.step([1, 1])
    with Screen("", (480, 480)) as screen:
        screen.show(env.unwrapped._renderer.draw(), 0)
        painted = pygame.surfarray.array3d(screen.surface).swapaxes(0, 1)
    assert (abs(painted.astype(int) - env.render()).max(axis=2) > 100).mean() < 0.01


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display this way")
def test_with_no_display_live_names_gif_and_makes_no_folder(tmp_path):
    bare = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith(("SDL", "DISPLAY", "WAYLAND", "XDG"))
    }
    command = [sys.executable, "-m", "evoarena", "train", "--live"]
    done = subprocess.run(command, env=bare, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (
        done.returncode == 2
        and done.stderr.startswith("Error: There is no display")
        and "--gif" in done.stderr
    )
    assert not list(tmp_path.iterdir())
