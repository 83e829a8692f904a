"""Each task against a plain restatement of its rules, one transition at a time."""

import json
import math

import gymnasium as gym
import numpy as np
import plain_rules
import pytest

import evoarena
from evoarena.envs.dots_levels import write_level

SEEDS = range(4)


def some_actions(env, seed, noise):
    """Scripted play with noise, which gets to the rules that random play never meets."""
    script, rng = evoarena.load("scripted", env=lambda: env), np.random.default_rng(seed)
    return lambda observation: (script.act(observation) + rng.normal(0, noise, 2)).astype("f4")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("sensed", [4, 7])
def test_target_game(seed, sensed):
    env = gym.make("TargetGame-v0", sensed=sensed)
    observation, _ = env.reset(seed=seed)
    world, choose = env.unwrapped.world, some_actions(env, seed, noise=0.4 * seed)
    targets = np.column_stack([world.target_x, world.target_y]).astype(float)
    assert targets.shape == (40, 2) and np.hypot(*(targets - 0.5).T).min() >= 0.06
    left = targets[:20], targets[20:]
    for turn in range(1, 101):
        position, action = np.array([world.x, world.y]), choose(observation)
        observation, reward, terminated, truncated, _ = env.step(action)
        left, expected, expected_reward = plain_rules.target_game(position, *left, action, sensed)
        np.testing.assert_allclose(observation, expected, atol=1e-5)
        assert (reward, terminated, truncated) == (expected_reward, not left[0], turn == 100)
        if terminated:
            break
    assert len(left[0]) < 15


def test_target_game_takes_a_given_board():
    env = gym.make("TargetGame-v0")
    observation, _ = env.reset(options={"good": [[0.6, 0.5]], "bad": []})
    np.testing.assert_allclose(observation, [0, 0, 0, 0, 0.08 / 0.15, *[0] * 15], atol=1e-6)
    assert [env.step(np.array([3.0, 0.0]))[1:3] for _ in range(2)] == [(0, False), (3, True)]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("env_id", "size", "start_row", "steps", "rewards"),
    [("Forager-v0", 20, 19, 800, (1, 0, 0)), ("Robby-v0", 10, 0, 200, (10, -1, -5))],
)
def test_grids(env_id, size, start_row, steps, rewards, seed):
    env, rng = gym.make(env_id), np.random.default_rng(seed)
    board, row, column = rng.integers(2, size=(size, size)).tolist(), start_row, 0
    observation, _ = env.reset(seed=seed, options={"board": board})
    for step in range(1, steps + 1):
        assert observation.tolist() == plain_rules.grid_view(board, row, column)
        action = rng.integers(min(6, env.action_space.n))
        observation, reward, terminated, truncated, _ = env.step(action)
        row, column, expected_reward = plain_rules.grid(board, row, column, action, rewards)
        assert (reward, terminated, truncated) == (expected_reward, False, step == steps)


@pytest.mark.parametrize(("env_id", "ends"), [("Forager-v0", True), ("Robby-v0", False)])
def test_only_forager_ends_with_the_last_food(env_id, ends):
    env = gym.make(env_id, width=1, height=1)
    env.reset(options={"board": [[1]]})
    assert env.step(0)[2] is ends


def test_robbys_random_move_goes_each_way_and_pays_for_walls():
    envs = gym.make_vec("Robby-v0", 4000)
    envs.reset(seed=0)
    _, rewards, *_ = envs.step(np.full(4000, 6))
    rows, columns = (envs.worlds.blocks.read(name) for name in ("row", "column"))
    np.testing.assert_array_equal(rewards, np.where(rows + columns == 0, -5, 0))
    np.testing.assert_allclose([rows.mean(), columns.mean()], 0.25, atol=0.03)


@pytest.mark.parametrize(("layout", "agreeing"), [("uniform", (0.45, 0.55)), ("patches", (0.7, 1))])
def test_half_the_squares_hold_food_and_patches_clump(layout, agreeing):
    env, boards = gym.make("Forager-v0", layout=layout), []
    for seed in range(30):
        env.reset(seed=seed)
        boards.append(env.unwrapped.board(env.unwrapped.world))
    boards = np.array(boards)
    assert boards.mean() == pytest.approx(0.5, abs=0.03)
    assert agreeing[0] < (boards[:, 1:] == boards[:, :-1]).mean() < agreeing[1]


def as_our_digits(published):
    """Mitchell lists the situation's parts and the actions in other orders."""
    if published["env"] == "Forager-v0":
        return published["digits"]
    ours = ["eat", "up", "right", "down", "left", "stay", "random"]
    actions = np.array([ours.index(published["actions"][int(digit)]) for digit in published["digits"]])
    return "".join(map(str, np.einsum("udrlh->ldruh", actions.reshape([3] * 5)).ravel()))


@pytest.mark.parametrize("name", ["oxbury_zombie", "mitchell_by_hand", "mitchell_evolved"])
def test_published_tables_get_their_returns(reference_data, name):
    published = json.loads((reference_data / "data/published_tables.json").read_text())[name]
    policy = evoarena.load(as_our_digits(published), env=published["env"])
    score = evoarena.evaluate(policy, episodes=10_000)
    assert str(policy) == as_our_digits(published)
    # The published figures are rounded, and are samples too.
    assert abs(score.mean - published["mean_return"]) < 0.5 + (score.high - score.low)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("level", ["empty", "wall", "slalom", "random"])
