"""Learning from recorded games, before self-play begins."""

from concurrent.futures import Executor

import numpy as np
import torch
from torch import Tensor

from sparring.data import Batch
from sparring.learn.gradients import gradient_step, policy_loss, value_loss
from sparring.learn.schedule import Schedule
from sparring.learn.settings import Settings
from sparring.nets.optimizer import Optimizer
from sparring.nets.seats import SeatNetworks
from sparring.play.choices import forcing_noise
from sparring.play.examples import has_result
from sparring.rules import Game

_PASSES, _FEWEST_STEPS, _ROWS = 8, 100, 256


def imitate(
    networks: SeatNetworks, examples: Batch, settings: Settings, schedule: Schedule, pool: Executor
) -> None:
    """A few passes over `read_examples`' rows, in at most a fifth of a timed budget.

    Their results must lie within `networks.results`.
    """
    game, optimizer = networks.model.game, Optimizer(networks)
    random, rows = np.random.default_rng(settings.seed), min(_ROWS, settings.batch_size)

    def losses(some: Batch) -> tuple[Tensor, float, float]:
        noise = forcing_noise(game.parts_of(some.action), game.bounds)
        seen, movers = torch.from_numpy(some.observation), torch.from_numpy(some.mover)
        logits, values = networks(
            seen, movers, torch.from_numpy(noise) if networks.model.sequential else None
        )
        policy = policy_loss(logits, some.legal, some.policy, game.parts)
        ended = has_result(some.result)
        order = (some.mover[:, None] + np.arange(game.seats)) % game.seats  # from the mover on
        targets = networks.results.to_values(np.take_along_axis(some.result, order, axis=1))
        value = value_loss(values[ended], torch.from_numpy(targets[ended]))
        return policy + value, policy.item(), value.item()

    for step in range(max(_PASSES * len(examples) // rows, _FEWEST_STEPS)):
        some = _under_symmetry(game, examples[random.integers(len(examples), size=rows)], step)
        gradient_step(optimizer, some, losses, schedule.next_rate() / 2, pool, threads=1)
        if schedule.is_over() or schedule.is_well_under_way():
            break


def _under_symmetry(game: Game, rows: Batch, step: int) -> Batch:
    if len(game.parts) > 1:  # whose `action` would have to be rearranged too
        return rows
    cells, actions = game.permutations[step % len(game.permutations)]
    moved = {name: np.ascontiguousarray(rows[name][:, actions]) for name in ("legal", "policy")}
    return Batch(rows, observation=np.ascontiguousarray(rows.observation[:, cells]), **moved)
