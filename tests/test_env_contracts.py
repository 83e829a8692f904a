"""What Gymnasium promises of an env, for each registered task."""

import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.spaces import Discrete
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from evoarena import UserError
from evoarena.envs import TASK_IDS

# Arguments that take other paths through the rules: random numbers in a step, early ends, other sizes.
VARIANTS = [
    ("TargetGame-v0", {"good_targets": 2, "bad_targets": 0, "sensed": 5, "reach": 0.3}),
    ("Forager-v0", {"width": 2, "height": 1}),
    ("Forager-v0", {"layout": "patches"}),
    ("Dots-v0", {"level": "random", "compass": True, "acceleration": 10, "turn": 120}),
    ("CatMouse-v0", {"role": "mouse", "opponent": "random", "see_velocity": False}),
    ("DoublePole-v0", {"see_velocity": False}),
]
OPTIONS = {
    "TargetGame-v0": {"good": [[0.55, 0.5], [0.1, 0.9]], "bad": [[0.5, 0.42]]},
    "Forager-v0": {"board": np.eye(20)},
    "Robby-v0": {"board": np.eye(10)},
    "Dots-v0": {"heading": 45},
    "CatMouse-v0": {"cat": [0, 0], "mouse": [2, 1]},
}
COUNT = 19  # a whole block of lanes and part of another
LIMIT = 13

every_task = pytest.mark.parametrize("env_id", TASK_IDS)
every_variant = pytest.mark.parametrize(
    ("env_id", "arguments"), [(env_id, {}) for env_id in TASK_IDS] + VARIANTS
)
every_mode = pytest.mark.parametrize("mode", AutoresetMode)
every_way_to_copy = pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["deepcopy", "pickle"]
)


def random_actions(space, count, seed=0):
    space = copy.deepcopy(space)
    space.seed(seed)
    return [space.sample() for _ in range(count)]


def play(env, steps, seed=0):
    """All that a single env returns under random actions, unseeded resets included."""
    results = []
    for action in random_actions(env.action_space, steps, seed):
        results.append(step := env.step(action))
        if step[2] or step[3]:
            results.append(env.reset())
    return results


def play_vector(envs, steps, seed=0):
    results = []
    for actions in random_actions(envs.action_space, steps, seed):
        results.append(step := envs.step(actions))
        ended = step[2] | step[3]
        if envs.metadata["autoreset_mode"] is AutoresetMode.DISABLED and ended.any():
            results.append(envs.reset(options={"reset_mask": ended}))
    return results


def assert_same(ours, theirs):
    """Equal to the last bit, and in types, dtypes and keys."""
    assert type(ours) is type(theirs)
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        assert_same(list(ours.values()), [theirs[key] for key in ours])
    elif isinstance(ours, list | tuple) or getattr(ours, "dtype", None) == np.dtype(object):
        for own, other in zip(ours, theirs, strict=True):
            assert_same(own, other)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


def native_and_sync(env_id, mode=AutoresetMode.NEXT_STEP, count=COUNT, **arguments):
    arguments = {"max_episode_steps": LIMIT, **arguments}
    native = gym.make_vec(env_id, count, autoreset_mode=mode, **arguments)
    assert type(native).__name__ == "TaskVectorEnv"
    sync = gym.vector.SyncVectorEnv([lambda: gym.make(env_id, **arguments)] * count, autoreset_mode=mode)
    return native, sync


def unusable_actions(space):
    if isinstance(space, Discrete):
        return [-1, int(space.n), 0.5, np.nan, "up", None, [0, 1], 10**30]
    wrong_numbers = [np.full(space.shape, value) for value in (np.nan, np.inf, -np.inf, 1e30)]
    return [*wrong_numbers, np.zeros(space.shape[0] + 1), np.zeros((1, *space.shape)), "up", None, 0.0]


