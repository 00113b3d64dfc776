"""From logits to moves of several parts.

A part's choice is its highest logit after noise is added. Gumbel noise makes that a sample; zeros,
the greedy choice; and -inf rules a choice out.
"""

import math
from typing import NamedTuple

import numpy as np

from sparring.native import Array
from sparring.native.jit import inline, kernel
from sparring.native.streams import random_fraction


class Choices(NamedTuple):
    """Each [rows, parts], but for the policy."""

    move: Array  # int64
    log_probability: Array  # float32, of that choice
    entropy: Array  # float32
    greedy: Array  # bool: whether that choice is the likeliest
    policy: Array  # float32 [rows, actions]


@inline
def log_softmax(logits: Array, legal: Array, logs: Array, probabilities: Array) -> float:
    """Of one part's legal choices; the others get zeros. Returns the entropy."""
    highest, total, entropy = np.float32(-np.inf), np.float32(0), np.float32(0)
    for choice in range(len(logits)):
        highest = max(highest, logits[choice]) if legal[choice] else highest
    for choice in range(len(logits)):
        probabilities[choice] = math.exp(logits[choice] - highest) if legal[choice] else 0
        total += probabilities[choice]
    log_total = highest + math.log(total)
    for choice in range(len(logits)):
        probabilities[choice] /= total
        logs[choice] = logits[choice] - log_total if legal[choice] else 0
        entropy -= probabilities[choice] * logs[choice]
    return float(entropy)


@kernel
def _choose(
    logits: Array, noise: Array, legal: Array, bounds: Array, logs: Array, out: Choices
) -> None:
    for row in range(len(logits)):
        for part in range(len(bounds) - 1):
            first, end = bounds[part], bounds[part + 1]
            scores, allowed = logits[row, first:end], legal[row, first:end]
            policy = out.policy[row, first:end]
            out.entropy[row, part] = log_softmax(scores, allowed, logs, policy)
            best, best_score, likeliest = -1, np.float32(0), np.float32(0)
            for choice in range(end - first):
                score = scores[choice] + noise[row, first + choice]
                if allowed[choice] and (best < 0 or score > best_score):
                    best, best_score = choice, score
                likeliest = max(likeliest, policy[choice])
            out.move[row, part], out.log_probability[row, part] = best, logs[best]
            out.greedy[row, part] = policy[best] == likeliest


def choose(logits: Array, noise: Array, legal: Array, bounds: Array) -> Choices:
    """`bounds` [parts + 1] says where each part's choices start among the columns."""
    shape = len(logits), len(bounds) - 1
    by_part = (np.empty(shape, kind) for kind in (np.int64, np.float32, np.float32, bool))
    out = Choices._make([*by_part, np.empty(logits.shape, np.float32)])
    logs = np.empty(logits.shape[1], np.float32)
    _choose(np.ascontiguousarray(logits), noise, legal, bounds, logs, out)
    return out


@kernel
def _fill_fractions(streams: Array, fractions: Array) -> None:
    for row in range(len(streams)):
        for column in range(fractions.shape[1]):  # never 0 or 1, even as float32
            fractions[row, column] = 1e-7 + (1 - 2e-7) * random_fraction(streams[row])


def sampling_noise(legal: Array, streams: Array) -> Array:
    """Each row draws from its own stream, which moves on."""
    noise = np.empty(legal.shape, np.float32)
    _fill_fractions(streams, noise)
    np.log(np.negative(np.log(noise, out=noise), out=noise), out=noise)
    return np.subtract(greedy_noise(legal), noise, out=noise)


def greedy_noise(legal: Array) -> Array:
    return np.array([-np.inf, 0], np.float32).take(legal.view(np.uint8))


def forcing_noise(moves: Array, bounds: Array) -> Array:
    """What makes these very choices."""
    noise = np.full((len(moves), bounds[-1]), -np.inf, np.float32)
    np.put_along_axis(noise, moves + bounds[:-1], 0, axis=1)
    return noise
