"""Games for the reader to step through."""

from typing import NamedTuple

import numpy as np

from sparring.apps.study.traces import TracedGames
from sparring.rules import Game, Position
from sparring.rules.results import points_text
from sparring.rules.sides import ORDINALS

USUAL, STALLED = "usual", "stalled"
_MOST_STEPS = 120


class ReplayStep(NamedTuple):
    drawing: str
    caption: str


def replays_of(game: Game, trace: TracedGames) -> dict[str, list[ReplayStep]]:
    """The commonest line; and of those cut short or won by each seat, the commonest."""
    scores, lines = trace.ends.scores, trace.lines()
    is_won = scores > np.sort(scores, axis=1)[:, -2:-1] if game.seats > 1 else scores[:, :0]
    groups = {USUAL: np.ones(len(lines), bool), STALLED: trace.ends.cut_short}
    groups |= dict(zip(ORDINALS, is_won.T, strict=False))
    _, kinds, counts = np.unique(lines, return_inverse=True, return_counts=True)
    return {
        name: _steps(game, trace, int((counts[kinds] * among).argmax()))
        for name, among in groups.items()
        if among.any()
    }


def _steps(game: Game, trace: TracedGames, number: int) -> list[ReplayStep]:
    turns, end, steps = trace.turns[trace.turns.game == number], trace.ends[number], []
    for turn in turns[:_MOST_STEPS]:
        position = Position(game, turn.state, int(turn.ply))
        move = position.text_of(int(turn.action))
        steps.append(ReplayStep(str(position), f"The {ORDINALS[turn.mover]} seat plays {move}."))
    skipped = f"{len(turns) - len(steps):,} moves later. " * (len(turns) > len(steps))
    ending = "Cut short" if end.cut_short else "Over"
    results = ", ".join(map(points_text, end.scores))
    last = Position(game, end.state, int(end.ply))
    return [*steps, ReplayStep(str(last), f"{skipped}{ending}. Results by seat: {results}.")]
