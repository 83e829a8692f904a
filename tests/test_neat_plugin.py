"""The plugin against neat-python's own networks and a plain Gymnasium loop."""

import json
import math
import random
from pathlib import Path

import gymnasium as gym
import neat
import numpy as np
import pytest
from helpers import Toy, command, quick_run

import evoarena
from evoarena.agents.interface import Interface
from evoarena.agents.neat_agent import Neat
from evoarena.agents.neat_genes import ACTIVATIONS, AGGREGATIONS, Genes
from evoarena.neat import Evaluator, Reporter, load_config, to_policy

GENERAL = Path(__file__).parent.parent / "neat_configs/general.cfg"
WILD = {
    "activation_default": "random",
    "activation_options": ACTIVATIONS,
    "aggregation_default": "random",
    "aggregation_options": AGGREGATIONS,
    "response_init_stdev": 0.5,
    "enabled_mutate_rate": 0.1,
    "node_add_prob": 0.6,
    "conn_add_prob": 1,
    "conn_delete_prob": 0.3,
}


def mutated_genomes(config, count, seed):
    config.pop_size = count
    genomes = list(neat.Population(config, seed=seed).population.values())
    for genome in genomes:
        for _ in range(random.randrange(20)):
            genome.mutate(config.genome_config)
    return genomes


def network(genome, config):
    kind = neat.nn.FeedForwardNetwork if config.genome_config.feed_forward else neat.nn.RecurrentNetwork
    return kind.create(genome, config)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("feed_forward", [True, False])
def test_random_genomes_give_neat_pythons_outputs(feed_forward, seed):
    config = load_config(GENERAL, Toy, settings=WILD | {"feed_forward": feed_forward})
    genomes, env, rng = mutated_genomes(config, 100, seed), Toy(), np.random.default_rng(seed)
    agent = Neat.for_config(Interface(env.observation_space, env.action_space), config)
    players, networks = (
        agent.players(Genes.from_genomes(genomes), 100),
        [network(each, config) for each in genomes],
    )
    for lane in range(100):
        players.seat(lane, lane)
    for _ in range(6):
        inputs = rng.normal(0, 2, (100, 3)) * (rng.random((100, 3)) > 0.1)
        players.act(inputs)
        for lane, outputs in enumerate(players.blocks.read("outputs")):
            try:
                expected = networks[lane] and networks[lane].activate(inputs[lane].tolist())
            except OverflowError:  # where neat-python raises, we go on with infinity
                networks[lane] = None
            if networks[lane]:
                np.testing.assert_allclose(outputs, expected, rtol=1e-9, atol=1e-9)
    assert sum(map(bool, networks)) > 80


def plain_fitness(genome, config, env, seeds):
    space, returns = env.action_space, []
    all_sigmoid = all(genome.nodes[key].activation == "sigmoid" for key in config.genome_config.output_keys)
    for seed in seeds:
        net, total, done = network(genome, config), 0.0, False
        observation, _ = env.reset(seed=seed)
        while not done:
            outputs = np.array(net.activate(observation.tolist()))
            if isinstance(space, gym.spaces.Box):
                action = (space.low + (space.high - space.low) * outputs if all_sigmoid else outputs).astype(
                    "f4"
                )
            else:
                action = int(outputs.argmax() if len(outputs) > 1 else outputs[0] > 0.5 * all_sigmoid)
            observation, reward, terminated, truncated, _ = env.step(action)
            total, done = total + reward, terminated or truncated
        returns.append(total)
    return np.mean(returns)


@pytest.mark.parametrize("feed_forward", [True, False])
@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
@pytest.mark.parametrize("env_id", ["TargetGame-v0", "Forager-v0", "Dots-v0", "CartPole-v1"])
def test_the_evaluator_gives_a_plain_loops_fitnesses(env_id, activation, feed_forward):
    # Large weights saturate the outputs, where ties decide the action.
    settings = {"activation_default": activation, "feed_forward": feed_forward, "weight_init_stdev": 5}
    config = load_config(
        GENERAL, env_id, settings=settings | ({"num_outputs": 1} if "Pole" in env_id else {})
    )
    genomes = mutated_genomes(config, 12, seed=1)
    before = random.getstate()
    Evaluator(env_id, seeds=[1, 2, 3], workers=1)(list(enumerate(genomes)), config)
    assert random.getstate() == before
    expected = [plain_fitness(genome, config, gym.make(env_id), [1, 2, 3]) for genome in genomes]
    assert [genome.fitness for genome in genomes] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_users_own_functions_take_the_slower_path(tmp_path, capsys, workers):
    settings = {
        "activation_options": "tanh softsign",
        "activation_default": "random",
        "aggregation_options": "sum half",
    }
    config = load_config(GENERAL, "Dots-v0", settings=settings)
    config.genome_config.add_activation("softsign", lambda z: z / (1 + abs(z)))
    config.genome_config.add_aggregation("half", lambda terms: sum(terms) / 2)
    genomes = mutated_genomes(config, 8, seed=0)
    with Evaluator("Dots-v0", seeds=[5], workers=workers) as evaluate:
        evaluate(list(enumerate(genomes)), config)
    assert "slower path" in capsys.readouterr().out
    assert [each.fitness for each in genomes] == [
        plain_fitness(each, config, gym.make("Dots-v0"), [5]) for each in genomes
    ]

    genomes[0].nodes[0].activation = "softsign"
    to_policy(genomes[0], config, "Dots-v0").save(tmp_path / "own.json")
    with pytest.raises(evoarena.UserError, match="add_activation"):
        evoarena.load(tmp_path / "own.json")
    assert evoarena.load(tmp_path / "own.json", config=config).act(np.zeros(9)).shape == (2,)


