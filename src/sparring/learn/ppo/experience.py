"""A batch of games played to their ends, with what PPO needs of each move."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import hash_rows
from sparring.play.network import NetworkPlayer
from sparring.play.player import Player
from sparring.play.rollouts import play_games
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of

_KEPT = ("move", "log_probability", "entropy", "greedy", "value")  # of a decision


class Episodes(NamedTuple):
    steps: list[Batch]  # each round of moves: `game`, `state`, `mover`, `legal` and what is _KEPT
    finals: Array  # uint64 [games, words]
    scores: Array  # float64 [games, seats]
    cut_short: Array  # bool [games]: it reached `max_length`


def play_episodes(
    player: NetworkPlayer,
    games: Batch,
    tamper: Callable[[Array], Array] | None = None,
    on_move: Callable[[], None] = lambda: None,
    other: Player | None = None,
) -> Episodes:
    """Play on from `state` and `ply`, by `stream`. `tamper` may change each round's moves.

    The `other` player has each seat until the ply that the games' `handover` [seats] gives it.
    """
    game, steps = player.game, []

    def decide(turns: Batch) -> Batch:
        on_move()
        decisions = player.decide(turns)
        if tamper:
            decisions.move = tamper(decisions.move)
            decisions.action = game.actions_of(decisions.move)
        kept = {name: decisions[name] for name in _KEPT}
        steps.append(
            Batch(kept, game=turns.game, state=turns.state, mover=turns.mover, legal=turns.legal)
        )
        return decisions

    def share(turns: Batch) -> Batch:
        theirs = turns.ply < turns.handover[np.arange(len(turns)), turns.mover]
        actions = np.empty(len(turns), np.int64)
        if other and theirs.any():
            actions[theirs] = other.act(turns[theirs])
        if not theirs.all():
            actions[~theirs] = decide(turns[~theirs]).action
        turns.stream[:, 0] = hash_rows(turns.stream)  # those two moved only their copies on
        return Batch(action=actions)

    ends = play_games(rules_of(game), share if other else decide, games)
    return Episodes(steps, ends.state, ends.scores, ends.cut_short)


def measures(game: Game, episodes: Episodes) -> dict[str, float]:
    """The mean of each of the game's own measures."""
    means = rules_of(game).measure(episodes.finals).mean(axis=0, dtype=np.float64)
    return dict(zip(game.measures, means.tolist(), strict=True))


def transcript(game: Game, episodes: Episodes, number: int) -> str:
    """One game's moves, and its end as it is drawn."""
    lines = []
    for step in episodes.steps:
        for row in step[step.game == number]:
            action = int(np.ravel_multi_index(tuple(row.move), game.parts))
            lines.append(f"Seat {row.mover}: {Position(game, row.state).text_of(action)}")
    return "\n".join([*lines, str(Position(game, episodes.finals[number]))])
