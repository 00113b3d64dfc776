"""Searching against a clock."""

import time
from collections.abc import Iterator

from sparring.learn.agent import Agent
from sparring.play.analysis import Analysis
from sparring.play.deadlines import Deadline
from sparring.rules import Position

_MOVES_TO_GO = 30  # where the clock does not say
_LAG = 0.05  # seconds kept back for the answer to arrive
_FIRST_SIMULATIONS, _GROWTH = 8, 4


def seconds_for_move(left: float, increment: float = 0, moves_to_go: int = 0) -> float:
    share = left / (moves_to_go or _MOVES_TO_GO) + increment
    return min(share, left / 2) - _LAG


def deepen(agent: Agent, position: Position, deadline: Deadline) -> Iterator[tuple[int, Analysis]]:
    """Ever longer searches, each with its simulations, up to the agent's own. There is always one.

    A search cannot be interrupted, so each is sized from the speed of the one before.
    """
    count = min(_FIRST_SIMULATIONS, agent.simulations)
    while True:
        start = time.perf_counter()
        analysis = agent.with_simulations(count).analyze(position)
        rate = count / (time.perf_counter() - start)
        yield count, analysis
        if count == agent.simulations or deadline():
            return
        affordable = int(min(_GROWTH * count, agent.simulations, rate * deadline.seconds_left()))
        if affordable <= count:
            return
        count = affordable
