"""Which moves of some games threw something away."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sparring.apps.pdn.moves import Played
from sparring.learn.agent import Agent
from sparring.rules import Position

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
    """Where the agent would play otherwise, both moves get a search of their own, to be fair."""
    choices = [
        (number, played)
        for number, moves in enumerate(games)
        for played in moves
        if len(played.before.moves) > 1
    ]
    disputed = []
    analyses = agent.analyze_all(played.before for _, played in choices)
    for done, ((number, played), analysis) in enumerate(zip(choices, analyses, strict=True)):
        on_progress(done / len(choices) / 2)
        if analysis.move != played.move:
            disputed.append((number, played, analysis.move))

    outcomes = [(played.after, played.before.play(best)) for _, played, best in disputed]
    values = agent.analyze_all(after for pair in outcomes for after in pair if not after.over)

    def value_after(position: Position, seat: int) -> float:
        return position.scores[seat] if position.over else -next(values).value

    mistakes: list[list[Mistake]] = [[] for _ in games]
    for done, ((number, played, best), pair) in enumerate(zip(disputed, outcomes, strict=True)):
        on_progress((1 + done / len(disputed)) / 2)
        value, best_value = (value_after(after, played.before.mover) for after in pair)
        if best_value - value >= MISTAKE:
            ply = played.after.played
            mistakes[number].append(Mistake(ply, played.move, value, best, best_value))
    return mistakes
