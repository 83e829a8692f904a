import copy
import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from configparser import ConfigParser

import neat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from neat.export import export_network_json

from evoarena.errors import UserError
from evoarena.kernels.compiling import compiled
from evoarena.neat.genetics import (
    Evolution,
    Genome,
    Reproduction,
    SpeciesSet,
    Stagnation,
    population_state,
    restore_population,
)
from evoarena.neat.genetics.reproduction import RECENT_FITNESSES
from evoarena.neat.genetics.set_order import PLACES_PER_KEY, grow, unite

STOCK = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
OURS = (Genome, Reproduction, SpeciesSet, Stagnation)
NUMBER = "init_mean=0 init_stdev=1 replace_rate=0.1 mutate_rate=0.7 mutate_power=0.5 max_value=2 min_value=-2"
SECTIONS = {
    "NEAT": "pop_size=40 fitness_criterion=max fitness_threshold=1e9 reset_on_extinction=True "
    "no_fitness_termination=False",
    "DefaultSpeciesSet": "compatibility_threshold=3",
    "DefaultStagnation": "max_stagnation=6 species_elitism=1 species_fitness_func=mean",
    "DefaultReproduction": "elitism=1 survival_threshold=0.3 min_species_size=1",
    "DefaultGenome": "num_inputs=3 num_outputs=2 num_hidden=0 feed_forward=True initial_connection=full_direct "
    "compatibility_disjoint_coefficient=1 compatibility_weight_coefficient=0.5 conn_add_prob=0.6 "
    "conn_delete_prob=0.2 node_add_prob=0.4 node_delete_prob=0.15 single_structural_mutation=False "
    "activation_mutate_rate=0 activation_options=tanh aggregation_mutate_rate=0 aggregation_options=sum "
    "enabled_default=True enabled_mutate_rate=0.05 "
    + " ".join(f"{name}_{setting}" for name in ("bias", "response", "weight") for setting in NUMBER.split()),
}
VARIANTS = {
    "plain": {},
    "eight inputs": {"num_inputs": 8, "pop_size": 25},
    "wide": {"num_inputs": 20, "pop_size": 25},
    "recurrent": {"feed_forward": False, "num_hidden": 2, "elitism": 0},
    "many nodes": {"num_hidden": 14, "num_outputs": 1, "initial_connection": "partial_direct 0.3"},
    "single and sure": {"single_structural_mutation": True, "initial_connection": "unconnected"},
    "sure": {"structural_mutation_surer": "true", "initial_connection": "fs_neat_nohidden"},
    "one input": {"initial_connection": "fs_neat_hidden", "num_hidden": 1, "species_fitness_func": "max"},
    "no direct links": {"initial_connection": "partial_nodirect 0.5", "num_hidden": 3},
    "extinctions": {"max_stagnation": 1, "species_elitism": 0, "compatibility_threshold": 9},
    "every attribute": {
        "activation_options": "tanh halved relu",
        "activation_mutate_rate": 0.2,
        "aggregation_options": "sum first",
        "aggregation_default": "first",
        "aggregation_mutate_rate": 0.2,
        "weight_init_type": "uniform",
        "enabled_default": "random",
        "enabled_rate_to_true_add": 0.2,
        "time_constant_init_stdev": 0.5,
        "time_constant_mutate_rate": 0.3,
        "time_constant_mutate_power": 0.1,
    },
}


def halved(value):
    return value / 2


def first(values):
    return next(iter(values), 0.0)


@pytest.fixture(scope="module")
def make_config(tmp_path_factory):
    path = tmp_path_factory.mktemp("genetics") / "neat.cfg"

    def make(types=OURS, **changes):
        sections = {name: dict(item.split("=") for item in text.split()) for name, text in SECTIONS.items()}
        for key, value in changes.items():
            next((keys for keys in sections.values() if key in keys), sections["DefaultGenome"])[key] = value
        sections[types[0].__name__] = sections.pop("DefaultGenome")
        parser = ConfigParser()
        parser.read_dict(sections)
        with path.open("w") as file:
            parser.write(file)
        config = neat.Config(*types, path)
        config.genome_config.add_activation("halved", halved)
        config.genome_config.add_aggregation("first", first)
        return config

    return make


def score(genome, config=None):
    """Rounded, so that there are ties. It reads a copy, which leaves a packed genome packed."""
    return round(sum(link.weight for link in copy.copy(genome).connections.values() if link.enabled), 1)


def assign_scores(genomes, config):
    for _, genome in genomes:
        genome.fitness = score(genome)


