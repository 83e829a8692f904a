import json
import re
import shutil
import sys

import gymnasium as gym
import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image

import evoarena
from evoarena.agents import agent_class
from evoarena.cli import main
from evoarena.harness.source import EnvSource
from evoarena.report import Pictures, run_page, write_comparison_page, write_report
from evoarena.report.brains import draw_brain
from evoarena.report.episodes import Cast, open_stage
from evoarena.report.networks import network_of
from evoarena.report.plain_brains import _as_grid
from evoarena.window import watch

USUAL = {"curves.svg", "brain.png", "replay.gif", "early.gif", "middle.gif", "late.gif"}


def train(env, out, generations=4, settings=(), **options):
    few = {"validation_episodes": 4, "test_episodes": 4, **dict(settings)}
    options = {"population": 12, "episodes": 2, "workers": 1, "quiet": True, **options}
    return evoarena.train(env, out=out, generations=generations, settings=few, **options)


def page_of(folder):
    return BeautifulSoup((folder / "report.html").read_text("utf-8"), "html.parser")


def figures_of(folder):
    return {path.name for path in (folder / "figures").iterdir()}


def problems_of(folder):
    return [note.text for note in page_of(folder).select(".problem")]


@pytest.fixture(scope="module")
def dots(tmp_path_factory):
    return train("Dots-v0", tmp_path_factory.mktemp("dots"), agent="neat", env_args={"max_episode_steps": 12})


@pytest.fixture
def copied(dots, tmp_path):
    return shutil.copytree(
        dots.folder, tmp_path / "run", ignore=shutil.ignore_patterns("report.html", "figures")
    )


def test_a_run_writes_one_page_that_needs_nothing_else(dots):
    page = page_of(dots.folder)
    assert figures_of(dots.folder) == USUAL | {"species.svg", "network-size.svg"}
    assert [image["src"][:11] for image in page.select("img")] == ["data:image/"] * 8
    assert not page.select("script, link, iframe, .problem")
    assert float(page.select_one(".headline").text) == pytest.approx(dots.test.mean, abs=1e-3)
    assert "scripted play" in page.text and "random play" in page.text


def test_the_three_champions_loop_together(dots):
    def length(name):
        with Image.open(dots.folder / "figures" / name) as gif:
            return sum(gif.seek(frame) or gif.info["duration"] for frame in range(gif.n_frames))

    assert length("early.gif") == length("middle.gif") == length("late.gif")


def test_a_crowd_scores_what_the_harness_does_and_the_crashed_stay_put():
    source = EnvSource("Dots-v0")
    agent = agent_class("mlp")(source.interface)
    genomes = np.random.default_rng(0).normal(size=(70, agent.genome_space.size)).astype(np.float32)
    stage = open_stage(source)
    stage.begin(Cast(agent, genomes), seed=5)
    stage.play_out()
    for lane in 0, 33, 69:
        policy, env = evoarena.policy.Policy(agent, genomes[lane : lane + 1]), source.make()
        (observation, _), total, ended = env.reset(seed=5), 0, False
        while not ended:
            observation, reward, terminated, truncated, _ = env.step(policy.act(observation))
            total, ended = total + reward, terminated or truncated
        assert stage.returns[lane] == pytest.approx(total)
        assert stage.worlds.blocks.lane(lane).x == env.unwrapped.world.x


@pytest.mark.parametrize("name", ["mlp", "rnn"])
def test_the_drawn_links_and_activity_are_the_networks_own(name):
    source = EnvSource("Forager-v0")
    agent = agent_class(name)(source.interface, {"hidden": [3, 2], "biases": False})
    genomes = np.random.default_rng(0).normal(size=(1, agent.genome_space.size)).astype(np.float32)
    network, stage = network_of(agent, genomes, source.task), open_stage(source)
    stage.begin(Cast(agent, genomes), seed=0)
    stage.step()
    before = stage.activity()
    stage.step()
    now, first_layer = stage.activity(), network.columns[1]
    for slot in network.hidden:
        fed = [(origin, weight) for origin, target, weight in network.links if target == slot]
        past = first_layer if slot in first_layer else ()
        total = sum(weight * (before if origin in past else now)[origin] for origin, weight in fed)
        assert now[slot] == pytest.approx(np.tanh(total), abs=1e-3)
    assert [network.names[slot] for slot in network.columns[-1]] == source.task.names()[1]


