"""Puts a champion's ONNX model together, and writes it."""

import json
import os
from pathlib import Path

import onnx
from onnx import helper

from evoarena import stored
from evoarena.agents.layered import Mlp
from evoarena.agents.neat_agent import Neat
from evoarena.errors import UserError
from evoarena.export.graph import Graph
from evoarena.export.neat_network import neat_network
from evoarena.export.network import Network, layered_network
from evoarena.export.spaces import give_actions, take_observations
from evoarena.policy import Policy


def to_onnx(policy: Policy, path: str | os.PathLike[str] | None = None) -> onnx.ModelProto:
    """The model of an mlp, rnn or neat champion, which is also written to `path` if one is given.

    Its inputs are `observations` and any `memory`, which starts at zero; its outputs are `actions` and any
    `next_memory`. The metadata has the champion file's `env`, `env_args` and so on, as JSON.
    """
    network, graph = _network(policy), Graph()
    inputs = take_observations(graph, policy.observation_space).astype(network.dtype)
    settling_ticks = policy.agent.settling_ticks
    keeps_memory = network.memory and not settling_ticks
    memory = None
    if network.memory:
        size = network.memory
        memory = graph.input("memory", network.dtype, [size]) if keeps_memory else inputs.zeros(size)
    for _ in range(settling_ticks or 1):
        outputs, memory = network.tick(inputs, memory)
    give_actions(outputs, network, policy.agent.interface)
    if keeps_memory and memory:
        graph.output("next_memory", memory, [network.memory])

    model = graph.model()
    model.doc_string = policy.agent.describe()
    helper.set_model_props(model, {key: json.dumps(value) for key, value in policy.about.items()})
    if path is not None:
        _refuse_to_replace_other_files(Path(path))
        stored.write_bytes(Path(path), model.SerializeToString())
    return model


def _network(policy: Policy) -> Network:
    if not isinstance(policy, Policy):
        raise UserError(f"Only a champion, as evoarena.load returns one, can be exported, not {policy!r}.")
    agent = policy.agent
    if isinstance(agent, Mlp) and agent.kernels is Mlp.kernels:
        return layered_network(agent, policy.genomes[0])
    if isinstance(agent, Neat) and agent.kernels is Neat.kernels:
        return neat_network(agent, policy.genomes)
    raise UserError(
        f"Only mlp, rnn and neat champions can be exported, and this one's agent is {agent.name}."
    )


def _refuse_to_replace_other_files(path: Path) -> None:
    if not os.path.exists(path):
        return
    if not path.is_file():
        raise UserError(f"{path} is not a file. Name the model's file, such as champion.onnx.")
    if path.stat().st_size:
        try:
            onnx.checker.check_model(path)
        except onnx.checker.ValidationError:
            raise UserError(f"{path} exists and is not an ONNX model, so it was not replaced.") from None


def signature(model: onnx.ModelProto) -> list[str]:
    """A line for each input and output, with its type and shape."""
    lines = []
    for side, values in ("input ", model.graph.input), ("output", model.graph.output):
        for value in values:
            tensor = value.type.tensor_type
            shape = ", ".join(axis.dim_param or str(axis.dim_value) for axis in tensor.shape.dim)
            lines.append(
                f"{side} {value.name}: {helper.tensor_dtype_to_np_dtype(tensor.elem_type)} ({shape})"
            )
    return lines
