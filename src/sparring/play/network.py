"""A player that is a network alone, and so is given only what the mover can see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.nets.model import BatchNetwork
from sparring.play.choices import choose, greedy_noise, sampling_noise
from sparring.play.player import Player
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.recall import with_blank_memory
from sparring.rules.results import WIN_OR_LOSE, ResultRange


@dataclass(frozen=True)
class NetworkPlayer(Player):
    game: Game
    evaluators: Sequence[BatchNetwork]  # one for all the seats, or one for each
    sequential: bool = False  # see `Model`
    deterministic: bool = True  # whether it plays its likeliest move, and not a sample
    results: ResultRange = WIN_OR_LOSE  # what the evaluators' values of -1 and 1 stand for

    def decide(self, roots: Batch) -> Batch:
        """Also gives the rest of `Choices`. A sample moves the roots' streams on."""
        game, rules = self.game, rules_of(self.game)
        turns = roots if "legal" in roots else rules.inspect(roots.state, roots.ply)
        movers, legal = turns.mover, turns.legal
        noise = greedy_noise(legal) if self.deterministic else sampling_noise(legal, roots.stream)
        inputs = [rules.observe(roots.state, movers)] + [noise] * self.sequential
        logits, values = self._evaluate(inputs, movers)
        choices = choose(logits, noise, legal, game.bounds)
        from_the_mover = (np.arange(game.seats) - movers[:, None]) % game.seats
        return Batch(
            choices._asdict(),
            action=game.actions_of(choices.move),
            value=self.results.to_results(np.take_along_axis(values, from_the_mover, axis=1)),
            proven=np.zeros(len(roots), bool),
        )

    def _evaluate(self, inputs: list[Array], movers: Array) -> tuple[Array, Array]:
        if len(self.evaluators) == 1:
            return self.evaluators[0](*inputs)
        logits = np.zeros((len(movers), self.game.mask_size), np.float32)
        values = np.zeros((len(movers), self.game.seats), np.float32)
        for seat, evaluator in enumerate(self.evaluators):
            if (rows := movers == seat).any():
                logits[rows], values[rows] = evaluator(*(each[rows] for each in inputs))
        return logits, values


@dataclass(frozen=True)
class RecallingPlayer(Player):
    """Asks a player of a game's `recalling` form. Without a history it recalls nothing."""

    player: NetworkPlayer
    needs_history = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "results", self.player.results)

    @property
    def deterministic(self) -> bool:
        return self.player.deterministic

    def decide(self, roots: Batch) -> Batch:
        game = self.player.game
        if "history" in roots:
            return self.player.decide(
                Batch(roots, state=rules_of(game).replay(roots.history, roots.ply))
            )
        return self.player.decide(Batch(roots, state=with_blank_memory(game, roots.state)))


def with_recall(player: NetworkPlayer) -> Player:
    """One that takes the game's own states, whether or not its network has a memory."""
    return RecallingPlayer(player) if player.game.unaided else player
