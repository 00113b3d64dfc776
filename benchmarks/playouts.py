"""Steps of random play a second, beside Pgx. Needs the `bench` extra.

Both sides work out the legal moves at every step, choose one, and replace finished games. Pgx runs
many steps in one compiled loop, at its best batch size and with the faster of two ways to choose.
"With observations" has both hand each step's observations to Python.
"""

import time
from collections.abc import Callable
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from pgx.experimental import act_randomly, auto_reset

from sparring import Env, Position, load_game, playouts

BATCHES = (256, 1024, 4096, 16_384)
Work = Callable[[], int]  # does some steps, and says how many


def by_counting(key: jax.Array, legal: jax.Array) -> jax.Array:
    """One random number a game, where Pgx's own `act_randomly` draws one for each action."""
    counts = legal.cumsum(axis=1, dtype=jnp.int32)
    return (counts > jax.random.uniform(key, (len(legal), 1)) * counts[:, -1:]).argmax(axis=1)


def peer(name: str, batch: int, choose: Callable, observing: bool) -> Work:
    env, steps = pgx.make(name.replace("-", "_")), 1 if observing else 32

    def step(_, carry):
        state, key = carry
        key, choice, reset = jax.random.split(key, 3)
        actions = choose(choice, state.legal_action_mask)
        following = jax.vmap(auto_reset(env.step, env.init))(
            state, actions, jax.random.split(reset, batch)
        )
        # Keeping the old observation lets XLA drop the work of making a new one.
        return following if observing else following.replace(observation=state.observation), key

    advance = jax.jit(lambda carry: jax.lax.fori_loop(0, steps, step, carry))
    carry = jax.vmap(env.init)(jax.random.split(jax.random.key(0), batch)), jax.random.key(1)

    def work() -> int:
        nonlocal carry
        carry = jax.block_until_ready(advance(carry))
        return batch * steps

    return work


def through_env(name: str, batch: int) -> Work:
    env = Env(name, batch)
    env.reset()
    return lambda: len(env.step(env.random_actions()))


def rate(work: Work, seconds: float) -> float:
    work()
    steps, start = 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        steps += work()
    return steps / (time.perf_counter() - start)


def compare(label: str, ours: list[Work], theirs: list[Work]) -> None:
    best = [max(side, key=lambda work: rate(work, 0.3)) for side in (ours, theirs)]
    mine, peers = np.median([[rate(work, 1) for work in best] for _ in range(3)], axis=0)
    print(f"| {label} | {mine:,.0f} | {peers:,.0f} | {mine / peers:.1f} |", flush=True)


if __name__ == "__main__":
    print("| | Sparring | Pgx | Ratio |")
    setups = list(product(BATCHES, (act_randomly, by_counting)))
    for name in ("connect-four", "othello"):
        start = Position.read(load_game(name))
        compare(
            name,
            [lambda start=start: int(playouts(start, 100_000).plies.sum())],
            [peer(name, *setup, observing=False) for setup in setups],
        )
        compare(
            f"{name}, with observations",
            [through_env(name, batch) for batch in BATCHES],
            [peer(name, *setup, observing=True) for setup in setups],
        )
