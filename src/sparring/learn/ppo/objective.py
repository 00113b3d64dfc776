"""PPO's clipped loss and its gradient by the logits, compiled."""

import math
from typing import NamedTuple

import numpy as np

from sparring.native import Array
from sparring.native.jit import kernel
from sparring.play.choices import log_softmax


class PolicyBatch(NamedTuple):
    legal: Array  # bool [rows, actions]
    move: Array  # int64 [rows, parts]
    matters: Array  # bool [rows, parts]: a part that had no effect gets no gradient
    log_probability: Array  # float32 [rows]: of the parts that matter, when they were played
    advantage: Array  # float32 [rows]


@kernel
def _differentiate(
    logits: Array,
    batch: PolicyBatch,
    bounds: Array,
    bonus: Array,
    clip: float,
    spare: Array,
    out: Array,
) -> float:
    loss, logs, entropies = 0.0, spare[0], spare[1]
    for row in range(len(logits)):
        change, slopes = -batch.log_probability[row], out[row]  # first, the probabilities
        for part in range(len(bonus)):
            if batch.matters[row, part]:
                span = slice(bounds[part], bounds[part + 1])
                legal = batch.legal[row, span]
                entropies[part] = log_softmax(logits[row, span], legal, logs[span], slopes[span])
                change += logs[bounds[part] + batch.move[row, part]]
        ratio, advantage = math.exp(min(change, 10)), batch.advantage[row]
        gain, clipped = ratio * advantage, min(max(ratio, 1 - clip), 1 + clip) * advantage
        loss -= min(gain, clipped)
        pull = np.float32(gain if gain <= clipped else 0)
        for part in range(len(bonus)):
            if batch.matters[row, part]:
                for action in range(bounds[part], bounds[part + 1]):
                    slopes[action] *= pull + bonus[part] * (logs[action] + entropies[part])
                slopes[bounds[part] + batch.move[row, part]] -= pull
    return loss


def policy_gradient(
    logits: Array, batch: PolicyBatch, bounds: Array, bonus: Array, clip: float
) -> tuple[Array, float]:
    """The gradient by the logits of PPO's clipped loss, less each part's entropy times its `bonus`.

    Also returns that loss, without the entropy, summed over the rows.
    """
    slopes, spare = np.zeros(logits.shape, np.float32), np.empty((2, bounds[-1]), np.float32)
    return slopes, _differentiate(
        np.ascontiguousarray(logits), batch, bounds, bonus, clip, spare, slopes
    )
