import csv
import json
import statistics
from importlib import resources
from itertools import product

import gymnasium as gym
import neat
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import command, plain_loop, quick_run, stored_genome

import evoarena
from evoarena import UserError, tables

QUIETLY = {"out": False, "quiet": True, "workers": 1}


def write_flats(path, count=100, seed=0, largest=150):
    random = np.random.default_rng(seed)
    areas, towns = random.integers(30, largest, count), random.choice(["Bern", "Graz", "Ulm"], count)
    prices = 1000 * areas + 20_000 * (towns == "Bern") + random.integers(9000, size=count)
    rows = [("area", "town", "price"), *zip(areas, towns, prices, strict=True)]
    path.write_text("".join(f"{area},{town},{price}\n" for area, town, price in rows))
    return path


@pytest.fixture
def flats(tmp_path):
    return write_flats(tmp_path / "flats.csv")


def table_run(path, **options):
    return quick_run(None, data=path, **{"target": "price"} | options)


def prices(path):
    return np.array([float(row["price"]) for row in csv.DictReader(path.read_text().splitlines())])


@pytest.mark.filterwarnings("ignore:.*normalized space")
def test_it_works_without_arguments():
    env = gym.make("Dataset-v0").unwrapped
    check_env(env, skip_render_check=True)
    assert "synthetic" in env.notes[0]


def test_the_three_sets_share_no_row_and_one_reading(flats, monkeypatch):
    loads, load = [], tables.load_dataset
    monkeypatch.setattr(tables, "load_dataset", lambda **arguments: loads.append(1) or load(**arguments))
    table_run(flats)
    env = gym.make("Dataset-v0", path=flats, target="price").unwrapped
    flats.unlink()
    sets = [env.for_split(split).labelled_rows() for split in ("train", "validation", "test")]
    assert [len(inputs) for inputs, _ in sets] == [60, 20, 20]
    assert len(np.unique(np.vstack([np.hstack(each) for each in sets]), axis=0)) == 100
    assert len(loads) == 1


def test_a_large_table_trains_on_minibatches_and_tests_on_every_row(tmp_path):
    path = write_flats(tmp_path / "many.csv", 12_000)
    run = table_run(path, env_args={"rows_per_episode": 50, "validation_rows": 100})
    assert run.summary["steps"] == 3 * 12 * 2 * 50
    assert run.test.steps == run.summary["assessment"]["rows"] == 2400
    assert len(run.summary["assessment"]["actual"]) == len(run.summary["assessment"]["predicted"]) == 2000
    env = gym.make("Dataset-v0", path=path, target="price", validation_rows=100).unwrapped
    returns = plain_loop(run.policy, env.for_split("validation"), [1, 2])
    assert returns == pytest.approx([run.policy.about["validation"]] * 2)


def test_defaults_follow_the_number_of_rows(tmp_path):
    agents = [table_run(write_flats(tmp_path / "t.csv", rows)).policy.agent for rows in (20, 200, 2000)]
    assert [agent.settings.init_scale for agent in agents] == [1, 0.1, 0.3]


def test_scores_are_in_the_users_units_and_the_interval_comes_from_the_rows(flats):
    run = table_run(flats, optimizer="backprop", population=1, generations=50, settings={"test_episodes": 1})
    data, found = tables.load_dataset(flats, "price"), run.summary["assessment"]
    actual = prices(flats)[data.test.positions]
    misses = evoarena.predict(run.policy, flats)[data.test.positions] - actual
    assert (found["kind"], found["target"]) == ("regression", "price")
    assert found["actual"] == pytest.approx(actual)
    assert found["predicted"] == pytest.approx(actual + misses)
    expected = {"r2": 1 - np.mean(misses**2) / actual.var(), "mean_absolute_error": abs(misses).mean()}
    assert found["champion"] == pytest.approx(expected, rel=1e-4)

    rewards = 1 - (misses / prices(flats)[data.train.positions].std()) ** 2
    margin = 2.093 * rewards.std(ddof=1) * np.sqrt(20)  # Student's, for the sum of 20 rows
    for score in run.test, evoarena.evaluate(run.policy, episodes=5):
        assert score.mean == pytest.approx(rewards.sum())
        assert [score.mean - score.low, score.high - score.mean] == pytest.approx([margin] * 2, rel=0.01)


