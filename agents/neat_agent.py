"""The agent whose genomes are neat-python's."""

from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from pydantic import Field

from evoarena.agents.agent import Agent, Genomes
from evoarena.agents.brain import Brain, Mind
from evoarena.agents.interface import Interface
from evoarena.agents.neat_genes import ACTIVATIONS, AGGREGATIONS, Genes
from evoarena.agents.neat_network import MIND
from evoarena.agents.neat_wiring import wire
from evoarena.agents.players import Players
from evoarena.errors import UserError
from evoarena.kernels import kernel
from evoarena.options import Options

Functions = dict[str, Callable[..., float]]


class Neat(Agent):
    name = "neat"
    kernels = MIND

    class Settings(Options):
        outputs: int = Field(ge=1, description="Output nodes")
        feed_forward: bool = Field(True, description="False for neat-python's recurrent network")

    def __init__(self, interface: Interface, settings: Mapping[str, Any] | None = None) -> None:
        super().__init__(interface, {"outputs": interface.output_counts[0], **(settings or {})})
        if self.settings.outputs not in interface.output_counts:
            wanted = " or ".join(map(str, interface.output_counts))
            raise UserError(
                f"The actions {interface.action_space} need num_outputs = {wanted}, not {self.settings.outputs}."
            )
        self.has_memory = not self.settings.feed_forward
        self.own_activations: Functions = {}
        self.own_aggregations: Functions = {}

    @classmethod
    def for_config(cls, interface: Interface, config: Any) -> Self:
        """The agent that plays a `neat.Config`'s genomes. It keeps no reference to the config."""
        genome = config.genome_config
        if not hasattr(genome, "activation_options"):
            raise UserError(
                "This config is for spiking networks, and evoarena runs feed-forward and recurrent ones."
            )
        if genome.num_inputs != interface.inputs:
            raise UserError(
                f"The observations {interface.observation_space} need num_inputs = {interface.inputs}, not "
                f"{genome.num_inputs}. evoarena.neat.load_config takes the sizes from the env."
            )
        agent = cls(interface, {"outputs": genome.num_outputs, "feed_forward": bool(genome.feed_forward)})
        agent.adopt_functions(config)
        return agent

    def adopt_functions(self, config: Any) -> None:
        """Take over the functions that the user added to a config, or put in the place of built-in ones."""
        self.own_activations = _own(config.genome_config.activation_defs.functions, "activation")
        self.own_aggregations = _own(config.genome_config.aggregation_function_defs.functions, "aggregation")

    def layout(self, genomes: Genes) -> dict[str, Any]:
        wiring = wire(
            genomes, self.interface.inputs, self.settings.outputs, self.settings.feed_forward
        )._asdict()
        slots, most_links = wiring.pop("slots"), wiring.pop("most_links")
        return wiring | {
            "inputs": self.interface.inputs,
            "outputs": self.settings.outputs,
            "recurrent": self.has_memory,
            "precise_values": slots,
            "next_values": slots * self.has_memory,
            "sorted_terms": most_links,
        }

    def can_compile(self, genomes: Genes) -> bool:
        activations, aggregations = genomes.function_names()
        own = (activations & self.own_activations.keys()) | (aggregations & self.own_aggregations.keys())
        if missing := sorted((activations - set(ACTIVATIONS) | aggregations - set(AGGREGATIONS)) - own):
            raise UserError(
                f"This genome uses the function {missing[0]!r}, which neat-python does not have. Add it to a "
                "config with add_activation or add_aggregation, and pass that config along."
            )
        return not own

    def players(self, genomes: Genes, lanes: int) -> Players:
        return (
            super().players(genomes, lanes)
            if self.can_compile(genomes)
            else _NeatPythonPlayers(self, genomes, lanes)
        )

    def describe(self) -> str:
        return "neat, recurrent" if self.has_memory else "neat"

    def genome_to_json(self, genomes: Genes) -> Any:
        return genomes.to_json(0)

    def genome_from_json(self, stored: Any) -> Genes:
        return Genes.from_json(stored, self.interface.inputs, self.settings.outputs)

    def join(self, batches: Sequence[Genomes]) -> Genes:
        return Genes.concatenate(batches)


def _own(functions: Functions, kind: str) -> Functions:
    def is_built_in(name: str, function: Any) -> bool:
        return (function.__module__, function.__name__) == (f"neat.{kind}s", f"{name}_{kind}")

    return {name: function for name, function in functions.items() if not is_built_in(name, function)}


@kernel
def _nothing(brain: Any) -> None:
    pass


@kernel
def _pass_on(brain: Any) -> None:
    for output in range(len(brain.outputs)):
        brain.outputs[output] = brain.precise_values[output]
    brain.outputs_from_zero = brain.precise_values[len(brain.outputs)]


class _GivenOutputs(Agent):
    """Turns outputs that were worked out elsewhere into actions, by the rules that all networks share."""

    name = "given outputs"
    kernels = Mind(Brain, _nothing, _pass_on)

    def layout(self, genomes: int) -> dict[str, Any]:
        return {"outputs": genomes, "precise_values": genomes + 1}

    def encode(self, observations: Any) -> np.ndarray:
        return np.nan_to_num(np.array(observations, float), nan=0.0)


class _NeatPythonPlayers(Players):
    """The slower path, for a user's own functions: neat-python's networks, one call per lane."""

    def __init__(self, agent: Neat, genomes: Genes, lanes: int) -> None:
        import neat

        self._agent, self._genomes = agent, genomes.to_genomes()
        self._create = (neat.nn.RecurrentNetwork if agent.has_memory else neat.nn.FeedForwardNetwork).create
        self._config = SimpleNamespace(
            genome_config=SimpleNamespace(
                input_keys=[-1 - index for index in range(agent.interface.inputs)],
                output_keys=list(range(agent.settings.outputs)),
                activation_defs=neat.activations.ActivationFunctionSet().functions | agent.own_activations,
                aggregation_function_defs=neat.aggregations.AggregationFunctionSet().functions
                | agent.own_aggregations,
            )
        )
        self._seated = [self._network(0) for _ in range(lanes)]
        self._chooser = _GivenOutputs(agent.interface).players(agent.settings.outputs, lanes)

    def _network(self, index: int) -> tuple[Any, bool]:
        genome = self._genomes[index]
        all_sigmoid = all(
            genome.nodes[key].activation == "sigmoid" for key in self._config.genome_config.output_keys
        )
        return self._create(genome, self._config), all_sigmoid

    def seat(self, lane: int, genome: int, seed: int = 0) -> None:
        self._seated[lane] = self._network(genome)

    def act(self, observations: Sequence[Any] | np.ndarray) -> Any:
        rows = []
        for (network, all_sigmoid), inputs in zip(
            self._seated, self._agent.encode(observations).tolist(), strict=True
        ):
            if self._agent.settling_ticks:
                network.reset()
            outputs = [network.activate(inputs) for _ in range(self._agent.settling_ticks or 1)][-1]
            rows.append([*outputs, all_sigmoid])
        return self._chooser.act(rows)
