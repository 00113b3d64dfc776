"""Self-play simulations a second beside Pgx + mctx, with one network.

The network is a residual MLP, 128 wide with 2 blocks, trained briefly so that both searches have
realistic priors. Both sides play whole games from the empty board, sample their moves, and replace
finished games. Needs the `bench` extra.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pgx
from pgx.experimental import auto_reset
from search import Rates, self_play_rates, trained_briefly

from sparring import Game, Position, load_game
from sparring.machine import thread_count
from sparring.nets.mlp.quantization import exact_evaluator
from sparring.nets.weights import Weights
from sparring.rules.compiled import rules_of


def jax_network(
    game: Game, weights: Weights, observation: jax.Array
) -> tuple[jax.Array, jax.Array]:
    def linear(name: str, inputs: jax.Array) -> jax.Array:
        return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    # Pgx has planes last, and Connect Four's rows from the top.
    planes = observation[:, ::-1] if game.name == "connect-four" else observation
    planes = planes.transpose(0, 3, 1, 2).reshape(len(observation), -1)
    hidden = jax.nn.relu(linear("stem", (planes - weights["centre"]) * weights["gain"]))
    for block in ("blocks.0", "blocks.1"):
        hidden = jax.nn.relu(
            hidden + linear(f"{block}.outer", jax.nn.relu(linear(f"{block}.inner", hidden)))
        )
    outputs = linear("head", hidden)
    return outputs[:, :-2], jnp.tanh(outputs[:, -2])


def check_same_network(game: Game, weights: Weights) -> None:
    env, position = pgx.make(game.name.replace("-", "_")), Position.read(game)
    state = env.init(jax.random.key(0))
    for ply in range(6):
        action = int(np.flatnonzero(position.turn.legal[0])[ply % 2])
        state, position = env.step(state, action), position.after(action)
    ours, _ = exact_evaluator(weights, 2)(rules_of(game).observe(position.state[None], 0))
    theirs, _ = jax_network(game, weights, state.observation[None])
    np.testing.assert_allclose(theirs, ours, atol=1e-3)


def peer(
    name: str, network: Callable, policy: Callable, batch: int, simulations: int
) -> Callable[[float], Rates]:
    env = pgx.make(name.replace("-", "_"))

    def expand(_, key, action, state):
        mover = state.current_player
        state = jax.vmap(env.step)(state, action)
        logits, value = network(state.observation)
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
        logits, value = network(state.observation)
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


def ours(
    game: Game, weights: Weights, precision: str, simulations: int
) -> Callable[[float], Rates]:
    measure = self_play_rates(game, weights, precision, simulations, thread_count())
    measure(0.1)
    return measure


def compare(name: str, simulations: int) -> None:
    game = load_game(name)
    weights = trained_briefly(game)
    check_same_network(game, weights)
    network = partial(jax_network, game, weights)
    batches = (256, 512, 1024, 2048) if simulations < 100 else (64, 256, 1024)
    peers = {
        f"mctx {policy.__name__}, batch {batch}": peer(name, network, policy, batch, simulations)
        for policy in (mctx.muzero_policy, mctx.gumbel_muzero_policy)
        for batch in batches
    }
    screened = {name: measure(0.7)[0] for name, measure in peers.items()}
    finalists = sorted(screened, key=screened.get)[-2:]

    engines = {name: peers[name] for name in finalists}
    engines |= {f"Sparring {p}": ours(game, weights, p, simulations) for p in ("int8", "fp32")}
    rounds = [{name: measure(1.5) for name, measure in engines.items()} for _ in range(3)]
    rates = {name: np.median([results[name] for results in rounds], axis=0) for name in engines}
    fastest_peer = max(rates[name][0] for name in finalists)
    for name, (rate, evaluations) in rates.items():
        cells = f"{rate:,.0f} | {evaluations:,.0f} | {rate / fastest_peer:.1f}"
        print(f"| {game.name}, {simulations} | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    usual = ["connect-four:32", "connect-four:200", "othello:32"]
    parser.add_argument("cases", nargs="*", default=usual, metavar="GAME:SIMULATIONS")
    print("| Game, simulations | Engine | Simulations/s | Evaluations/s | Ratio |")
    for name, simulations in (case.split(":") for case in parser.parse_args().cases):
        compare(name, int(simulations))
