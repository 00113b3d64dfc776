"""Negotiations as people read and type them. A message's symbols are letters."""

import re
from string import ascii_lowercase

from sparring.games.negotiation import rules
from sparring.native import Array
from sparring.rules import State


def _numbers(counts: Array) -> str:
    return " ".join(f"{count:2}" for count in counts)


def letters_of(symbols: Array) -> str:
    return "".join(ascii_lowercase[symbol] for symbol in symbols)


def move_text(state: State, move: Array) -> str:
    if move[0]:
        return "accept"
    counts, symbols = move[1 : 1 + len(state.pool)], move[1 + len(state.pool) :]
    return f"keep {' '.join(map(str, counts))}" + f" say {letters_of(symbols)}" * int(state.talking)


def read_move(text: str, state: State) -> list[int]:
    """A message that is short, or left out, is filled up with the first symbol."""
    items, length, letters = len(state.pool), len(state.message), ascii_lowercase[: state.symbols]
    if text.lower() in ("accept", "a", "yes", "deal"):
        if state.turn == 0 and not state.paper:
            raise ValueError("there is nothing to accept yet")
        return [1] + [0] * (items + length)
    found = re.fullmatch(r"(?:keep)?([\d\s,]+)(?:say)?([a-z\s]*)", text.lower())
    counts = [int(count[:9]) for count in re.findall(r"\d+", found[1])] if found else []
    if not found or len(counts) != items:
        example = move_text(state, [0, *state.pool, *[0] * length])  # type: ignore[arg-type]
        raise ValueError(f"type accept, or what you keep, as in {example!r}")
    if not state.paper and (counts > state.pool).any():
        raise ValueError(f"the pool holds only {' '.join(map(str, state.pool))}")
    message = "".join(found[2].split())
    if len(message) > length or not set(message) <= set(letters):
        raise ValueError(f"a message has up to {length} letters from a to {letters[-1]}")
    return [0, *counts, *map(letters.index, message.ljust(length, "a"))]


def draw(state: State) -> str:
    """What the mover can see or, once it is over, everything."""
    if rules.mover(state) < 0:
        return "Nothing is dealt yet."
    rows = _outcome(state) if rules.is_over(state) else _table(state)
    return "\n".join(f"{label:19}{text}" for label, text in [("Pool", _numbers(state.pool)), *rows])


def _table(state: State) -> list[tuple[str, str]]:
    rows = [("Your utilities", _numbers(state.utilities[state.turn % 2]))]
    if state.turn and state.shown:
        rows.append(("They would keep", _numbers(state.proposal)))
        rows.append(("That leaves you", _numbers(state.pool - state.proposal)))
    elif state.turn:
        rows.append(("They would keep", "(hidden)"))
    if state.turn and state.talking:
        rows.append(("They say", letters_of(state.message)))
    offered = "accept, or say" if state.turn else "say"
    return [*rows, ("Turn", f"{state.turn + 1}: {offered} what you keep")]


def _outcome(state: State) -> list[tuple[str, str]]:
    rows = [(f"Seat {seat}'s utilities", _numbers(state.utilities[seat])) for seat in range(2)]
    if not rules.is_agreed(state):
        return [*rows, ("No agreement", "nothing for either seat")]
    for seat in range(2):
        counts = state.proposal if seat == state.turn % 2 else state.pool - state.proposal
        points = f"{rules.gain(state, seat)} of {rules.worth(state, seat)} points"
        rows.append((f"Seat {seat} gets", f"{_numbers(counts)}   {points}"))
    return [*rows, ("Together", f"{rules.share(state, 0, joint=True):.0%} of the best")]
