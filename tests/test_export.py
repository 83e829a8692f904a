"""Exported models must act in onnxruntime as their champions do here."""

import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple

import evoarena
from evoarena import UserError
from evoarena.agents import agent_class
from evoarena.agents.interface import Interface
from evoarena.agents.neat_genes import ACTIVATIONS, AGGREGATIONS
from evoarena.cli import main
from evoarena.harness.source import EnvSource
from evoarena.policy import Policy
from evoarena.runs.champions import source_of, zoo

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
to_onnx = pytest.importorskip("evoarena.export").to_onnx

UNBOUNDED = Box(-np.inf, np.inf, (2,), np.float64)
SPACES = [
    Discrete(4, start=-1),
    MultiDiscrete([[2, 5], [3, 1]], start=[[0, 7], [-2, 0]]),
    MultiBinary([2, 2]),
    Box(np.array([-np.inf, 0, -0.1, 3]), np.array([np.inf, np.inf, 0.1, 3]), dtype=np.float64),
    Box(-2, 5, (2, 3)),
    Box(-3, 3, (2,), np.int8),
    Tuple([Discrete(3), Box(0, 1, (2,)), MultiBinary(2), Box(0, 9, (1,), np.int32), Discrete(2)]),
    Dict({"b": Box(-1, 1, (1,)), "a": Tuple([Discrete(2), MultiDiscrete([3, 2])])}),
]


class Runtime:
    """Runs a model as a user would: zeros as the first memory, and each step's memory fed to the next."""

    def __init__(self, model, batch):
        onnx.checker.check_model(model, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        self.names = [each.name for each in self.session.get_inputs()]
        self.memory = [
            np.zeros((batch, each.shape[1]), np.float64 if "double" in each.type else np.float32)
            for each in self.session.get_inputs()[1:]
        ]

    def act(self, observations):
        inputs = [np.asarray(observations, np.float32), *self.memory]
        actions, *self.memory = self.session.run(None, dict(zip(self.names, inputs, strict=True)))
        return actions


def layered(name, interface, **settings):
    agent = agent_class(name)(interface, settings)
    spread = agent.genome_space.spread
    return Policy(agent, np.random.default_rng(0).normal(0, spread).astype(np.float32)[None])


def neat(interface, nodes, links, **settings):
    """`nodes` are (activation, aggregation, bias, response) in the order of their keys."""
    agent = agent_class("neat")(interface, settings)
    fields = "key", "activation", "aggregation", "bias", "response"
    genome = {
        "nodes": [dict(zip(fields, (key, *node), strict=True)) for key, node in enumerate(nodes)],
        "connections": [{"from": a, "to": b, "weight": weight, "enabled": True} for a, b, weight in links],
    }
    return Policy(agent, agent.genome_from_json(genome))


def random_neat(interface, seed, activations=ACTIVATIONS, power=0.5, **settings):
    """Links go anywhere, so a feed-forward one has cycles, and either kind has nodes that nothing feeds."""
    random = np.random.default_rng(seed)
    count = settings.get("outputs", interface.output_counts[0]) + 6
    nodes = [
        (str(random.choice(activations)), str(random.choice(AGGREGATIONS)), *random.normal(0, 1, 2).tolist())
        for _ in range(count)
    ]
    links = [
        (source, target, random.normal(0, power))
        for source in range(-interface.inputs, count)
        for target in range(count)
        if random.random() < (0.4 if source < 0 or source > target else 0.03)
    ]
    return neat(interface, nodes, links, **settings)


def assert_same_episodes(policy, env_id, tolerance=2e-4, **arguments):
    """Both see what the champion's own actions lead to, until each of five episodes has ended."""
    envs = gym.make_vec(env_id, 5, **arguments)
    runtime, state, over = Runtime(to_onnx(policy), 5), None, np.zeros(5, bool)
    observations, _ = envs.reset(seed=0)
    while not over.all():
        actions, state = policy.predict(observations, state)
        np.testing.assert_allclose(runtime.act(observations), actions, rtol=0, atol=tolerance, strict=True)
        observations, _, terminated, truncated, _ = envs.step(actions)
        over |= terminated | truncated


@pytest.mark.parametrize("env_id", ["TargetGame-v0", "Robby-v0", "Dots-v0", "And3-v0", "CartPole-v1"])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("mlp", {"hidden": [20, 5], "init_scale": 3}),
        ("mlp", {"hidden": [], "biases": False, "output_activation": "tanh"}),
        ("mlp", {"activation": "relu", "output_activation": "sigmoid"}),
        ("rnn", {"biases": False}),
        ("rnn", {"hidden": [7, 3], "activation": "sigmoid"}),
    ],
)
def test_layered_networks_play_the_same_episodes(env_id, name, settings):
    assert_same_episodes(layered(name, EnvSource(env_id).interface, **settings), env_id)


