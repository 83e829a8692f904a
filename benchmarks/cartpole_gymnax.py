"""Evolving an MLP 4-16-2 on the cart-pole: evoarena beside gymnax with evosax, on one core.

    pip install ./examples/cartpole_task gymnax evosax
    python benchmarks/cartpole_gymnax.py

Both run antithetic ES with Adam in float32: 512 candidates, 4 shared episodes each. The limits on the pole and
the track are lifted, so every episode lasts 500 steps. Compiling is left out. evoarena is timed over whole
calls of `train`, validation and a short test included, of which only the training steps count. gymnax steps without
its automatic reset, which would slow it.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import evoarena

POPULATION, EPISODES, STEPS, HIDDEN = 512, 4, 500, 16
NO_LIMIT = 1e9

Train = Callable[[int], None]


def with_evoarena(generations: int) -> None:
    run = evoarena.train(
        "cartpole_task:CompiledCartPole-v0",
        env_args={"track": NO_LIMIT, "fail_degrees": NO_LIMIT},
        agent="mlp", hidden=[HIDDEN], optimizer="es", population=POPULATION, episodes=EPISODES,
        generations=generations, settings={"test_episodes": 16}, workers=1, out=False, quiet=True,
    )  # fmt: skip
    assert run.summary["steps"] == generations * POPULATION * EPISODES * STEPS


def prepare_gymnax() -> Train:
    import gymnax
    import jax
    import jax.numpy as jnp
    import optax
    from evosax.algorithms import Open_ES

    env, rules = gymnax.make("CartPole-v1")
    rules = rules.replace(x_threshold=NO_LIMIT, theta_threshold_radians=NO_LIMIT)
    shapes = {"w1": (4, HIDDEN), "b1": (HIDDEN,), "w2": (HIDDEN, 2), "b2": (2,)}
    mean = {name: jnp.zeros(shape) for name, shape in shapes.items()}
    strategy = Open_ES(
        POPULATION, mean, optimizer=optax.adam(0.03), std_schedule=optax.constant_schedule(0.1)
    )
    settings = strategy.default_params

    def episode(net: Any, key: Any) -> Any:
        def step(carry: Any, _: None) -> Any:
            observation, state, total, live = carry
            action = jnp.argmax(jnp.tanh(observation @ net["w1"] + net["b1"]) @ net["w2"] + net["b2"])
            observation, state, reward, done, _ = env.step_env(key, state, action, rules)
            return (observation, state, total + live * reward, live & ~done), None

        return jax.lax.scan(step, (*env.reset_env(key, rules), 0.0, True), length=STEPS)[0][2]

    @jax.jit
    def generation(state: Any, key: Any) -> Any:
        ask_key, play_key, tell_key = jax.random.split(key, 3)
        nets, state = strategy.ask(ask_key, state, settings)
        play_all = jax.vmap(jax.vmap(episode, (None, 0)), (0, None))
        returns = play_all(nets, jax.random.split(play_key, EPISODES))
        return strategy.tell(tell_key, nets, -returns.mean(axis=1), state, settings)[0], returns.min()

    def train(generations: int) -> None:
        state = strategy.init(jax.random.key(0), mean, settings)
        for key in jax.random.split(jax.random.key(1), generations):
            state, shortest = generation(state, key)
            assert shortest == STEPS

    return train


def steps_per_second(train: Train, generations: int) -> float:
    start = time.process_time()
    train(generations)
    return generations * POPULATION * EPISODES * STEPS / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--generations", type=int, default=20, help="in each round")
    parser.add_argument("--rounds", type=int, default=5, help="the two take turns, and report their medians")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # before JAX sizes its thread pool; Linux only
    sides = {"evoarena": with_evoarena, "gymnax with evosax": prepare_gymnax()}
    for train in sides.values():
        train(2)
    rounds = [
        [steps_per_second(train, arguments.generations) for train in sides.values()]
        for _ in range(arguments.rounds)
    ]
    ours, theirs = rates = [statistics.median(side) for side in zip(*rounds, strict=True)]
    for name, rate in zip(sides, rates, strict=True):
        print(f"{name}: {rate / 1e6:.1f} million steps per CPU second")
    print(f"ratio: {ours / theirs:.1f}")


if __name__ == "__main__":
    main()
