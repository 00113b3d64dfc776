"""Which of a game's moves and chance outcomes a seat may be told."""

from collections.abc import Sequence

import numpy as np

from sparring.rules.compiled import rules_of
from sparring.rules.game import CHANCE, DEAL
from sparring.rules.knowledge import visible_bits
from sparring.rules.position import Position


def is_told(seat: int, line: Sequence[Position]) -> bool:
    """Of the move that leads from the line's first position to its second; its last is now."""
    before, after, now = line[0], line[1], line[-1]
    secrets = before.game.secrets
    if before.mover == DEAL:  # whose seed means nothing to anyone
        return False
    if not before.game.hidden or before.mover == seat or now.over:
        return True
    if secrets is None:
        return False
    if before.mover == CHANCE:
        return _sees_the_outcome(seat, before, after)
    if secrets.privacy_rule()(before.record()):
        return False
    return not secrets.simultaneous or any(each.record()._choosing == 0 for each in line[1:])


def _sees_the_outcome(seat: int, before: Position, after: Position) -> bool:
    """Whether every other one would have looked different to the seat."""
    game, outcomes = before.game, np.flatnonzero(before.turn.odds[0])
    states = rules_of(game).step(np.tile(before.state, (len(outcomes), 1)), outcomes)
    alike = ~((states ^ after.state) & visible_bits(game)[seat]).any(axis=1)
    return int(alike.sum()) == 1