def snapshot(population):
    genomes = [copy.copy(genome) for genome in population.population.values()]
    return (
        [
            (g.key, [dict(vars(gene)) for gene in (*g.nodes.values(), *g.connections.values())])
            for g in genomes
        ],
        [
            (key, one.representative.key, list(one.members), one.last_improved, one.adjusted_fitness)
            for key, one in population.species.species.items()
        ],
    )


def history(population, generations, evaluate=assign_scores):
    snapshots = []
    for _ in range(generations):
        population.run(evaluate, 1)
        snapshots.append((snapshot(population), random.getstate()))
    return snapshots


def advance(evolution, generations):
    for _ in range(generations):
        evolution.advance(np.array([score(genome) for genome in evolution.genes().to_genomes()]))
    return snapshot(evolution.population)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_same_seed_gives_neat_pythons_populations(make_config, variant):
    expected = history(neat.Population(make_config(STOCK, **VARIANTS[variant]), seed=1), 30)
    population = neat.Population(make_config(**VARIANTS[variant]), seed=1)
    assert history(population, 30) == expected
    assert all(genome.packed for genome in population.population.values())


@pytest.mark.parametrize("name", ["xor", "ctrnn", "lander", "memory_recurrent"])
def test_neat_pythons_example_configs_give_its_populations(reference_data, tmp_path, name):
    text = (reference_data / "neat-configs" / f"upstream_v200_{name}.cfg").read_text()
    (tmp_path / "neat.cfg").write_text(text.replace("[LanderGenome]", "[DefaultGenome]"))
    configs = [neat.Config(*types, tmp_path / "neat.cfg") for types in (STOCK, OURS)]
    expected, ours = (history(neat.Population(config, seed=2), 4) for config in configs)
    assert ours == expected


@compiled
def union_order(keys, middle, table):
    return unite(keys, middle, len(keys), grow(keys, 0, middle, table), table)[0]


def test_sets_have_cpythons_order():
    rng = random.Random(0)
    for _ in range(3000):
        numbers = range(-40, rng.choice([60, 1000, 10**6]))
        left, right = (rng.sample(numbers, rng.randrange(rng.choice([1, 10, 100]))) for _ in range(2))
        keys = np.array(left + right, np.int64)
        size = union_order(
            keys, len(left), np.empty(PLACES_PER_KEY * max(len(left), len(right), 1), np.int64)
        )
        assert keys[:size].tolist() == list(set(left) | set(right))


def test_edits_to_genomes_are_inherited_as_in_neat_python(make_config):
    def edit_and_score(genomes, config):
        for key, genome in genomes[::3]:
            genome.nodes[0].bias = 0.25
            genome.connections = dict(list(genome.connections.items())[1:])
            for source, target in ((0, 1), (1, 0))[: key % 3]:  # two of them make a cycle
                genome.add_connection(config.genome_config, source, target, 1.0, True)
        assign_scores(genomes, config)

    expected, ours = (
        history(neat.Population(make_config(types), seed=3), 15, edit_and_score) for types in (STOCK, OURS)
    )
    assert ours == expected


class Jittery:
    def mutate(self, config):
        super().mutate(config)
        self.nodes[0].bias = random.random()

    def distance(self, other, config):
        return 1.2 * super().distance(other, config)


@pytest.mark.parametrize("base", [neat.DefaultGenome, Genome])
def test_a_users_own_genome_keeps_its_methods(make_config, base):
    plain = neat.Population(make_config((type("Own", (Jittery, neat.DefaultGenome), {}), *STOCK[1:])), seed=4)
    expected = history(plain, 8)
    config = make_config((type("Own", (Jittery, base), {}), *OURS[1:]))
    before = random.getstate()
    assert advance(Evolution(config, 4), 8) == expected[-1][0]
    assert random.getstate() == before


@pytest.mark.parametrize(
    "changes",
    [
        {"num_hidden": 5, "compatibility_threshold": 0.5, "elitism": 2},
        {"pop_size": 2, "min_species_size": 3, "num_hidden": 5},
        {"min_species_size": 0, "elitism": 0, "compatibility_threshold": 0},
    ],
)
@pytest.mark.parametrize("spread", [0, 1])
def test_too_many_species_leave_the_population_its_size(make_config, changes, spread):
    evolution = Evolution(make_config(**changes), 5)
    size = evolution.config.pop_size
    for _ in range(12):
        evolution.advance(np.arange(size) * spread)
        assert len(evolution.genes()) == len(evolution.species_ids()) == size


def test_a_surplus_is_taken_over_several_rounds(make_config):
    reproduction = neat.Population(make_config()).reproduction
    assert reproduction._adjust_spawn_exact([2] * 10 + [133], 150, 2) == [2] * 10 + [130]


