import json
import pickle
import random
from types import SimpleNamespace

import neat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from neat.activations import ActivationFunctionSet
from neat.aggregations import AggregationFunctionSet
from neat.genes import DefaultConnectionGene, DefaultNodeGene

from evoarena.agents.neat_genes import ACTIVATIONS, AGGREGATIONS, Genes
from evoarena.agents.neat_wiring import wire
from evoarena.errors import UserError

INPUTS, OUTPUTS = 3, 2
DEFINED = SimpleNamespace(
    input_keys=[-1, -2, -3],
    output_keys=[0, 1],
    activation_defs=ActivationFunctionSet(),
    aggregation_function_defs=AggregationFunctionSet(),
)
BOUNDED = ("sigmoid", "tanh", "sin", "gauss", "clamped", "hat")


def random_genome(seed, activations=BOUNDED):
    """Any graph at all: cycles, self-loops, disabled links, dead ends and nodes without inputs."""
    rng = random.Random(seed)
    genome = neat.DefaultGenome(seed)
    keys = [0, 1, *rng.sample(range(2, 500), rng.randrange(8))]
    rng.shuffle(keys)
    for key in keys:
        node = genome.nodes[key] = DefaultNodeGene(key)
        node.bias, node.response, node.time_constant = rng.gauss(0, 1), rng.gauss(1, 1), rng.random()
        node.activation, node.aggregation = rng.choice(activations), rng.choice(AGGREGATIONS)
    for innovation in range(rng.randrange(25)):
        key = (rng.choice(DEFINED.input_keys + keys), rng.choice(keys))
        link = genome.connections[key] = DefaultConnectionGene(key, innovation)
        link.weight, link.enabled = rng.gauss(0, 1), rng.random() < 0.8
    return genome


def contents(genome):
    return [vars(gene) for gene in (*genome.nodes.values(), *genome.connections.values())]


def interpret(wiring, genome, feed_forward, observations):
    values = [0.0] * wiring.slots
    for observation in observations:
        values[:INPUTS] = observation
        seen = values if feed_forward else values.copy()
        for node in range(wiring.first_node[genome], wiring.first_node[genome + 1]):
            links = range(wiring.first_link[node], wiring.first_link[node + 1])
            terms = [seen[wiring.source[link]] * float(wiring.weight[link]) for link in links]
            total = DEFINED.aggregation_function_defs.get(AGGREGATIONS[wiring.aggregation[node]])(terms)
            activation = DEFINED.activation_defs.get(ACTIVATIONS[wiring.activation[node]])
            values[wiring.slot[node]] = activation(float(wiring.bias[node] + wiring.response[node] * total))
        yield values[INPUTS : INPUTS + OUTPUTS]


def test_codes_cover_neat_pythons_functions():
    assert sorted(ACTIVATIONS) == sorted(DEFINED.activation_defs.functions)
    assert sorted(AGGREGATIONS) == sorted(DEFINED.aggregation_function_defs.functions)


@pytest.mark.parametrize("network", [neat.nn.FeedForwardNetwork, neat.nn.RecurrentNetwork])
def test_wiring_gives_exactly_the_outputs_of_neat_nn(network):
    feed_forward = network is neat.nn.FeedForwardNetwork
    genomes = [random_genome(seed) for seed in range(1000)]
    wiring = wire(Genes.from_genomes(genomes), INPUTS, OUTPUTS, feed_forward)
    observations = np.random.default_rng(0).normal(size=(6, INPUTS)).tolist()
    for index, genome in enumerate(genomes):
        reference = network.create(genome, SimpleNamespace(genome_config=DEFINED))
        expected = [reference.activate(observation) for observation in observations]
        assert list(interpret(wiring, index, feed_forward, observations)) == expected
        assert wiring.sigmoid_outputs[index] == all(genome.nodes[k].activation == "sigmoid" for k in (0, 1))
    assert wiring.most_links == np.diff(wiring.first_link).max()
    assert all(array.flags.c_contiguous for array in wiring[:-2])


@pytest.mark.parametrize(("inputs", "outputs"), [(1, OUTPUTS), (INPUTS, 3)])
def test_genomes_of_other_sizes_are_refused(inputs, outputs):
    with pytest.raises(UserError, match="does not fit"):
        wire(Genes.from_genomes(map(random_genome, range(20))), inputs, outputs, True)


def test_an_empty_batch_has_no_nodes():
    assert wire(Genes.from_genomes([]), INPUTS, OUTPUTS, True).first_node.tolist() == [0]


def test_batches_keep_their_genomes_through_every_conversion():
    genomes = [random_genome(seed, ("tanh", f"own{seed % 3}")) for seed in range(30)]
    expected = [contents(genome) for genome in genomes]
    genes = Genes.from_genomes(genomes)
    stored = [json.loads(json.dumps(genes.to_json(index))) for index in range(len(genes))]
    for same in (
        genes,
        pickle.loads(pickle.dumps(genes)),
        Genes.concatenate([genes[:7], genes[7:7], genes[np.arange(7, 30)]]),
        Genes.concatenate([Genes.from_json(data, INPUTS, OUTPUTS) for data in stored]),
    ):
        assert [contents(genome) for genome in same.to_genomes()] == expected
    assert list(zip(*genes.sizes(), strict=True)) == [genome.size() for genome in genomes]
    assert genes.function_names() == ({"tanh", "own0", "own1", "own2"}, set(AGGREGATIONS))


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("nodes", {"key": 0}, "same key"),
        ("nodes", {"key": -1}, "negative key"),
        ("nodes", {"key": 2**70}, "nodes.2.key"),
        ("nodes", {"key": 7, "bias": float("nan")}, "not finite"),
        ("connections", {"from": -4}, "3 inputs"),
        ("connections", {"to": -1}, "node that it lacks"),
        ("connections", {}, "twice"),
        ("connections", {"weight": "1"}, "connections.1.weight"),
    ],
)
def test_a_bad_gene_is_named(part, change, message):
    node = {"bias": 0, "response": 1, "activation": "tanh", "aggregation": "sum"}
    link = {"from": -1, "to": 0, "weight": 1, "enabled": True}
    data = {"nodes": [{"key": 0, **node}, {"key": 1, **node}], "connections": [link]}
    data[part].append(data[part][0] | change)
    with pytest.raises(UserError, match=message):
        Genes.from_json(data, INPUTS, OUTPUTS)


@given(st.randoms(), st.none() | st.integers() | st.floats() | st.text(max_size=3) | st.lists(st.none()))
def test_damaged_json_is_refused_or_stays_inside_its_slots(rng, value):
    data = Genes.from_genomes([random_genome(rng.randrange(100))]).to_json(0)
    damaged = rng.choice([data, *data["nodes"], *data["connections"]])
    damaged[rng.choice(list(damaged))] = value
    try:
        genes = Genes.from_json(data, INPUTS, OUTPUTS)
    except UserError:
        return
    wiring = wire(genes, INPUTS, OUTPUTS, False)
    assert {*wiring.source, *wiring.slot} <= set(range(wiring.slots))