def test_a_huge_net_shows_its_strongest_part_and_says_so():
    agent = agent_class("mlp")(EnvSource("CartPole-v1").interface, {"hidden": [500, 500]})
    genomes = np.random.default_rng(0).normal(size=(1, agent.genome_space.size))
    shapes = draw_brain(agent, genomes, None).shapes
    assert len(shapes) < 500 and "of 253,000 links" in shapes[-1][3]


def test_a_tables_grid_has_each_situations_action():
    table = agent_class("table")(EnvSource("Forager-v0").interface)
    genomes = np.random.default_rng(0).integers(5, size=(1, 243), dtype=np.int32)
    grid, player = _as_grid(table, genomes[0], list("abcde"))[0], table.players(genomes, 1)
    situations = np.array(list(np.ndindex((3,) * 5)))[:, ::-1] - 1
    assert grid.ravel().tolist() == [player.act([situation])[0] for situation in situations]


@pytest.mark.parametrize(
    ("env", "options", "figures"),
    [
        ("Robby-v0", {"agent": "table", "env_args": {"max_episode_steps": 5}}, USUAL),
        ("OneMax-v0", {}, USUAL),
        (
            "CatMouse-v0",
            {"coevolve": True, "env_args": {"max_episode_steps": 3}},
            USUAL - {"curves.svg", "brain.png"}
            | {"eras.svg", "cat-curves.svg", "mouse-curves.svg", "cat-brain.png", "mouse-brain.png"},
        ),
        ("FrozenLake-v1", {"agent": "table", "env_args": {"max_episode_steps": 3}}, USUAL),
    ],
)
def test_each_kind_of_run_gets_its_figures(env, options, figures, tmp_path):
    if env == "FrozenLake-v1":
        pytest.importorskip("pygame")
    train(env, tmp_path, **options)
    assert (problems_of(tmp_path), figures_of(tmp_path)) == ([], figures)


@pytest.mark.parametrize("labels", [range(40), ["<i>$\\no$", "$5 to $9"] * 20])
def test_names_from_a_file_stay_text(labels, tmp_path):
    target = "<script>$\\frac{$ 价</script>"
    rows = "".join(f"{index % 7},{label}\n" for index, label in enumerate(labels))
    (tmp_path / "rows.csv").write_text(f"$x^$ <b>,{target}\n{rows}", "utf-8")
    run = train(None, tmp_path / "run", 1, data=tmp_path / "rows.csv", target=target)
    page = page_of(run.folder)
    assert not page.select("script, .problem") and target in page.text
    assert Pictures(run).predictions().axes[0].get_xlabel() == f"actual {target}"


class Blind(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (2,)), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return np.zeros(2, np.float32), {}

    def step(self, action):
        return np.zeros(2, np.float32), float(action), True, False, {}


class Broken(Blind):
    render_mode = "rgb_array"

    def render(self):
        raise OSError("no <GPU>")


@pytest.mark.parametrize(("maker", "cause"), [(Blind, "cannot render"), (Broken, "no <GPU>")])
def test_an_env_without_pictures_gets_the_rest(maker, cause, tmp_path):
    train(maker, tmp_path)
    assert figures_of(tmp_path) == {"curves.svg", "brain.png"}
    assert cause in problems_of(tmp_path)[0]


def test_the_last_lines_name_the_report_and_a_failed_one_loses_nothing(tmp_path, monkeypatch, capsys):
    train("OneMax-v0", tmp_path / "good", 1, quiet=False)
    assert str(tmp_path / "good" / "report.html") in capsys.readouterr().out.splitlines()[-1]
    monkeypatch.setattr(run_page, "write_page", lambda *_, **__: 1 / 0)
    run = train("OneMax-v0", tmp_path / "bad", 1, quiet=False)
    assert "no report: ZeroDivisionError" in capsys.readouterr().out.splitlines()[-1]
    assert evoarena.evaluate(run.folder, episodes=1).mean == run.test.mean


