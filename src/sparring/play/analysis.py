"""What a player makes of positions, in whole moves and in the game's notation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sparring.data import Batch
from sparring.native.streams import new_streams
from sparring.play.player import Player
from sparring.rules import Game, Position

_AT_ONCE = 1024  # positions, between chances to show progress


@dataclass(frozen=True)
class Analysis:
    move: str  # the best one
    value: float  # the mover's expected result, from -1 to 1
    policy: dict[str, float]  # the share of the search that each legal move earned
    proven: bool  # whether the value is exact

    def likeliest(self) -> dict[str, float]:
        """The few moves that are worth showing."""
        ranked = sorted(self.policy.items(), key=lambda item: -item[1])[:5]
        return {move: share for move, share in ranked if share >= 0.005}


def analyze_all(player: Player, positions: Sequence[Position]) -> Iterator[Analysis]:
    """A seat is to move in each of them, and the player is one that gives values."""
    stages = [_stages(position) for position in positions]
    rows = [stage for some in stages for stage in some.values()]
    roots = Batch(
        state=np.array([stage.state for stage in rows], np.uint64),
        ply=np.array([stage.ply for stage in rows], np.int64),
        stream=new_streams(1, 0).repeat(len(rows), axis=0),  # so that its company is immaterial
    )
    decisions = (row for some in roots.split(_AT_ONCE) for row in player.decide(some))
    return map(_analysis, positions, ({key: next(decisions) for key in some} for some in stages))


def _stages(position: Position) -> dict[tuple[int, ...], Position]:
    """The position, and those partway through its moves of several actions, by the actions."""
    if len(position.game.parts) > 1:
        return {(): position}
    begun = {actions[:end] for actions in position.moves.values() for end in range(len(actions))}
    return {actions: position.after(*actions) for actions in sorted(begun)}


def _analysis(position: Position, decisions: dict[tuple[int, ...], Batch]) -> Analysis:
    """Put whole moves together from a decision on each stage."""
    value, proven = float(decisions[()].value[position.mover]), bool(decisions[()].proven)
    if len(position.game.parts) > 1:  # too many to list
        move = position.text_of(int(decisions[()].action))
        return Analysis(move, value, {move: _probability(position.game, decisions[()])}, proven)
    best: tuple[int, ...] = ()
    while best in decisions:
        best = (*best, int(decisions[best].action))
    shares = {stage: decision.policy.tolist() for stage, decision in decisions.items()}
    return Analysis(
        move=next(text for text, actions in position.moves.items() if actions == best),
        value=value,
        policy={
            text: math.prod(shares[actions[:end]][action] for end, action in enumerate(actions))
            for text, actions in position.moves.items()
        },
        proven=proven,
    )


def _probability(game: Game, decision: Batch) -> float:
    """Of the chosen move's parts, as far as they have an effect."""
    move = game.parts_of(np.ravel(decision.action))
    shares = decision.policy[move + game.bounds[:-1]]
    return float(shares[game.parts_that_matter(move)].prod())
