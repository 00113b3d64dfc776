"""Which moves of some games threw something away."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sparring.apps.pdn.moves import Played
from sparring.learn.agent import Agent
from sparring.play.judging import judge_moves

# Values run from -1 to 1, so turning a sure win into a sure draw loses 1.
MISTAKE, BLUNDER = 0.4, 0.8


@dataclass(frozen=True)
class Mistake:
    ply: int  # counted from 1
    move: str
    value: float  # after it, for the side that played it
    best: str
    best_value: float

    @property
    def mark(self) -> str:
        return "??" if self.best_value - self.value >= BLUNDER else "?"


def find_mistakes(
    agent: Agent, games: Sequence[Sequence[Played]], on_progress: Callable[[float], None]
) -> list[list[Mistake]]:
    choices = [
        (number, played)
        for number, moves in enumerate(games)
        for played in moves
        if len(played.before.moves) > 1
    ]
    judgements = judge_moves(agent.player, [(p.before, p.move) for _, p in choices], on_progress)
    mistakes: list[list[Mistake]] = [[] for _ in games]
    for (number, played), each in zip(choices, judgements, strict=True):
        if each.best_value - each.value >= MISTAKE:
            mistake = Mistake(
                played.after.played, each.move, each.value, each.best, each.best_value
            )
            mistakes[number].append(mistake)
    return mistakes
