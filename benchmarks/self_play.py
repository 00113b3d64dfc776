"""Self-play simulations a second beside Pgx + mctx: Connect Four, one network, 32 simulations.

The network is a residual MLP, 128 wide with 2 blocks, trained briefly so that both searches have
realistic priors. Both sides play whole games from the empty board, sample their moves, and replace
finished games. Needs the `bench` extra.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pgx
from pgx.experimental import auto_reset

from sparring import Position, load_game, train
from sparring.learn.alphazero.selfplay import Recipe
from sparring.learn.alphazero.workers import SelfPlay
from sparring.learn.run import Run
from sparring.machine import thread_count
from sparring.nets.evaluator import exact_evaluator, integer_evaluator
from sparring.nets.weights import Weights
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.search import tuning_for

RULES = rules_of(load_game("connect-four"))
Rates = tuple[float, float]  # simulations and network evaluations a second


def jax_network(weights: Weights, observation: jax.Array) -> tuple[jax.Array, jax.Array]:
    def linear(name: str, inputs: jax.Array) -> jax.Array:
        return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    # Pgx has rows from the top and planes last.
    planes = observation[:, ::-1].transpose(0, 3, 1, 2).reshape(len(observation), -1)
    hidden = jax.nn.relu(linear("stem", (planes - weights["centre"]) * weights["gain"]))
    for block in ("blocks.0", "blocks.1"):
        hidden = jax.nn.relu(
            hidden + linear(f"{block}.outer", jax.nn.relu(linear(f"{block}.inner", hidden)))
        )
    outputs = linear("head", hidden)
    return outputs[:, :7], jnp.tanh(outputs[:, 7])


def check_same_network(weights: Weights) -> None:
    env = pgx.make("connect_four")
    state = env.init(jax.random.key(0))
    for column in (3, 3, 4, 1):
        state = env.step(state, column)
    ours = exact_evaluator(weights, 2)(
        RULES.observe(Position.read(RULES.game, "4452").state[None], 0)
    )
    np.testing.assert_allclose(jax_network(weights, state.observation[None])[0], ours[0], atol=1e-3)


def peer(
    weights: Weights, policy: Callable, batch: int, simulations: int
) -> Callable[[float], Rates]:
    env = pgx.make("connect_four")

    def expand(_, key, action, state):
        mover = state.current_player
        state = jax.vmap(env.step)(state, action)
        logits, value = jax_network(weights, state.observation)
        output = mctx.RecurrentFnOutput(
            reward=state.rewards[jnp.arange(batch), mover],
            discount=jnp.where(state.terminated, 0.0, -1.0),
            prior_logits=jnp.where(state.legal_action_mask, logits, -1e9),
            value=jnp.where(state.terminated, 0.0, value),
        )
        return output, state

    @jax.jit
    def move(state, key):
        key, search_key, reset_key = jax.random.split(key, 3)
        logits, value = jax_network(weights, state.observation)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
        chosen = policy(None, search_key, root, expand, simulations, ~state.legal_action_mask)
        step = jax.vmap(auto_reset(env.step, env.init))
        return step(state, chosen.action, jax.random.split(reset_key, batch)), key

    carry = move(jax.vmap(env.init)(jax.random.split(jax.random.key(0), batch)), jax.random.key(1))
    carry = jax.block_until_ready(move(*carry))

    def measure(seconds: float) -> Rates:
        nonlocal carry
        moves, start = 0, time.perf_counter()
        while time.perf_counter() - start < seconds:
            carry, moves = jax.block_until_ready(move(*carry)), moves + batch
        rate = moves / (time.perf_counter() - start)
        return rate * simulations, rate * (simulations + 1)

    return measure


def ours(weights: Weights, precision: str, simulations: int) -> Callable[[float], Rates]:
    threads = thread_count()
    self_play, pool = SelfPlay(RULES, 192 * threads, seed=0), ThreadPoolExecutor(threads)
    recipe = Recipe(simulations, noise=0.25, opening=0, wander=1.0, trace=0.8)
    evaluator = exact_evaluator(weights, 2)
    if precision == "int8":
        evaluator = integer_evaluator(weights, 2, survey(RULES).observations)
    assert evaluator.precision == precision

    def measure(seconds: float) -> Rates:
        counts, start = Counter(), time.perf_counter()
        while time.perf_counter() - start < seconds:
            # As in training, each call starts with an empty cache of evaluations.
            counts += self_play.play(evaluator, tuning_for(RULES), recipe, 32_768, pool, threads)[1]
        elapsed = time.perf_counter() - start
        return counts["simulations"] / elapsed, counts["evaluations"] / elapsed

    measure(0.1)
    return measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=32)
    simulations = parser.parse_args().simulations
    with tempfile.TemporaryDirectory() as folder:
        settings = {"features": 0, "width": 128, "blocks": 2, "iterations": 10}
        weights = Run(
            train("connect-four", out=folder, settings=settings, quiet=True).run
        ).weights()
    check_same_network(weights)

    peers = {
        f"mctx {policy.__name__}, batch {batch}": peer(weights, policy, batch, simulations)
        for policy in (mctx.muzero_policy, mctx.gumbel_muzero_policy)
        for batch in (256, 512, 1024, 2048)
    }
    screened = {name: measure(1)[0] for name, measure in peers.items()}
    print(*(f"{name}: {rate:,.0f}" for name, rate in screened.items()), sep="\n")
    finalists = sorted(screened, key=screened.get)[-3:]

    engines = {name: peers[name] for name in finalists}
    engines |= {f"Sparring {kind}": ours(weights, kind, simulations) for kind in ("int8", "fp32")}
    rounds = [{name: measure(2) for name, measure in engines.items()} for _ in range(3)]
    rates = {name: np.median([results[name] for results in rounds], axis=0) for name in engines}
    fastest_peer = max(rates[name][0] for name in finalists)
    print("| Engine | Simulations/s | Evaluations/s | Ratio |")
    for name, (rate, evaluations) in rates.items():
        print(f"| {name} | {rate:,.0f} | {evaluations:,.0f} | {rate / fastest_peer:.1f} |")


if __name__ == "__main__":
    main()