def test_without_seeds_each_generation_gets_new_shared_episodes():
    config = load_config(GENERAL, "TargetGame-v0")
    genome = mutated_genomes(config, 2, seed=3)[0]
    fitnesses = []
    for evaluate in [Evaluator("TargetGame-v0", episodes=50)] * 2 + [Evaluator("TargetGame-v0", episodes=50)]:
        evaluate([(0, genome)], config)
        fitnesses.append(genome.fitness)
    assert fitnesses[0] == fitnesses[2] != fitnesses[1]


def test_a_config_of_the_wrong_size_is_refused():
    config = load_config(GENERAL, "Dots-v0")
    with pytest.raises(evoarena.UserError, match="num_inputs = 20, not 9"):
        neat.Population(config).run(Evaluator("TargetGame-v0"), 1)


def test_the_reporter_works_beside_neat_pythons_own_and_changes_nothing(tmp_path):
    def evolve(*reporters):
        population = neat.Population(load_config(GENERAL, "Dots-v0"), seed=1)
        for reporter in reporters:
            population.add_reporter(reporter)
        population.run(Evaluator("Dots-v0", episodes=2), 6)
        return [str(genome) for genome in population.population.values()]

    reporter = Reporter("Dots-v0", out=tmp_path / "run", settings={"validate_every": 2, "test_episodes": 20})
    assert evolve(reporter, neat.StdOutReporter(True), neat.StatisticsReporter()) == evolve()
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert (summary["generations"], summary["evaluations"]) == (6, 600) and summary["steps"] > 1200
    assert (
        evoarena.evaluate(tmp_path / "run", episodes=20).mean
        == summary["test"]["mean"]
        == reporter.run.test.mean
    )
    with pytest.raises(evoarena.UserError, match="your own neat-python script"):
        evoarena.train(resume=tmp_path / "run")

    evolve(Reporter("Dots-v0", out=False), neat.Checkpointer(2, filename_prefix=str(tmp_path / "saved-")))
    restored = neat.Checkpointer.restore_checkpoint(str(tmp_path / "saved-4"))
    assert math.isfinite(restored.run(Evaluator("Dots-v0", episodes=2), 2).fitness)


@pytest.mark.parametrize("env_id", ["Dots-v0", "CartPole-v1"])
def test_public_configs_train(reference_data, env_id):
    configs = [path for path in (reference_data / "neat-configs").glob("*.cfg") if "spiking" not in path.name]
    assert len(configs) >= 14
    for path in configs:
        run = quick_run(env_id, neat_config=path, population=None, episodes=1, generations=2)
        assert run.summary["generations"] == 2 and run.test.mean > -1


def test_a_spiking_config_gets_a_clear_message(reference_data, capsys):
    status, said = command(
        capsys, "train", "--neat-config", reference_data / "neat-configs/upstream_v200_spiking.cfg"
    )
    assert status == 2 and "spiking" in said


@pytest.mark.parametrize(("inputs", "stopped_because"), [(4, "solved"), (2, "steps")])
def test_a_configs_threshold_counts_only_if_its_sizes_fit(tmp_path, inputs, stopped_because):
    (path := tmp_path / "mine.cfg").write_text(
        "[NEAT]\nfitness_threshold = 3.9\npop_size = 20\nseed = 5\n"
        f"[DefaultGenome]\nnum_inputs = {inputs}\nnum_outputs = 1\ninitial_connection = full\n"
    )
    run = quick_run(
        "CartPole-v1", neat_config=path, generations=None, settings={"steps": 600}, out=tmp_path / "run"
    )
    assert run.summary["stopped_because"] == stopped_because
    kept = neat.Config(
        neat.DefaultGenome,
        neat.DefaultReproduction,
        neat.DefaultSpeciesSet,
        neat.DefaultStagnation,
        run.folder / "neat.cfg",
    )
    assert (kept.genome_config.num_inputs, kept.pop_size) == (4, 12)


@pytest.mark.parametrize("path", sorted(GENERAL.parent.glob("*.cfg")), ids=lambda path: path.name)
def test_our_configs_load_in_plain_neat_python(path):
    config = neat.Config(
        neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation, path
    )
    assert config.genome_config.single_structural_mutation in (True, False)


def test_a_reporter_with_only_an_id_picks_its_champion_on_the_runs_level():
    population = neat.Population(load_config(GENERAL, "Dots-v0"), seed=1)
    population.add_reporter(reporter := Reporter("Dots-v0", out=False, settings={"test_episodes": 4}))
    population.run(Evaluator("Dots-v0", episodes=2, env_args={"level": "empty"}), 2)
    assert reporter.champion.about["env_args"] == {"level": "empty"}