def test_dots(level, seed):
    env = gym.make("Dots-v0", level=level, compass=True)
    observation, _ = env.reset(seed=seed)
    world, choose = env.unwrapped.world, some_actions(env, seed, noise=0.7 * seed)
    walls = world.walls.reshape(-1, 4).astype(float)
    assert (world.x, world.y, world.speed) == (975, 775, 0) and 180 <= world.heading <= 270
    has_seen_goal, covered, total = bool(observation[8]), 0, 0
    for step in range(1, 401):
        action = choose(observation).clip(-1, 1)
        before = np.array([world.x, world.y]), world.heading, world.speed
        observation, reward, terminated, truncated, info = env.step(action)
        position, heading, speed, arrived, died = plain_rules.dots(*before, action.astype(float), walls)
        np.testing.assert_allclose(observation, plain_rules.dots_view(position, heading, walls), atol=1e-4)
        has_seen_goal, covered, total = has_seen_goal or observation[8], covered + speed, total + reward
        assert total == pytest.approx(
            plain_rules.dots_fitness(position, covered, has_seen_goal, arrived, step), abs=1e-6
        )
        assert (terminated, truncated, info["reached"]) == (arrived or died, step == 400, arrived)
        if terminated:
            break


def test_named_levels_have_their_walls():
    for level, walls in {
        "wall": [300, 600, 700, 200],
        "slalom": [650, 800, 650, 250, 350, 0, 350, 550],
    }.items():
        env = gym.make("Dots-v0", **({} if level == "slalom" else {"level": level}))
        env.reset(options={"heading": 90})
        assert env.unwrapped.world.walls[16:].tolist() == walls and env.unwrapped.world.heading == 90


def test_random_levels_differ_and_leave_a_way_to_the_goal():
    envs = gym.make_vec("Dots-v0", 40, level="random")
    envs.reset(seed=0)
    levels = envs.worlds.blocks.read("walls").reshape(40, -1, 4)
    assert len(np.unique(levels, axis=0)) == 40
    points = np.stack(np.meshgrid(np.arange(5, 1000, 10), np.arange(5, 800, 10), indexing="ij"), axis=-1)
    for walls in levels:
        free = np.ones(points.shape[:2], bool)
        for start, span in zip(walls[:, :2], walls[:, 2:] - walls[:, :2], strict=True):
            along = ((points - start) @ span / (span @ span)).clip(0, 1)
            free &= np.linalg.norm(points - start - along[..., None] * span, axis=-1) > 20
        reached = np.zeros_like(free)
        reached[97, 77] = True
        for _ in range(500):
            reached |= free & sum(
                np.roll(reached, shift, axis) for shift in (1, -1) for axis in (0, 1)
            ).astype(bool)
        assert reached[10, 10]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [None, "[[900, 0, 900, 800]]", '{"walls": [[900, 0, 900.0, 800]]}\r\n'])
def test_a_level_file_blocks_the_dot(tmp_path, text, encoding):
    write_level(path := tmp_path / "level.json", [[900, 0, 900, 800]])
    path.write_text(text or path.read_text(), encoding)
    env = gym.make("Dots-v0", level=path)
    env.reset(options={"heading": 180})
    while not env.step(np.array([1.0, 0.0]))[2]:
        pass
    assert 897 < env.unwrapped.world.x < 907.5


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("role", "opponent"), [("cat", "still"), ("mouse", "still"), ("mouse", "scripted")])
def test_cat_and_mouse(role, opponent, seed):
    env, rng, total = gym.make("CatMouse-v0", role=role, opponent=opponent), np.random.default_rng(seed), 0
    env.reset(seed=seed)
    for tick in range(1, 26):
        place, velocity = (
            np.array(getattr(env.unwrapped.world, name), float) for name in ("place", "velocity")
        )
        action = rng.uniform(-1, 1, 2).astype("f4")
        other = (
            2 * (place[2:] - place[:2]) + 2 * (velocity[2:] - velocity[:2])
            if opponent == "scripted"
            else (0, 0)
        )
        place, velocity, tie = plain_rules.animal(
            place, velocity, np.r_[action, other] if role == "cat" else np.r_[other, action]
        )
        observation, reward, terminated, truncated, _ = env.step(action)
        distance, total = abs(place[:2] - place[2:]).sum(), total + reward
        velocity[tie & (observation[4:] == 0)] = 0
        np.testing.assert_allclose(observation, np.r_[place - 1, velocity / 2], atol=1e-6)
        assert total == pytest.approx(4 - distance if role == "cat" else distance, abs=1e-5)
        assert (terminated, truncated) == (False, tick == 25)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("see_velocity", [True, False])
def test_double_pole(see_velocity, seed):
    env, rng = gym.make("DoublePole-v0", see_velocity=see_velocity), np.random.default_rng(seed)
    env.reset()
    state, terminated = np.array([0, 0, math.radians(4), 0, 0, 0]), False
    while not terminated:
        action = rng.uniform(-1, 1, 1).astype("f4") / 10**seed
        observation, reward, terminated, _, _ = env.step(action)
        state = plain_rules.double_pole(state, float(action[0]))
        np.testing.assert_allclose(env.unwrapped.world.state, state, atol=1e-10)
        np.testing.assert_allclose(
            observation, (state / [4.8, 2, 0.52, 2, 0.52, 2])[:: 2 - see_velocity], rtol=1e-6
        )
        assert (reward, terminated) == (1, abs(state[0]) > 2.4 or abs(state[2::2]).max() > math.radians(36))


def test_one_max_pays_the_mean():
    env = gym.make("OneMax-v0")
    env.reset()
    assert env.step(np.arange(8) / 8)[1:3] == (3.5 / 8, True)