@pytest.mark.parametrize("env_id", ["TargetGame-v0", "Robby-v0", "Xor-v0"])
@pytest.mark.parametrize("feed_forward", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_neat_networks_play_the_same_episodes(env_id, feed_forward, seed):
    policy = random_neat(EnvSource(env_id).interface, seed, feed_forward=feed_forward)
    assert_same_episodes(policy, env_id, 1e-6)


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
@pytest.mark.parametrize("feed_forward", [True, False])
def test_saturated_outputs_tie_in_the_same_places(activation, feed_forward):
    interface = Interface(Box(-20, 20, (1,)), Discrete(3))
    nodes = [(activation, "sum", bias, 1.0) for bias in (-1.0, 0.0, 1.0)]
    policy = neat(interface, nodes, [(-1, key, 1.0) for key in range(3)], feed_forward=feed_forward)
    observations = np.linspace(-20, 20, 4001, dtype=np.float32)[:, None]
    actions = Runtime(to_onnx(policy), len(observations)).act(observations)
    assert set(actions) == {0, 1, 2}
    np.testing.assert_array_equal(actions, policy.predict(observations)[0])


@pytest.mark.parametrize(
    ("activation", "aggregation", "links"),
    [(name, "sum", 1) for name in ACTIVATIONS]
    + [("identity", name, links) for name in AGGREGATIONS for links in (0, 1, 4, 5)],
)
def test_each_neat_function_gives_the_same_numbers(activation, aggregation, links):
    nodes = [(activation, aggregation, 0.0, 0.5), ("identity", "sum", 0.25, 1.0)]
    wires = [(-1 - index, 0, 1.5 - index) for index in range(links)]
    policy = neat(Interface(Box(-1e3, 1e3, (5,)), UNBOUNDED), nodes, wires)
    sizes = np.r_[0, np.geomspace(1e-9, 1e3, 300)][:, None]
    observations = (np.random.default_rng(0).normal(size=(len(sizes), 5)) * sizes).astype(np.float32)
    actions = Runtime(to_onnx(policy), len(sizes)).act(observations)
    np.testing.assert_allclose(actions, policy.predict(observations)[0], rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
def test_one_output_for_two_actions_is_a_threshold(activation):
    interface = Interface(Box(-1, 1, (1,)), Discrete(2, start=3))
    policy = neat(interface, [(activation, "sum", 0.0, 1.0)], [(-1, 0, 1.0)], outputs=1)
    assert Runtime(to_onnx(policy), 3).act([[-0.01], [0], [0.01]]).tolist() == [3, 3, 4]


@pytest.mark.parametrize("actions", [Discrete(2), Box(0, 4, (2,))])
def test_a_network_that_overflows_still_acts_inside_the_space(actions):
    nodes = [("identity", "sum", 0.0, 1.0)] * 2 + [("cube", "sum", 2.0, 1.0)]
    links = [(2, 2, 1.0), (2, 0, 0.0), (2, 1, -1.0)]  # node 2 grows to infinity, and 0 times that is NaN
    policy = neat(Interface(Box(0, 1, (1,)), actions), nodes, links, feed_forward=False)
    runtime = Runtime(to_onnx(policy), 1)
    for _ in range(12):
        np.testing.assert_array_equal(runtime.act([[0]])[0], policy.act([0]))
    assert np.isnan(runtime.memory[0]).any()


@pytest.mark.parametrize("space", SPACES, ids=str)
@pytest.mark.parametrize("name", ["mlp", "rnn", "neat"])
def test_other_spaces_work_as_observations_and_as_actions(space, name):
    interface = Interface(space, space)
    policy = random_neat(interface, 0, ["tanh"]) if name == "neat" else layered(name, interface)
    runtime = Runtime(to_onnx(policy), 1)
    space.seed(0)
    for observation in [space.sample() for _ in range(30)]:
        is_row = space.shape is None
        actions = runtime.act(interface.raw([observation]) if is_row else [observation])
        expected = interface.raw([policy.act(observation)])
        np.testing.assert_allclose(actions.reshape(1, -1), expected, atol=1e-5)
        assert is_row or (actions.dtype == space.dtype and actions[0] in space)


@pytest.mark.parametrize("name", [name for name in zoo() if name.endswith(("/mlp", "/rnn", "/neat"))])
def test_the_zoos_networks_play_the_same_episodes(name):
    policy = evoarena.load(name)
    source = source_of(policy, None, None)
    # A trained memory can magnify the last bit of a tanh, so each of those is compared over a short stretch.
    steps = min(source.step_limit, 10 if policy.agent.has_memory else 1_000)
    assert_same_episodes(policy, source.id, 1e-3, **source.args | {"max_episode_steps": steps})


def test_the_command_writes_a_model_that_describes_itself(tmp_path, capsys):
    policy = layered("rnn", EnvSource("Forager-v0").interface)
    policy.about["env"] = "Forager-v0"
    policy.save(tmp_path / "champion.json")
    for _ in "written", "replaced":
        with pytest.raises(SystemExit, match="0"):
            main(["export", str(tmp_path), str(tmp_path / "out.onnx")])
    assert capsys.readouterr().out.splitlines()[1:5] == [
        "  input  observations: float32 (batch, 5)",
        "  input  memory: float32 (batch, 16)",
        "  output actions: int64 (batch)",
        "  output next_memory: float32 (batch, 16)",
    ]
    model = onnx.load(tmp_path / "out.onnx")
    assert {each.key: json.loads(each.value) for each in model.metadata_props} == {"env": "Forager-v0"}


def test_nothing_but_a_model_is_replaced(tmp_path):
    policy = layered("mlp", EnvSource("Xor-v0").interface)
    policy.save(champion := tmp_path / "champion.json")
    (notes := tmp_path / "notes.onnx").write_text("not a model")
    for path in champion, notes:
        before = path.read_bytes()
        with pytest.raises(UserError, match="not an ONNX model"):
            to_onnx(policy, path)
        assert path.read_bytes() == before
    with pytest.raises(UserError, match="not a file"):
        to_onnx(policy, tmp_path)
    with pytest.raises(UserError, match="Cannot write"):
        to_onnx(policy, tmp_path / "missing" / "out.onnx")


def test_what_cannot_be_exported_is_explained():
    own_function = neat(Interface(Box(0, 1, (1,)), Box(0, 1, (1,))), [("mine", "sum", 0.0, 1.0)], [])
    own_function.agent.own_activations["mine"] = abs
    for policy, cause in [
        (evoarena.load("0" * 243, "Forager-v0"), "agent is table"),
        (evoarena.load("random", "Forager-v0"), "Only a champion"),
        (layered("mlp", Interface(Text(3), Discrete(2))), "not Text"),
        (own_function, "function of your own"),
    ]:
        with pytest.raises(UserError, match=cause):
            to_onnx(policy)
