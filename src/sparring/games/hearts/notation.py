"""Hearts as people read it. A card is its rank and its suit: `QS`, `TH`, `2C`."""

from collections.abc import Iterable

from sparring.games.hearts.rules import CARDS, NONE, RANKS, SEATS
from sparring.rules import State

_RANKS, _SUITS = "23456789TJQKA", "CDHS"
_SYMBOLS = str.maketrans("♣♦♥♠", _SUITS)
_DIRECTIONS = ("", "to the left", "across", "to the right")


def move_text(state: State, card: int) -> str:
    return _RANKS[card % RANKS] + _SUITS[card // RANKS]


def match_move(typed: str, text: str) -> bool:
    return typed.upper().translate(_SYMBOLS).replace("10", "T") in (text, text[::-1])


def draw(state: State, seat: int) -> str:
    def names(cards: Iterable[int]) -> str:
        return " ".join(move_text(state, card) for card in cards if card != NONE) or "none"

    def among(cards: int) -> str:
        return names(card for card in range(CARDS) if int(cards) >> card & 1)

    points = (
        f"{'you' if each == seat else f'seat {each}'} {state.points[each]}" for each in range(SEATS)
    )
    lines = [f"Points: {', '.join(points)}", f"Hand: {among(state.hands[seat])}"]
    if state.direction:
        verb = "Pass three" if state.passing else "Passed"
        lines.append(f"{verb} {_DIRECTIONS[state.direction]}: {among(state.passed[seat])}")
    if not state.passing:
        leader = (state.seat - state.count) % SEATS
        lines.append(f"Last trick: {names(state.last_trick)}")
        lines.append(f"This trick, led by seat {leader}: {names(state.trick)}")
    return "\n".join(lines)
