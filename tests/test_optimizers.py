import numpy as np
import pytest

from evoarena.agents.agent import GenomeSpace
from evoarena.optimizers import optimizer_class
from evoarena.optimizers.es import centred_ranks

REAL, CHOICES = GenomeSpace(np.ones(20)), GenomeSpace(np.ones(60), choices=5)


@pytest.mark.parametrize("name", ["hill", "ga", "es", "cma"])
def test_each_finds_the_bottom_of_a_bowl(name):
    optimizer, target = optimizer_class(name)(REAL, 33, 0, {}), np.linspace(-2, 2, 20)
    for _ in range(400):
        optimizer.tell(-(misses := ((optimizer.ask() - target) ** 2).sum(axis=1)))
    assert misses.min() < 0.2


@pytest.mark.parametrize("name", ["hill", "ga"])
def test_discrete_genomes_find_a_given_string(name):
    optimizer, target = optimizer_class(name)(CHOICES, 50, 0, {"mutation_rate": 0.02}), np.arange(60) % 5
    for _ in range(200):
        optimizer.tell(right := (optimizer.ask() == target).sum(axis=1))
    assert right.max() == 60


def test_the_hill_climber_keeps_its_parent_on_a_tie():
    climber = optimizer_class("hill")(REAL, 2, 0, {"mutation_rate": 1})
    parent = climber.ask()[0].copy()
    climber.tell(np.zeros(2))
    assert (climber.ask()[0] == parent).all() and (climber.ask()[1] != parent).all()


def test_elites_survive_and_children_change_parent_at_the_crossover_points():
    settings = {
        "elites": 2,
        "mutation_rate": 0,
        "crossover_rate": 1,
        "crossover_points": 3,
        "parent_share": 0.02,
    }
    ga = optimizer_class("ga")(REAL, 100, 0, settings | {"tournament": 1})
    parents = ga.ask()[[99, 98]]
    ga.tell(np.arange(100))
    from_first = ga.ask() == parents[0]
    np.testing.assert_array_equal(ga.ask()[:2], parents)
    assert (from_first | (ga.ask() == parents[1])).all() and np.diff(from_first).sum(axis=1).max() == 3


def test_mutations_have_their_rate_and_shrink():
    settings = {"mutation_rate": 0.25, "sigma": 0.5, "shrink_to": 0.1, "shrink_generations": 10}
    climber, steps = optimizer_class("hill")(REAL, 1000, 0, settings), []
    for _ in range(12):
        climber.tell(np.zeros(1000))
        steps.append(climber.ask()[1:] - climber.ask()[0])
    assert np.mean(np.array(steps) != 0) == pytest.approx(0.25, abs=0.01)
    assert [step[step != 0].std() for step in (steps[0], steps[-1])] == pytest.approx([0.5, 0.05], rel=0.05)


def test_a_restart_brings_new_genomes_and_full_steps():
    settings = {"mutation_rate": 1, "shrink_to": 0.01, "shrink_generations": 4, "restart_every": 5}
    climber, spreads = optimizer_class("hill")(REAL, 1000, 0, settings), []
    for _ in range(6):
        climber.tell(np.zeros(1000))
        spreads.append(climber.ask().std(axis=0).mean())
    assert spreads == pytest.approx([0.1, 0.0316, 0.01, 0.00316, 1, 0.1], rel=0.05)


def test_the_spread_of_a_gene_that_matters_narrows():
    strategy = optimizer_class("es")(REAL, 100, 0, {"sigma_rate": 0.5, "start": "zeros"})
    for _ in range(100):
        strategy.tell(-abs(strategy.ask()[:, 0]))
    assert strategy.spreads[0] < 0.1 and strategy.spreads[1:].min() > 0.4


def test_equal_scores_share_a_rank():
    assert centred_ranks(np.array([5, 1, 1, 9, 7])).tolist() == [0, -0.375, -0.375, 0.5, 0.25]
