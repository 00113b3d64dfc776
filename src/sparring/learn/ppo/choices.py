"""From logits to moves of several parts, and from advantages back to the logits.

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
    """Each [rows, parts]."""

    move: Array  # int64
    log_probability: Array  # float32, of that choice
    entropy: Array  # float32
    greedy: Array  # bool: whether that choice is the likeliest


@inline
def _log_softmax(logits: Array, legal: Array, logs: Array, probabilities: Array) -> float:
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
    logits: Array, noise: Array, legal: Array, bounds: Array, spare: Array, out: Choices
) -> None:
    for row in range(len(logits)):
        for part in range(len(bounds) - 1):
            first, end = bounds[part], bounds[part + 1]
            scores, allowed = logits[row, first:end], legal[row, first:end]
            out.entropy[row, part] = _log_softmax(scores, allowed, spare[0], spare[1])
            best, best_score, likeliest = -1, np.float32(0), np.float32(0)
            for choice in range(end - first):
                score = scores[choice] + noise[row, first + choice]
                if allowed[choice] and (best < 0 or score > best_score):
                    best, best_score = choice, score
                likeliest = max(likeliest, spare[1, choice])
            out.move[row, part], out.log_probability[row, part] = best, spare[0, best]
            out.greedy[row, part] = spare[1, best] == likeliest


def choose(logits: Array, noise: Array, legal: Array, bounds: Array) -> Choices:
    """`bounds` [parts + 1] says where each part's choices start among the columns."""
    shape = len(logits), len(bounds) - 1
    out = Choices(*(np.empty(shape, kind) for kind in (np.int64, np.float32, np.float32, bool)))
    spare = np.empty((2, logits.shape[1]), np.float32)
    _choose(np.ascontiguousarray(logits), noise, legal, bounds, spare, out)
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


class Lesson(NamedTuple):
    legal: Array  # bool [rows, actions]
    move: Array  # int64 [rows, parts]
    matters: Array  # bool [rows, parts]: a part that had no effect gets no gradient
    log_probability: Array  # float32 [rows]: of the parts that matter, when they were played
    advantage: Array  # float32 [rows]


@kernel
def _differentiate(
    logits: Array,
    lesson: Lesson,
    bounds: Array,
    bonus: Array,
    clip: float,
    spare: Array,
    out: Array,
) -> float:
    loss, logs, entropies = 0.0, spare[0], spare[1]
    for row in range(len(logits)):
        change, slopes = -lesson.log_probability[row], out[row]  # first, the probabilities
        for part in range(len(bonus)):
            if lesson.matters[row, part]:
                span = slice(bounds[part], bounds[part + 1])
                legal = lesson.legal[row, span]
                entropies[part] = _log_softmax(logits[row, span], legal, logs[span], slopes[span])
                change += logs[bounds[part] + lesson.move[row, part]]
        ratio, advantage = math.exp(min(change, 10)), lesson.advantage[row]
        gain, clipped = ratio * advantage, min(max(ratio, 1 - clip), 1 + clip) * advantage
        loss -= min(gain, clipped)
        pull = np.float32(gain if gain <= clipped else 0)
        for part in range(len(bonus)):
            if lesson.matters[row, part]:
                for action in range(bounds[part], bounds[part + 1]):
                    slopes[action] *= pull + bonus[part] * (logs[action] + entropies[part])
                slopes[bounds[part] + lesson.move[row, part]] -= pull
    return loss


def policy_gradient(
    logits: Array, lesson: Lesson, bounds: Array, bonus: Array, clip: float
) -> tuple[Array, float]:
    """The gradient by the logits of PPO's clipped loss, less each part's entropy times its `bonus`.

    Also returns that loss, without the entropy, summed over the rows.
    """
    slopes, spare = np.zeros(logits.shape, np.float32), np.empty((2, bounds[-1]), np.float32)
    return slopes, _differentiate(
        np.ascontiguousarray(logits), lesson, bounds, bonus, clip, spare, slopes
    )
