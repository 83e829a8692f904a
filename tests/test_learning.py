"""The tuned defaults and the presets learn, here on a small part of their budgets."""

import gymnasium as gym
import pytest

import evoarena


def train(env, **options):
    return evoarena.train(env, out=False, quiet=True, **options)


@pytest.mark.parametrize(
    ("env", "options", "least"),
    [
        ("TargetGame-v0", {"generations": 150}, 45),
        ("TargetGame-v0", {"agent": "neat", "generations": 120}, 42),
        ("TargetGame-v0", {"preset": "blog", "generations": 250}, 38),
        ("Forager-v0", {"generations": 600}, 165),
        ("Forager-v0", {"agent": "rnn", "generations": 400}, 180),
        ("Robby-v0", {"generations": 400}, 380),
        ("Dots-v0", {"generations": 100}, 3.45),
        ("Dots-v0", {"preset": "blog"}, 3.4),
        ("Dots-v0", {"env_args": {"level": "random", "compass": True}, "generations": 200}, 3.2),
        ("OneMax-v0", {"preset": "blog"}, 0.95),
    ],
    ids=str,
)
def test_a_short_run_gets_most_of_the_way(env, options, least):
    assert train(env, **options).test.mean >= least


@pytest.mark.parametrize(
    ("env", "options", "most_evaluations"),
    [("Xor-v0", {}, 4755), ("DoublePole-v0", {}, 1000), ("DoublePole-v0", {"agent": "mlp"}, 500)],
    ids=str,
)
def test_the_papers_tasks_are_solved(env, options, most_evaluations):
    summaries = [train(env, seed=seed, **options).summary for seed in range(6)]
    assert all(summary["stopped_because"] == "solved" for summary in summaries)
    assert sum(summary["evaluations"] for summary in summaries) / 6 <= most_evaluations


def test_neat_solves_gymnasiums_cart_pole():
    run = train("CartPole-v1", agent="neat", workers=1)
    assert run.summary["solved"] and run.test.mean >= gym.spec("CartPole-v1").reward_threshold


def test_a_dot_finds_its_way_round_a_dead_end():
    pocket = [[300, 250, 800, 250], [300, 250, 300, 650], [300, 650, 600, 650], [800, 250, 800, 500]]
    assert train("Dots-v0", env_args={"level": pocket}, generations=100).test.measures["reached"] > 0.95


def test_coevolution_beats_the_posts_hill_climbers_against_opponents_that_it_never_met():
    def distances(**options):
        sides = train("CatMouse-v0", **options).summary["sides"]
        return [
            side["test"]["measures"]["distance"]
            for side in (sides["cat"]["still"], sides["mouse"]["scripted"])
        ]

    cat, mouse = distances(coevolve=True)
    blog_cat, blog_mouse = distances(preset="blog", generations=2000)
    assert cat < min(0.3, blog_cat) and mouse > max(1.5, blog_mouse)
