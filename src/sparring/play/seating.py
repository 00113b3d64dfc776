"""Several players at one game, each in its seats, after an opening that is given."""

from collections.abc import Sequence

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import hash_rows, new_streams
from sparring.play.player import Player, uniform_policy
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.game import Game
from sparring.rules.survey import survey

_OPENINGS, _CHANCE, _PLAYERS = range(3)  # what a stream is for


class Seating:
    """Its games have `seating` [seats], the player in each, and the `opening` [plies] to play."""

    def __init__(self, game: Game, players: Sequence[Player], with_policy: bool = False) -> None:
        self._game, self._players, self._with_policy = game, players, with_policy

    def decide(self, turns: Batch) -> Batch:
        """`action`, whether it is still the `opening`, and if that is wanted the `policy`."""
        opening, actions = turns.ply < turns.opening.shape[1], np.zeros(len(turns), np.int64)
        actions[opening] = turns.opening[opening, turns.ply[opening]]
        decisions = Batch(action=actions, opening=opening)
        if self._with_policy:
            decisions.policy = uniform_policy(self._game, turns.legal)
        due = turns.seating[np.arange(len(turns)), turns.mover]
        for number, player in enumerate(self._players):
            if not (theirs := (due == number) & ~opening).any():
                continue
            if self._with_policy:
                decided = player.decide(turns[theirs])
                actions[theirs], decisions.policy[theirs] = decided.action, decided.policy
            else:
                actions[theirs] = player.act(turns[theirs])
        turns.stream[:, 0] = hash_rows(turns.stream)  # a new one for each move
        return decisions


def new_starts(rules: Rules, openings: int, seatings: Array, seed: int) -> Batch:
    """Each opening under each of the `seatings` [count, seats]. It has the same dice in all."""
    games = Batch(
        state=rules.starts(openings),
        ply=np.zeros(openings, np.int64),
        opening=_openings(rules, openings, seed),
        dice=new_streams(openings, seed, _CHANCE),
    )
    starts = games[np.arange(openings).repeat(len(seatings))]
    starts.seating = np.tile(seatings, (openings, 1))
    starts.stream = new_streams(len(starts), seed, _PLAYERS)
    return starts


def _openings(rules: Rules, count: int, seed: int) -> Array:
    """Actions [count, plies]: the fewest random ones that lead to positions that all differ.

    They stop at a third of a random game's length, beyond which the opening decides the game.
    Chance varies the games instead, and so do agents' mixtures where something is hidden.
    """
    lines = Batch(
        state=rules.starts(8 * count),
        stream=new_streams(8 * count, seed, _OPENINGS),
        actions=np.zeros((8 * count, 0), np.int64),
    )
    longest = 0 if rules.game.has_chance or rules.game.hidden else int(survey(rules).length / 3)
    distinct = lines[:1]
    for ply in range(1, longest + 1):
        if len(distinct) >= count:
            break
        actions = rules.random_actions(lines.state, lines.stream)
        lines.state = rules.step(lines.state, actions)
        lines.actions = np.column_stack([lines.actions, actions])
        if not (lines := lines[rules.inspect(lines.state, ply).mover != OVER]):
            break
        if whole := lines[~rules.continuing(lines.state)]:  # not partway through a move
            distinct = whole[np.sort(np.unique(whole.state, axis=0, return_index=True)[1])]
    return distinct.actions[np.arange(count) % len(distinct)]