def test_no_report_writes_none(tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main(["train", "--env", "OneMax-v0", "--generations", "1", "--no-report", "--out", str(tmp_path)])
    assert (tmp_path / "summary.json").exists() and not (tmp_path / "report.html").exists()


@pytest.mark.parametrize("state", ["interrupted", "killed", "killed at once"])
def test_an_unfinished_run_gets_a_report(state, copied):
    summary, history = copied / "summary.json", copied / "history.csv"
    kept = {key: json.loads(summary.read_text())[key] for key in ("format", "version", "generations")}
    summary.unlink()
    if state == "interrupted":
        summary.write_text(json.dumps(kept | {"test": None, "stopped_because": "interrupted"}))
    if state == "killed at once":
        history.write_text(history.read_text().splitlines(keepends=True)[0])
        (copied / "champion.json").unlink()
    write_report(copied)
    assert "no test score yet" in page_of(copied).text
    assert ("replay.gif" in figures_of(copied)) == (state != "killed at once")


def test_a_shared_run_imports_nothing_until_the_user_names_it(copied, tmp_path, monkeypatch):
    (tmp_path / "strangers_module.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    for path in copied / "champion.json", copied / "settings.json":
        path.write_text(path.read_text().replace('"Dots-v0"', '"strangers_module:Dots-v0"'))
    write_report(copied)
    assert "strangers_module" not in sys.modules
    assert "--env strangers_module:Dots-v0" in problems_of(copied)[0]
    write_report(copied, env="strangers_module:Dots-v0")
    assert sys.modules.pop("strangers_module") and not problems_of(copied)


def test_bad_input_is_named(copied, tmp_path):
    with pytest.raises(evoarena.UserError, match="holds no run"):
        write_report(tmp_path / "nowhere")
    with pytest.raises(evoarena.UserError, match="coevolve"):
        Pictures(copied).eras()
    with pytest.raises(evoarena.UserError, match="does not fit"):
        watch(copied, "TargetGame-v0", gif=tmp_path / "x.gif")
    with pytest.raises(evoarena.UserError, match="Cannot write"):
        watch(copied, gif=tmp_path / "nowhere" / "x.gif")
    summary = copied / "summary.json"
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"test": [1]}))
    with pytest.raises(evoarena.UserError, match="damaged"):
        write_report(copied)


def test_watch_writes_a_gif_with_every_step(tmp_path):
    watch("zoo:TargetGame-v0/neat", gif=tmp_path / "game.gif", env_args={"max_episode_steps": 6})
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == 7


def test_a_notebook_can_show_a_run_that_has_no_folder():
    pictures = Pictures(train("Xor-v0", False))
    assert "<svg" in pictures.curves()._repr_svg_()
    assert pictures.brain()._repr_png_().startswith(b"\x89PNG")
    assert re.match('<img src="data:image/gif', pictures.replay()._repr_html_())


def test_the_comparison_page_ranks_agents_beside_references(tmp_path):
    curves = [{"steps": [10, 20], "champion": [0, 2]}, {"steps": [10], "champion": [3]}]
    score = {"mean": 2.5, "low": 1, "high": 4}
    row = {
        "agent": "$a^$",
        "description": "<b>net",
        "by_seed": [2, 3],
        "seconds": 1,
        "curves": curves,
        **score,
    }
    references = {"random": {"mean": -1, "low": -2, "high": 0}}
    comparison = {
        "env": "E-v0",
        "steps": 20,
        "seeds": 2,
        "episodes": 5,
        "rows": [row],
        "references": references,
    }
    write_comparison_page(tmp_path / "report.html", comparison)
    page = page_of(tmp_path)
    assert [value.text for value in page.select(".bars b")] == ["2.500", "-1.000"]
    assert len(page.select(".seed")) == 2 and "<b>net" in page.text