def test_the_last_lines_lead_with_the_users_units(flats, tmp_path, capsys):
    options = "--generations", 20, "--workers", 1, "--out", tmp_path / "run"
    status, printed = command(capsys, "train", "--data", flats, "--target", "town", *options)
    assert status == 0
    assert printed.index("accuracy") < printed.index("logistic regression") < printed.index("Test score")
    assert "random" not in printed
    found = json.loads((tmp_path / "run/summary.json").read_text())
    assert set(found["assessment"]["actual"]) == {"Bern", "Graz", "Ulm"}
    assert found["assessment"]["champion"]["accuracy"] == found["test"]["measures"]["accuracy"]


def test_a_champion_reads_another_file_with_its_own_scaling(flats, tmp_path, capsys):
    run = table_run(flats, out=tmp_path / "run")
    other = write_flats(tmp_path / "other.csv", 25, seed=1, largest=60)
    spread = prices(flats)[tables.load_dataset(flats, "price").train.positions].std()
    expected = np.sum(1 - ((evoarena.predict(run.policy, other) - prices(other)) / spread) ** 2)
    for env, arguments in [
        (None, {"test_path": other}),
        ("Dataset-v0", {"path": other}),
        (lambda: gym.make("Dataset-v0", path=other, target="price"), None),
    ]:
        score = evoarena.evaluate(run.folder, env, 1, env_args=arguments)
        assert score.mean == pytest.approx(expected, rel=1e-5)
        assert score.low < score.high

    other.write_text(other.read_text() + "50,Ulm,\n")
    status, printed = command(capsys, "evaluate", run.folder, "--env-arg", f"path={other}")
    assert status == 0
    assert "no target on line 27" in printed
    assert "nothing is held out" not in printed


