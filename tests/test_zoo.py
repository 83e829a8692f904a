import pytest

import evoarena
from evoarena.envs import TASK_IDS
from evoarena.runs.champions import zoo, zoo_contents


def test_each_task_has_a_champion_and_each_champion_an_entry():
    assert set(zoo()) == set(zoo_contents())
    assert {path.parent.name for path in zoo().values()} == set(TASK_IDS)


@pytest.mark.parametrize("name", zoo())
def test_a_champion_gets_its_score_and_beats_random_play(name):
    entry, policy = zoo_contents()[name], evoarena.load(name)
    assert f"--env {policy.about['env']} --agent {policy.agent.name} " in entry["command"]
    score = evoarena.evaluate(policy, episodes=entry["episodes"])
    # Another C library may round a last bit otherwise, and so change a few episodes.
    assert score.mean == pytest.approx(entry["score"], abs=0.001 + (score.high - score.low) / 2)
    assert score.low > evoarena.evaluate("random", policy.about["env"], 100).high
