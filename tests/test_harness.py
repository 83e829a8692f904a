"""Whatever the path and the workers, the harness returns what a plain Gymnasium loop does."""

import os
import random
import threading
import time

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import Toy, plain_loop, quick_run, stored_genome

import evoarena
from evoarena.comparison import fitting_agents
from evoarena.envs import TASK_IDS
from evoarena.errors import EnvError
from evoarena.harness import seeds
from evoarena.harness.arena import Match, open_arena
from evoarena.harness.source import EnvSource
from evoarena.harness.spread import cut
from evoarena.policy import Policy
from evoarena.training.planning import new_plan
from evoarena.training.request import Request
from evoarena.training.trainer import Trainer

PAIRS = [(env_id, agent) for env_id in TASK_IDS for agent in fitting_agents(EnvSource(env_id))]


def young_population(env, agent, population=21, **options):
    """Genomes of a few generations' age, so that NEAT's differ in shape."""
    request = Request(env=env, agent=agent, population=population, episodes=1, **options)
    plan, source = new_plan(request, say=print)
    trainer = Trainer(plan, source, lambda source: open_arena(source, 1))
    for generation in range(6):
        trainer.search.tell(np.random.default_rng(generation).random(len(trainer.search.ask())))
    return source, trainer.agent, trainer.search.ask()


def assert_matches_plain_loop(source, agent, genomes, episode_seeds, workers=(1, 2)):
    expected = [
        plain_loop(Policy(agent, genomes[index : index + 1]), source.make(), episode_seeds)
        for index in range(0, len(genomes), 5)
    ]
    for count in workers:
        with open_arena(source, count) as arena:
            played = arena.play(Match(agent, genomes, np.array(episode_seeds)))
        assert played.returns[::5].tolist() == expected


@pytest.mark.parametrize(("env_id", "agent"), PAIRS)
def test_every_task_and_agent(env_id, agent):
    assert_matches_plain_loop(*young_population(env_id, agent), [1, 7, 2**31 - 1])


@pytest.mark.parametrize("episodes", [1, 16, 37])
@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ("mlp", {"hidden": "23,11", "settings": {"activation": "relu", "biases": False}}),
        ("rnn", {"hidden": 13, "settings": {"output_activation": "sigmoid"}}),
        ("neat", {"settings": {"feed_forward": False}}),
    ],
)
def test_every_way_of_seating_lanes(agent, options, episodes):
    population = young_population("TargetGame-v0", agent, env_args={"max_episode_steps": 20}, **options)
    assert_matches_plain_loop(*population, range(episodes))


def test_a_champion_as_opponent(tmp_path):
    quick_run("CatMouse-v0", agent="rnn", env_args={"role": "mouse"}, out=tmp_path)
    assert_matches_plain_loop(
        *young_population("CatMouse-v0", "mlp", env_args={"opponent": tmp_path}), range(3)
    )


@pytest.mark.parametrize(
    ("env_id", "agent"), [("CartPole-v1", "neat"), ("Pendulum-v1", "rnn"), ("Blackjack-v1", "table")]
)
def test_gymnasiums_own_envs(env_id, agent):
    assert_matches_plain_loop(*young_population(env_id, agent), [3, 4])


def test_a_wrapped_task_is_stepped_with_its_wrapper():
    def make():
        return gym.wrappers.TransformReward(gym.make("TargetGame-v0"), lambda reward: 2 * reward)

    source, *population = young_population(make, "mlp")
    assert "stepped" in open_arena(source, 1).path
    assert_matches_plain_loop(source, *population, [0, 1], workers=[1])
    assert "compiled" in open_arena(EnvSource(lambda: gym.make("Dots-v0", level="wall")), 1).path


SPACES = [
    spaces.Discrete(4, start=-2),
    spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[1, 0], [0, 5]]),
    spaces.MultiBinary(3),
    spaces.Box(-3, 9, (2, 2), np.int16),
    spaces.Box(np.array([-np.inf, 0, 2]), np.array([np.inf, np.inf, 5]), dtype=np.float64),
    spaces.Box(0, 1, ()),
    spaces.Tuple([spaces.Discrete(2), spaces.Box(-2, 0, (2,))]),
    spaces.Dict(b=spaces.Tuple([spaces.MultiBinary(2), spaces.Discrete(3)]), a=spaces.Box(0, 1, (1,))),
]


@pytest.mark.parametrize("agent", ["mlp", "neat"])
@pytest.mark.parametrize(
    ("observations", "actions"),
    [(space, space) for space in SPACES] + [(spaces.Text(3), None), (spaces.OneOf(SPACES[:3]), None)],
    ids=str,
)
def test_all_standard_spaces(tmp_path, observations, actions, agent):
    def make():
        return Toy(observations, actions)

    run = quick_run(make, agent=agent, out=tmp_path)
    assert plain_loop(evoarena.load(tmp_path), make(), seeds.for_testing(8)) == run.test.returns.tolist()


def test_a_tables_index_has_a_digit_per_element():
    def make():
        return Toy(
            spaces.Tuple([spaces.Discrete(2), spaces.Box(-1, 1, (1,), int)]), spaces.Discrete(6, start=10)
        )

    policy = evoarena.load("012345", env=make)
    assert [policy.act((bit, [value])) for value in (0, 1, -1) for bit in (0, 1)] == list(range(10, 16))