def test_records_do_not_grow_with_generations(make_config):
    evolution = Evolution(make_config(pop_size=10, compatibility_threshold=99), 6)
    for generation in range(3 * RECENT_FITNESSES):
        evolution.advance(np.full(10, -generation))
    (species,) = evolution.population.species.species.values()
    assert len(species.fitness_history) == RECENT_FITNESSES + 2
    assert (max(species.fitness_history), species.last_improved) == (0, 0)
    assert evolution.population.reproduction.ancestors.keys() == evolution.population.population.keys()


def test_neat_pythons_tools_work(make_config, tmp_path, capsys):
    config = make_config()
    population, statistics = neat.Population(config, seed=7), neat.StatisticsReporter()
    for reporter in (neat.StdOutReporter(True), statistics, neat.Checkpointer(2, None, f"{tmp_path}/at")):
        population.add_reporter(reporter)
    winner = population.run(assign_scores, 4)
    assert "Mean genetic distance" in capsys.readouterr().out
    assert winner.size() == statistics.best_genome().size()
    assert winner.packed
    assert b"evoarena" not in pickle.dumps(winner)
    network = neat.nn.FeedForwardNetwork.create(winner, config)
    assert json.loads(export_network_json(network))["network_type"] == "feedforward"

    restored = neat.Checkpointer.restore_checkpoint(f"{tmp_path}/at4")
    assert snapshot(restored) == snapshot(population)
    with neat.ParallelEvaluator(1, score) as evaluator:
        best = restored.run(evaluator.evaluate, 2)
    assert best.fitness == score(best)
    assert isinstance(restored.reproduction, Reproduction)


def test_evolutions_in_threads_share_neither_config_nor_stream(make_config):
    expected = history(neat.Population(make_config(STOCK), seed=8), 10)[-1][0]
    config, before = make_config(STOCK), random.getstate()
    config.seed = 99
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda seed: advance(Evolution(config, seed), 10), [8, 8])) == [expected] * 2
    assert random.getstate() == before
    assert config.genome_config.node_indexer is None


def through_json(value):
    if isinstance(value, dict):
        return {key: through_json(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        assert value.dtype.kind in "ifb"
        return value.copy()
    return json.loads(json.dumps(value, allow_nan=False))


@pytest.mark.parametrize("variant", ["every attribute", "extinctions"])
def test_an_evolution_restored_at_every_generation_is_unchanged(make_config, variant):
    config = make_config(**VARIANTS[variant])
    evolution = Evolution(config, 9)
    for _ in range(12):
        state, evolution = through_json(evolution.state()), Evolution(config, 0)
        evolution.restore(state)
        ending = advance(evolution, 1)
    assert ending == advance(Evolution(config, 9), 12)


def test_a_population_resumes_exactly_and_saving_changes_nothing(make_config):
    expected = history(neat.Population(make_config(elitism=0), seed=10), 10)[5:]
    population = neat.Population(make_config(elitism=0), seed=10)
    best = population.run(assign_scores, 5)
    state = through_json(population_state(population))
    assert history(population, 5) == expected
    config = make_config(elitism=0)
    config.seed = 11
    restored = restore_population(config, state)
    assert (restored.best_genome.key, restored.best_genome.fitness) == (best.key, best.fitness)
    assert history(restored, 5) == expected


def test_a_state_for_other_sizes_or_functions_is_refused(make_config):
    state = Evolution(make_config(**VARIANTS["every attribute"]), 0).state()
    with pytest.raises(UserError, match="2 inputs"):
        Evolution(make_config(num_inputs=2), 0).restore(state)
    state["genes"]["activations"] = ["halfed"]
    with pytest.raises(UserError, match="Did you mean halved"):
        Evolution(make_config(), 0).restore(state)


def places(state):
    for key, value in state.items():
        yield state, key
        if isinstance(value, dict):
            yield from places(value)


@given(st.integers(0, 2**32))
def test_a_damaged_state_is_refused_or_runs(make_config, seed):
    rng, evolution = random.Random(seed), Evolution(make_config(pop_size=12), 0)
    advance(evolution, 3)
    intact = evolution.state()
    for _ in range(20):
        state = through_json(intact)
        holder, key = rng.choice(list(places(state)))
        value, number = holder[key], rng.choice([-9, -1, 0, 1, 5, 2**40, 2**62])
        if isinstance(value, np.ndarray) and rng.random() < 0.8:
            holder[key] = value.astype(np.result_type(value, np.int64))
            holder[key][rng.randrange(len(value))] = number
            holder[key] = rng.choice([holder[key], holder[key], value[1:], value[::-1], value[None]])
        else:
            holder[key] = rng.choice([None, "text", number, {}, []])
        try:
            evolution.restore(state)
        except UserError:
            continue
        advance(evolution, 2)
        assert len(evolution.genes()) == 12