def test_importing_registers_the_ids_and_loads_nothing_heavy():
    code = (
        "import sys, gymnasium, evoarena; gymnasium.spec('Dots-v0');"
        "print({'numba', 'matplotlib', 'pygame', 'pettingzoo'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


# One env


@every_variant
def test_gymnasiums_checker_has_no_complaint(env_id, arguments, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gym.make(env_id, **arguments).unwrapped
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        if env_id == "Dataset-v0":  # a predicted number is in standard deviations, which reach past 1
            warnings.filterwarnings("ignore", ".*symmetric and normalized")
        check_env(env)
    assert [str(each.message) for each in complaints if "gymnasium" in each.filename] == []


@every_variant
def test_results_have_the_promised_types_and_stay_inside_finite_spaces(env_id, arguments):
    env = gym.make(env_id, **arguments)
    assert env.observation_space.is_bounded()
    assert isinstance(env.action_space, Discrete) or env.action_space.is_bounded()
    for observation, *figures, info in [env.reset(seed=1), *play(env, 300)]:
        assert observation in env.observation_space
        assert [type(figure) for figure in figures] in ([], [float, bool, bool])
        assert info.keys() == env.unwrapped.measures.keys()


@every_variant
def test_a_seed_decides_all_episodes_that_follow_whatever_came_before(env_id, arguments):
    fresh, used = (gym.make(env_id, max_episode_steps=LIMIT, **arguments) for _ in range(2))
    used.reset(seed=99)
    play(used, 20, seed=5)
    assert_same([fresh.reset(seed=3), *play(fresh, 60)], [used.reset(seed=np.int64(3)), *play(used, 60)])


@every_task
def test_seeds_and_unseeded_resets_give_other_episodes(env_id):
    env = gym.make(env_id)

    def episode(seed):
        return pickle.dumps([env.reset(seed=seed), *play(env, 30)])

    different = {episode(seed) for seed in (0, None, None, 1, 2)}
    assert len(different) == 5 or env.unwrapped.nothing_held_out


@every_task
def test_a_generator_put_into_np_random_seeds_the_next_episode(env_id):
    envs = [gym.make(env_id) for _ in range(2)]
    for seed, env in enumerate(envs):
        env.reset(seed=seed)
        env.np_random = np.random.default_rng(7)
    assert_same(*([env.reset(), *play(env, 10)] for env in envs))


@every_variant
@every_way_to_copy
def test_a_copy_goes_on_from_the_same_step_and_shares_nothing(env_id, arguments, duplicate):
    env = gym.make(env_id, max_episode_steps=LIMIT, **arguments)
    env.reset(seed=4)
    play(env, 3)
    twin = duplicate(env)
    expected = play(env, 40, seed=1)
    del env
    assert_same(play(twin, 40, seed=1), expected)


@every_task
def test_results_belong_to_the_caller(env_id):
    env, undisturbed = gym.make(env_id), gym.make(env_id)
    kept = [env.reset(seed=2), *play(env, 5)]
    assert_same(kept, [undisturbed.reset(seed=2), *play(undisturbed, 5)])
    assert len({id(result[-1]) for result in kept}) == len(kept)
    for index, result in enumerate(kept):
        assert not any(np.shares_memory(result[0], earlier[0]) for earlier in kept[:index])
        result[0][...] = 1
    assert_same(play(env, 5), play(undisturbed, 5))


@every_task
def test_the_time_limit_is_a_truncation(env_id):
    env = gym.make(env_id, max_episode_steps=1)
    env.reset(seed=0)
    bare = copy.deepcopy(env.unwrapped)
    action = random_actions(env.action_space, 1)[0]
    _, _, terminated, truncated, _ = bare.step(action)
    assert not truncated
    assert env.step(action)[2:4] == (terminated, True)


@every_task
def test_common_wrappers_keep_the_rewards(env_id):
    plain = gym.make(env_id, max_episode_steps=LIMIT)
    env = wrappers.RecordEpisodeStatistics(gym.make(env_id, max_episode_steps=LIMIT))
    env = wrappers.FlattenObservation(wrappers.FrameStackObservation(env, 3))
    env = wrappers.NormalizeObservation(wrappers.TimeAwareObservation(env))
    if not isinstance(env.action_space, Discrete):
        env = wrappers.ClipAction(env)
    env = wrappers.Autoreset(wrappers.NormalizeReward(env))
    plain.reset(seed=6)
    env.reset(seed=6)
    total = 0.0
    for action in random_actions(plain.action_space, LIMIT):
        observation, *_, info = env.step(action)
        _, reward, terminated, truncated, _ = plain.step(action)
        total += reward
        assert observation.shape == env.observation_space.shape
        if terminated or truncated:
            break
    assert info["episode"]["r"] == total


@every_task
def test_an_unusable_action_is_refused_and_changes_nothing(env_id):
    env, undisturbed = gym.make(env_id).unwrapped, gym.make(env_id).unwrapped
    with pytest.raises(gym.error.ResetNeeded):
        env.step(env.action_space.sample())
    env.reset(seed=0)
    undisturbed.reset(seed=0)
    for action in unusable_actions(env.action_space):
        with pytest.raises(UserError, match="got the action"):
            env.step(action)
    assert_same(play(env, 10), play(undisturbed, 10))


@every_task
def test_actions_may_be_lists_or_other_dtypes_and_out_of_bounds(env_id):
    env = gym.make(env_id).unwrapped
    space = env.action_space
    far = np.full(space.shape, 1000)
    forms = [1, np.int8(1), np.array(1)] if isinstance(space, Discrete) else [far, far.tolist(), far * 1.0]
    results = [[env.reset(seed=0), env.step(action)] for action in forms]
    assert results[0][1][0] in env.observation_space
    assert_same(results[1:], results[:-1])


@every_task
@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_bad_arguments_and_options_are_named(env_id, make):
    with pytest.raises(UserError, match="colour"):
        make(env_id, colour="red")
    task = gym.make(env_id).unwrapped
    for name, value in task.arguments:
        if isinstance(value, int | float):
            for bad in "plenty", np.nan:
                with pytest.raises(UserError, match=name):
                    make(env_id, **{name: bad})
    env = make(env_id)
    with pytest.raises(UserError, match="colour"):
        env.reset(options={"colour": "red"})
    assert set(task.reset_options) == set(OPTIONS.get(env_id, ()))
    for key in task.reset_options:
        for bad in "plenty", np.zeros((1, 2, 3)), np.full(np.shape(OPTIONS[env_id][key]), np.nan):
            with pytest.raises(UserError, match=key):
                env.reset(options={key: bad})


# The vector env


@every_variant
@every_mode
def test_the_vector_env_equals_sync_vector_env(env_id, arguments, mode):
    native, sync = native_and_sync(env_id, mode, **arguments)
    for name in "num_envs", "observation_space", "action_space", "single_action_space":
        assert getattr(native, name) == getattr(sync, name)
    assert native.metadata["autoreset_mode"] is mode
    assert_same(*([envs.reset(seed=11), *play_vector(envs, 3 * LIMIT)] for envs in (native, sync)))


@every_task
@every_mode
def test_seed_lists_masks_and_options_act_as_in_sync_vector_env(env_id, mode):
    mask, options = np.arange(COUNT) % 3 == 1, OPTIONS.get(env_id, {})
    resets = [
        ([5, 5, 2**40, 2**64 + 1, *range(COUNT - 4)], {}),
        (None, {}),
        ([None if index % 2 else index for index in range(COUNT)], options),
        (None, {"reset_mask": mask}),
        (70, {"reset_mask": ~mask, **options}),
    ]

    def results(envs):
        # Some resets come right after a truncation, and so must cancel the automatic one.
        return [
            [envs.reset(seed=seed, options=dict(given)), *play_vector(envs, steps)]
            for (seed, given), steps in zip(resets, (LIMIT, 2, LIMIT, 4, LIMIT + 2), strict=True)
        ]

    assert_same(*map(results, native_and_sync(env_id, mode)))


@every_task
def test_the_vector_env_has_the_registered_time_limit(env_id):
    limit = gym.spec(env_id).max_episode_steps
    native, sync = (gym.make_vec(env_id, 1, vectorization_mode=how) for how in (None, "sync"))
    steps = limit + 2 if limit < 1_000 else 50
    assert_same(*([envs.reset(seed=0), *play_vector(envs, steps)] for envs in (native, sync)))


@every_task
@every_mode
@every_way_to_copy
def test_a_copy_of_the_vector_env_goes_on_from_the_same_step(env_id, mode, duplicate):
    envs = gym.make_vec(env_id, COUNT, autoreset_mode=mode, max_episode_steps=4)
    envs.reset(seed=4)
    play_vector(envs, 4)
    twin = duplicate(envs)
    expected = play_vector(envs, 10, seed=1)
    del envs
    assert_same(play_vector(twin, 10, seed=1), expected)


@every_task
@every_mode
def test_the_vector_envs_results_belong_to_the_caller(env_id, mode):
    envs, undisturbed = (gym.make_vec(env_id, 16, autoreset_mode=mode, max_episode_steps=3) for _ in range(2))
    envs.reset(seed=0)
    undisturbed.reset(seed=0)
    for seed in range(8):
        results = play_vector(envs, 1, seed)
        assert_same(results, play_vector(undisturbed, 1, seed))
        for *arrays, infos in results:
            for array in *arrays, *(each for each in infos.values() if isinstance(each, np.ndarray)):
                array[...] = 1


@every_task
def test_common_vector_wrappers_give_what_they_give_on_sync_vector_env(env_id):
    def results(envs):
        statistics = wrappers.vector.RecordEpisodeStatistics(envs)
        envs = wrappers.vector.NormalizeReward(wrappers.vector.NormalizeObservation(statistics))
        envs.reset(seed=0)
        return [step[:4] for step in play_vector(envs, 2 * LIMIT)], list(statistics.return_queue)

    ours, theirs = map(results, native_and_sync(env_id, count=3))
    assert len(ours[1]) >= 3
    assert data_equivalence(ours, theirs)


@every_task
def test_async_vector_env_works_under_spawn(env_id):
    spawned = gym.make_vec(f"evoarena:{env_id}", 1, "async", {"context": "spawn"})
    try:
        assert_same(
            *([envs.reset(seed=8), *play_vector(envs, 30)] for envs in (spawned, gym.make_vec(env_id)))
        )
    finally:
        spawned.close()


@every_task
def test_the_vector_env_refuses_unusable_actions_and_changes_nothing(env_id):
    envs, undisturbed = gym.make_vec(env_id, 3), gym.make_vec(env_id, 3)
    envs.reset(seed=0)
    undisturbed.reset(seed=0)
    good = envs.action_space.sample()
    for bad in [good[:2], None, *([*good[:2], each] for each in unusable_actions(envs.single_action_space))]:
        with pytest.raises(UserError, match=r"[aA]ction"):
            envs.step(bad)
    assert_same(play_vector(envs, 5), play_vector(undisturbed, 5))


def test_the_vector_env_explains_misuse():
    for name, bad in ("num_envs", 0), ("num_envs", 10**12), ("max_episode_steps", 0):
        with pytest.raises(UserError, match=name):
            gym.make_vec("Dots-v0", **{name: bad})
    with pytest.raises(UserError, match="SameStep"):
        gym.make_vec("Dots-v0", autoreset_mode="same")
    envs = gym.make_vec("OneMax-v0", 2, autoreset_mode="Disabled")
    actions = envs.action_space.sample()
    for early in lambda: envs.step(actions), lambda: envs.reset(options={"reset_mask": [True, False]}):
        with pytest.raises(gym.error.ResetNeeded):
            early()
    for seed in [1], [1, -1], [1, 0.5], "ab", 0.5:
        with pytest.raises(UserError, match="seed"):
            envs.reset(seed=seed)
    envs.reset(seed=0)
    with pytest.raises(UserError, match="reset_mask"):
        envs.reset(options={"reset_mask": np.array([0, 1])})
    envs.step(actions)
    with pytest.raises(gym.error.ResetNeeded):
        envs.step(actions)