@pytest.mark.parametrize(
    ("env", "agent"),
    [("TargetGame-v0", "mlp"), ("Forager-v0", "table"), ("Dots-v0", "neat"), ("CartPole-v1", "rnn")],
)
def test_one_seed_gives_one_champion_with_any_workers(env, agent):
    one, two, other = (
        quick_run(env, agent=agent, population=60, episodes=4, generations=5, workers=workers, seed=seed)
        for workers, seed in ((1, 3), (2, 3), (1, 4))
    )
    assert stored_genome(one.policy) == stored_genome(two.policy) != stored_genome(other.policy)
    np.testing.assert_equal(one.history, two.history)


def test_an_env_that_draws_from_the_global_streams_repeats_and_leaves_them_alone():
    def make():
        return Toy(trouble=lambda _: random.random() + np.random.random())

    before = random.getstate(), np.random.get_state()
    one, two = (quick_run(make, workers=workers) for workers in (1, 2))
    np.testing.assert_equal(one.history, two.history)
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)


def test_the_three_sets_of_seeds_never_meet():
    training = np.concatenate(
        [seeds.for_training(seed, generation, 500) for seed in range(9) for generation in range(9)]
    )
    validation = np.concatenate(
        [seeds.for_validation(seed, 10**5, look) for seed in range(9) for look in range(3)]
    )
    test = np.concatenate([seeds.for_testing(10**5, seed) for seed in range(9)])
    assert training.max() < validation.min() and validation.max() < test.min() and test.max() < 2**31
    first, second = (seeds.for_training(0, generation, 5, fixed=1) for generation in (1, 2))
    assert (first == second).tolist() == [True, False, False, False, False]


@pytest.mark.parametrize("shape", [(1, 1), (1, 100), (3, 50), (150, 8), (1000, 1)])
@pytest.mark.parametrize("smallest", [0, 30])
def test_blocks_cover_a_match_once(shape, smallest):
    covered = np.zeros(shape)
    for block in cut(*shape, 4, smallest):
        covered[block] += 1
    assert (covered == 1).all()


def test_an_env_without_a_time_limit_is_capped(capsys):
    run = quick_run("CliffWalking-v1", agent="table", quiet=False, generations=1, population=2)
    assert run.test.steps == 1000 and "no time limit" in capsys.readouterr().out


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        (lambda env: 1 / (env.lifetime < 500), "ZeroDivisionError in step"),
        (lambda env: np.nan if env.lifetime > 500 else 1, "NaN"),
        (lambda env: time.sleep(30 * (env.lifetime == 500)), "hangs: a step or reset took more than 4 s"),
    ],
    ids=["raises", "nan", "hangs"],
)
def test_a_failing_env_is_named_and_the_work_is_kept(tmp_path, trouble, message, workers):
    with pytest.raises(EnvError, match=message):
        settings = {"hang_seconds": 4} if "hangs" in message else {}
        quick_run(
            lambda: Toy(trouble=trouble), generations=100, out=tmp_path, workers=workers, settings=settings
        )
    assert evoarena.load(tmp_path).act(np.zeros(3)) in range(3)
    assert (
        evoarena.train(Toy, resume=tmp_path, generations=12, workers=1, report=False).summary["generations"]
        == 12
    )


def test_a_hung_env_that_wakes_up_leaves_the_global_stream_alone():
    wake, threads = threading.Event(), set(threading.enumerate())
    with pytest.raises(EnvError, match="hangs"):
        quick_run(
            lambda: Toy(trouble=lambda env: env.steps == 5 and wake.wait()), settings={"hang_seconds": 0.1}
        )
    before = random.getstate()
    wake.set()
    for thread in set(threading.enumerate()) - threads:
        thread.join()
    assert random.getstate() == before


def test_a_worker_that_dies_is_replaced(tmp_path):
    def die_once(env):
        if env.lifetime == 100 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)

    troubled = quick_run(lambda: Toy(trouble=die_once), workers=2)
    assert (tmp_path / "died").exists()
    np.testing.assert_equal(troubled.history, quick_run(Toy).history)


def test_an_env_that_always_kills_its_worker_is_reported():
    with pytest.raises(EnvError, match="Workers died 3 times"):
        quick_run(lambda: Toy(trouble=lambda _: os._exit(1)), workers=2)


def test_a_cluster_gives_the_local_champion():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, worker_dashboard_address=None) as cluster:
        for env, agent in ("Dots-v0", "neat"), ("CartPole-v1", "mlp"):
            remote = quick_run(env, agent=agent, cluster=cluster.scheduler_address)
            local = quick_run(env, agent=agent)
            assert stored_genome(remote.policy) == stored_genome(local.policy) and remote.test == local.test


def test_a_wrapped_table_is_refused_since_it_would_be_tested_on_training_rows():
    with pytest.raises(evoarena.UserError, match="test rows"):
        quick_run(lambda: gym.wrappers.RecordEpisodeStatistics(gym.make("Dataset-v0")))


def test_an_opponent_is_found_from_any_folder_and_a_changed_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quick_run("CatMouse-v0", coevolve=True, out="pair")
    run = quick_run("CatMouse-v0", env_args={"opponent": "pair"}, out=tmp_path / "cat")
    monkeypatch.chdir("pair")
    assert evoarena.evaluate(run.folder, episodes=8) == run.test
    quick_run("CatMouse-v0", env_args={"role": "mouse"}).policy.save("mouse/champion.json")
    with pytest.raises(evoarena.UserError, match="has changed"):
        evoarena.evaluate(run.folder)
    assert evoarena.evaluate(run.folder, episodes=8, env_args={"checksums": {}}) != run.test
    with pytest.raises(evoarena.UserError, match="trained as the cat"):
        evoarena.load(run.folder, role="mouse")
