import gymnasium as gym
import numpy as np
import pytest
from helpers import plain_loop, quick_run, stored_genome

import evoarena
from evoarena import UserError
from evoarena.agents.layered import Mlp
from evoarena.harness.source import EnvSource
from evoarena.optimizers.backprop import Backprop
from evoarena.optimizers.gradient import error_gradient
from evoarena.policy import Policy

QUIETLY = {"out": False, "quiet": True, "workers": 1}


def slopes(function, genome, nudge):
    steps = nudge * np.eye(len(genome), dtype=genome.dtype)
    return np.array([function(genome + step) - function(genome - step) for step in steps]) / (2 * nudge)


def descent(env_id="And3-v0", agent_settings=None, **settings):
    source = EnvSource(env_id)
    return Backprop.for_agent(Mlp(source.interface, agent_settings), source.task, 1, 0, settings)


def gradient_of(optimizer):
    return error_gradient(optimizer.agent, optimizer.ask()[0], *optimizer.rows)


@pytest.mark.parametrize("output", ["linear", "tanh", "sigmoid"])
@pytest.mark.parametrize("activation", ["linear", "tanh", "sigmoid", "relu"])
@pytest.mark.parametrize(("hidden", "biases"), [([], True), ([4], False), ([5, 3], True)])
def test_the_gradient_matches_finite_differences(hidden, biases, activation, output):
    source = EnvSource("Dataset-v0")
    settings = {"hidden": hidden, "biases": biases, "activation": activation, "output_activation": output}
    agent, space = Mlp(source.interface, settings), source.interface.action_space
    inputs, targets = (rows.astype(float) for rows in source.task.labelled_rows())
    functions = {
        "linear": lambda x: x,
        "tanh": np.tanh,
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
        "relu": lambda x: x * (x > 0),
    }

    def error(genome):
        values = inputs
        for layer in agent.layers(genome):
            values = functions[layer.activation](values @ layer.weights.T + layer.biases)
        share = values if output == "sigmoid" else (values + 1) / 2
        assert ((share >= 0) & (share <= 1)).all()
        low, high = space.low.astype(float), space.high.astype(float)
        return np.mean((low + share * (high - low) - targets) ** 2)

    genome = np.random.default_rng(0).normal(0, 0.1, agent.genome_space.size)
    expected = slopes(error, genome, 1e-7)
    np.testing.assert_allclose(error_gradient(agent, genome, inputs, targets), expected, atol=1e-7)


@pytest.mark.parametrize("output", ["linear", "tanh", "sigmoid"])
@pytest.mark.parametrize("env_id", ["And3-v0", "Dataset-v0"])
def test_it_is_the_gradient_of_what_the_env_pays(env_id, output):
    optimizer = descent(env_id, {"hidden": 3, "output_activation": output, "init_scale": 0.4})

    def error(genome):
        score = evoarena.evaluate(Policy(optimizer.agent, genome[None]), lambda: training, 1, workers=1)
        return 1 - score.mean / score.steps

    training = gym.make(env_id).unwrapped
    optimizer.rows = training.for_split("test").labelled_rows()
    np.testing.assert_allclose(gradient_of(optimizer), slopes(error, optimizer.ask()[0], 0.005), atol=5e-4)


def test_rows_taken_in_parts_add_up():
    optimizer = descent("Dataset-v0")
    once = gradient_of(optimizer)
    optimizer.rows = [np.tile(rows, (50, 1)) for rows in optimizer.rows]
    np.testing.assert_allclose(gradient_of(optimizer), once, atol=1e-4)


def test_an_output_stuck_beyond_its_bound_comes_back():
    optimizer = descent(agent_settings={"hidden": 0}, start="zeros")
    optimizer.agent.layers(optimizer.genomes[0])[0].biases[:] = -5, 5  # always "true", and clipped
    for _ in range(100):
        optimizer.tell(np.zeros(1))
    assert plain_loop(Policy(optimizer.agent, optimizer.ask()), gym.make("And3-v0"), [0])[0] > 7.99


def test_rprop_follows_its_rule():
    optimizer = descent(largest_step=0.3)
    steps, last, flips = np.full(optimizer.space.size, 0.1), np.zeros(optimizer.space.size), 0
    for _ in range(20):
        expected = optimizer.ask()[0].astype(float)
        for gene, slope in enumerate(gradient_of(optimizer).tolist()):
            if slope * last[gene] < 0:
                steps[gene], slope, flips = steps[gene] * 0.5, 0, flips + 1
            elif slope * last[gene] > 0:
                steps[gene] = min(steps[gene] * 1.2, 0.3)
            expected[gene] -= np.sign(slope) * steps[gene]
            last[gene] = slope
        optimizer.tell(np.zeros(1))
        np.testing.assert_allclose(optimizer.ask()[0], expected, atol=1e-5)
    assert flips


def test_a_plain_step_follows_the_gradient():
    optimizer = descent(method="gradient", learning_rate=0.2, weight_decay=0.1)
    expected = optimizer.ask()[0] - 0.2 * (gradient_of(optimizer) + 0.1 * optimizer.ask()[0])
    optimizer.tell(np.zeros(1))
    np.testing.assert_allclose(optimizer.ask()[0], expected, atol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"method": "gradient"}, {"method": "gradient", "batch_rows": 16}])
def test_it_learns_and_resumes_exactly(tmp_path, settings):
    options = {"optimizer": "backprop", "population": 2, "settings": settings}
    whole = quick_run("Dataset-v0", generations=200, **options)
    quick_run("Dataset-v0", generations=7, out=tmp_path / "run", **options)
    resumed = evoarena.train(resume=tmp_path / "run", generations=200, quiet=True, workers=1, report=False)
    assert stored_genome(resumed.policy) == stored_genome(whole.policy)
    np.testing.assert_array_equal(resumed.history["best"], whole.history["best"])
    assert whole.summary["assessment"]["champion"]["r2"] > 0.8


def test_a_wild_learning_rate_leaves_numbers():
    settings = {"method": "gradient", "learning_rate": 1e6, "activation": "linear", "hidden": [9] * 16}
    run = quick_run("Dataset-v0", optimizer="backprop", population=1, generations=10, settings=settings)
    assert np.isfinite(run.history["best"]).all()


@pytest.mark.parametrize(
    ("env", "options", "words"),
    [
        ("TargetGame-v0", {}, "needs labelled rows"),
        ("CartPole-v1", {}, "needs labelled rows"),
        ("And3-v0", {"agent": "rnn"}, "mlp, not rnn"),
        ("And3-v0", {"agent": "vector"}, "mlp, not vector"),
        ("And3-v0", {"agent": "neat"}, "its own optimizer"),
        ("And3-v0", {"settings": {"batch_rows": 2}}, "method=gradient"),
    ],
)
def test_misuse_is_explained(env, options, words):
    with pytest.raises(UserError, match=words):
        quick_run(env, optimizer="backprop", **options)


def test_the_and3_blog_preset_reaches_its_error_on_every_seed():
    for seed in range(20):
        run = evoarena.train("And3-v0", preset="blog", seed=seed, **QUIETLY)
        assert run.policy.agent.sizes == [3, 3, 2]
        assert run.summary["stopped_because"] == "solved"
        assert 1 - run.test.mean / 8 <= 0.001
        assert run.test.measures["all_right"] == 1


@pytest.mark.parametrize("agent", ["mlp", "rnn", "neat"])
def test_evolution_gets_and3_right_on_every_seed(agent):
    for seed in range(20):
        assert evoarena.train("And3-v0", agent=agent, seed=seed, **QUIETLY).test.measures["all_right"] == 1
