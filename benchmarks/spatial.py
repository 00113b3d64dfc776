"""The spatial network on 9 x 9 Go: its kernel beside the processor's peak, and self-play beside
Pgx + mctx with the same network. Needs the `bench` extra.

Pgx's observation has other planes, so its first seven stand in for ours. That changes what the
network says, and not what it costs.
"""

import argparse
import time
import timeit
from functools import partial

import jax
import jax.numpy as jnp
import mctx
import numpy as np
from numba import njit
from search import self_play_rates, trained_briefly
from self_play import peer

from sparring import load_game
from sparring.machine import thread_count
from sparring.native import products
from sparring.native.memory import aligned_zeros
from sparring.nets.spatial.parameters import block_names, pooling_factor
from sparring.nets.zoo import stored_model
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey


def jax_network(weights, planes):
    def convolve(name, inputs):
        kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0)
        layout = "NHWC", "HWIO", "NHWC"
        sums = jax.lax.conv_general_dilated(inputs, kernel, (1, 1), "SAME", None, None, layout)
        return sums + weights.get(f"{name}.bias", 0)

    def linear(name, inputs):
        return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    planes = planes[..., : len(weights["gain"])] * weights["gain"]
    hidden = jax.nn.relu(convolve("stem", planes) + weights["places"])
    for block in block_names(weights):
        bias = linear(f"{block}.pooled", hidden.mean(axis=(1, 2), keepdims=True))
        inner = jax.nn.relu(convolve(f"{block}.inner", hidden) + bias)
        hidden = jax.nn.relu(convolve(f"{block}.outer", inner) + hidden)
    pooled = hidden.sum(axis=(1, 2)) * pooling_factor(81)
    outputs = linear("head", jax.nn.relu(linear("summary", pooled)))
    cells = linear("cell_head", hidden).reshape(len(planes), 81)
    return jnp.concatenate([cells, outputs[:, :1]], axis=1), jnp.tanh(outputs[:, 1])


def peak() -> float:
    """Products a second of the bare inner loop, on long rows that stay in the first-level cache."""
    channels, calls, convolve = 128, 20_000, products.convolve_tile
    sizes = 4 * products.TILE * channels, 3 * channels, 8 * products.TILE, 9 * 16 * channels
    arrays = [aligned_zeros(size, np.uint8) for size in sizes]

    @njit
    def spin(target, source, corners, weights):
        for _ in range(calls):
            convolve(target, source, corners, weights, channels, 0)

    run = partial(spin, *(array.ctypes.data for array in arrays))
    return calls * products.TILE * 9 * 16 * channels / min(timeit.repeat(run, number=1, repeat=6))


def compare(width: int, blocks: int, simulations: int) -> None:
    game = load_game("go")
    weights = trained_briefly(game, width=width, blocks=blocks, moves=2048)
    model, seen = stored_model(game, weights), survey(rules_of(game)).observations[::8]
    exact, rough = model.batch_evaluator(weights), model.agent_evaluator(weights)
    theirs, _ = jax_network(weights, seen.reshape(-1, 7, 9, 9).transpose(0, 2, 3, 1))
    np.testing.assert_allclose(theirs, exact(seen)[0], atol=1e-3)

    fastest = peak()
    for name, evaluator in {"int8": rough, "ONNX Runtime fp32": exact}.items():
        rate = len(seen) / min(timeit.repeat(partial(evaluator, seen), number=1, repeat=5))
        share = rate * model.cost.multiplications / fastest
        print(f"{name}: {rate:,.0f} evaluations/s on a core, {share:.0%} of {fastest / 1e9:.0f}e9")
    errors = [abs(a - b).mean() for a, b in zip(rough(seen), exact(seen), strict=True)]
    print(f"Mean error of int8: {errors[0]:.3f} in a logit, {errors[1]:.3f} in a value")

    network = partial(jax_network, weights)
    engines = {
        f"mctx {policy.__name__}, batch {batch}": peer(
            "go_9x9", network, policy, batch, simulations
        )
        for policy in (mctx.muzero_policy, mctx.gumbel_muzero_policy)
        for batch in (32, 128, 512)
    }
    best = max(engines, key=lambda name: engines[name](1)[0])
    ours = self_play_rates(game, weights, "int8", simulations, thread_count())
    start = time.perf_counter()
    rounds = np.array([(engines[best](4), ours(4)) for _ in range(3)])
    (peer_rate, _), (rate, evaluations) = np.median(rounds, axis=0)
    print(f"{best}: {peer_rate:,.0f} simulations/s")
    print(f"Sparring: {rate:,.0f} simulations/s, {evaluations:,.0f} evaluations/s;", end=" ")
    print(f"{rate / peer_rate:.1f} times, over {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=32)
    parser.add_argument("--blocks", type=int, default=3)
    parser.add_argument("--simulations", type=int, default=32)
    compare(**vars(parser.parse_args()))
