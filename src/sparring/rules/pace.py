"""How fast a game's rules run, and what compiling them would gain."""

import time
from functools import lru_cache
from itertools import islice

from sparring.data import Batch
from sparring.native.streams import new_streams
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.random_games import RandomGames

_GAMES, _PLIES = 8, 32
_COMPILED_MOVE = 4e-6  # seconds, roughly, for compiled rules with the search and a small network


@lru_cache(maxsize=64)
def seconds_a_move(rules: Rules) -> float:
    """To step, inspect and observe, as a simulation does. Only for reports: it is a timing."""
    games = islice(RandomGames(rules, _GAMES), _PLIES)
    turns = Batch.cat(Batch(state=states, mover=turns.mover) for states, turns in games)
    turns = turns[turns.mover != OVER]
    decisions = turns[turns.mover >= 0]
    actions = rules.random_actions(turns.state, new_streams(len(turns), 0))
    start = time.perf_counter()
    rules.inspect(rules.step(turns.state, actions))
    rules.observe(decisions.state, decisions.mover)
    return (time.perf_counter() - start) / max(len(decisions), 1)


def describe_running(rules: Rules) -> str:
    if not rules.python:
        return "The rules are compiled."
    *others, last = (f"`{name}`" for name in sorted(rules.python))
    subject = f"{', '.join(others)} and {last} run" if others else f"{last} runs"
    if not rules.is_slow:
        return f"The rules are compiled, but {subject} as plain Python."
    seconds = seconds_a_move(rules)
    gain = float(f"{1 + seconds / _COMPILED_MOVE:.1g}")
    return (
        f"{subject} as plain Python, at {1e6 * seconds:,.0f} microseconds a move. "
        f"Compiled, self-play would be roughly {gain:,.0f} times as fast."
    )