def test_a_run_works_from_another_folder_until_its_file_changes(flats, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    whole = table_run("flats.csv", generations=6)
    table_run("flats.csv", out="run")
    monkeypatch.chdir(tmp_path / "run")
    resumed = evoarena.train(resume=".", generations=6, quiet=True, workers=1, report=False)
    assert stored_genome(resumed.policy) == stored_genome(whole.policy)
    assert evoarena.evaluate(".", episodes=1).mean == pytest.approx(whole.test.mean)

    flats.write_text(flats.read_text() + "70,Ulm,75000\n")
    for arguments in ("train", "--resume", ".", "--generations", 9), ("evaluate", "."):
        status, printed = command(capsys, *arguments)
        assert status == 2
        assert "flats.csv has changed" in printed
    assert command(capsys, "evaluate", ".", "--env-arg", "checksums={}")[0] == 0
    assert command(capsys, "train", "--resume", ".", "--env-arg", "checksums={}")[0] == 2


def test_columns_may_be_named_like_numbers(tmp_path, capsys):
    path = tmp_path / "years.csv"
    path.write_text("2017,2018,2019,2020\n" + "".join(f"{n},{n % 5},{n % 7},{2 * n}\n" for n in range(40)))
    options = "--env-arg", "header_line=1", "--env-arg", "ignore=2017,2018", "--generations", 1
    status, printed = command(
        capsys, "train", "--data", path, "--target", 2020, *options, "--out", tmp_path / "r"
    )
    assert status == 0
    assert "Predicting 2020 (numbers) from 1 input." in printed
    assert table_run(path, target=2020, env_args={"header_line": 1}).summary["assessment"]["target"] == "2020"


def test_several_columns_may_be_named_in_one_text(flats):
    env = gym.make("Dataset-v0", path=flats, target="area, price").unwrapped
    assert env.names() == (["town=Bern", "town=Graz", "town=Ulm"], ["area", "price"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": None}, "Choices: area, town, price"),
        ({"target": "prize"}, "Did you mean price"),
        ({"test_data": "absent.csv"}, "Cannot read the table"),
        ({"test_data": "."}, "must be a file"),
        ({"env_args": {"rows_per_episode": 0}}, "rows_per_episode"),
        ({"env_args": {"decimal": ";"}}, "`decimal` must be"),
        ({"env_args": {"seperator": ";"}}, "Did you mean separator"),
        ({"env_args": {"encoding": "cp1251"}}, "charset"),
    ],
)
def test_mistakes_are_explained(flats, options, words):
    with pytest.raises(UserError, match=words):
        table_run(flats, **options)


@pytest.mark.parametrize(
    "options", [{}, {"optimizer": "backprop"}, {"agent": "neat"}], ids=["es", "backprop", "neat"]
)
def test_truth_tables_are_learnt_exactly(tmp_path, options):
    and3 = "".join(f"{a} {b} {c}\n{1 - a * b * c} {a * b * c}\n" for a, b, c in product((0, 1), repeat=3))
    for text in f"8 3 2\n{and3}", "4 2 1\n-1 -1 -1\n-1 1 1\n1 -1 1\n1 1 -1\n":
        (tmp_path / "gate.data").write_text(text)
        summary = evoarena.train(data=tmp_path / "gate.data", **options, **QUIETLY).summary
        assert summary["assessment"]["champion"] == {"accuracy": 1}
        assert summary["nothing_held_out"]


@pytest.mark.parametrize("name", ["and3.cfg", "dataset.cfg"])
def test_stock_neat_python_loads_the_configs(name):
    kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    config = neat.Config(*kinds, str(resources.files("evoarena.neat_configs") / name))
    assert len(neat.Population(config).population) == 150


@pytest.mark.parametrize("name", ["scaling.data", "two-spiral.train"])
def test_other_fann_files_train(reference_data, name):
    run = quick_run(None, data=reference_data / "data/fann" / name, optimizer="backprop", generations=20)
    assert run.history["best"][-1] > run.history["best"][0]


def default_assessments(seeds, **options):
    return [evoarena.train(seed=seed, **options, **QUIETLY).summary["assessment"] for seed in range(seeds)]


@pytest.mark.parametrize(("agent", "seeds"), [("mlp", 5), ("neat", 3)])
def test_windsor_prices_are_learnt_about_as_well_as_by_linear_regression(reference_data, agent, seeds):
    runs = default_assessments(
        seeds, data=reference_data / "data/windsor_houses.csv", target="price", agent=agent
    )
    assert statistics.median(run["champion"]["r2"] - run["linear"]["r2"] for run in runs) >= -0.03


def test_diabetes_is_learnt(reference_data):
    fann = reference_data / "data/fann"
    runs = default_assessments(5, data=fann / "diabetes.train", test_data=fann / "diabetes.test")
    assert statistics.mean(run["champion"]["accuracy"] for run in runs) >= 0.74


def test_test_rows_that_were_trained_on_are_counted(flats, tmp_path, capsys):
    assert table_run(flats, test_data=flats).summary["assessment"]["rows_seen"] == 100
    run = table_run(flats, out=tmp_path / "run")
    assert run.summary["assessment"]["rows_seen"] == 0

    def evaluated(argument):
        return " ".join(command(capsys, "evaluate", run.folder, "--env-arg", argument)[1].split())

    assert "80 of the 100 test rows are identical" in evaluated(f"test_path={flats}")
    assert "not trained with split_seed=1" in evaluated("split_seed=1")
    more = tmp_path / "more.csv"
    more.write_text(flats.read_text() + "70,Ulm,75000\n")
    own, dealt = (set(tables.load_dataset(path, "price").test.positions) for path in (flats, more))
    assert f"{len(dealt - own - {100})} of the 20 test rows are identical" in evaluated(f"path={more}")
    flats.write_text(more.read_text())
    assert "may have been trained on any of the 20" in evaluated("checksums={}")


def test_a_zoo_champion_refuses_another_split():
    with pytest.raises(UserError, match="split_seed=1"):
        evoarena.evaluate("zoo:Dataset-v0/mlp", env_args={"split_seed": 1})
