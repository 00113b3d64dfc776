"""Hearts as people read it. A card is its rank and its suit: `QS`, `TH`, `2C`."""

from sparring.games.hearts import rules
from sparring.games.hearts.rules import CARDS, NONE, RANKS, SEATS
from sparring.rules import Event, Hand, State, Thing, View, sides

_RANKS, _SUITS = "23456789TJQKA", "CDHS"
_SYMBOLS = str.maketrans("♣♦♥♠", _SUITS)
_AS_SYMBOLS = str.maketrans({"T": "10", **dict(zip(_SUITS, "♣♦♥♠", strict=True))})
_DIRECTIONS = ("", "to the left", "across", "to the right")
_SORTED = sorted(
    range(CARDS), key=lambda card: "CDSH".index(_SUITS[card // RANKS])
)  # colours alternate
_PLACES = ("South", "West", "North", "East")


def move_text(state: State, card: int) -> str:
    return _RANKS[card % RANKS] + _SUITS[card // RANKS]


def match_move(typed: str, text: str) -> bool:
    return typed.upper().translate(_SYMBOLS).replace("10", "T") in (text, text[::-1])


def things(state: State, seat: int) -> list[Thing]:
    def among(cards: int) -> list[str]:
        return [move_text(state, card) for card in _SORTED if int(cards) >> card & 1]

    hand = Hand("Hand", among(state.hands[seat]), seat)
    if state.passing:
        return [Hand(f"Pass three {_DIRECTIONS[state.direction]}", among(state.passed[seat])), hand]
    places = enumerate(state.trick[: state.count], state.seat - state.count)
    trick = {place % SEATS: move_text(state, card) for place, card in places}
    if state.last_trick[0] == NONE:
        earlier = Hand("You passed", among(state.passed[seat]))
    else:
        earlier = Hand("Last trick", [move_text(state, card) for card in state.last_trick])
    return [Hand("Trick", trick), *([earlier] if earlier.items else []), hand]


def score(state: State) -> list[int]:
    """The points taken; at the end, as shooting the moon leaves them."""
    results = state.points.copy()
    return (-results if rules.result(state, results) else state.points).tolist()


def tell(event: Event) -> str:
    before, after, card = event.before, event.after, (event.move or "").translate(_AS_SYMBOLS)
    if event.mover < 0:
        return "The cards are dealt."
    if before.passing:
        return f"{event.who} put {card or 'a card'} aside."
    if after.count:
        return f"{event.who} {'played' if before.count else 'led'} {card}."
    gain = after.points[after.seat] - before.points[after.seat]
    cost = f", with {gain} point{'s' * int(gain > 1)}" if gain else ""
    return f"{event.who} played {card}. {event.names[after.seat]} took the trick{cost}."


_SIDES = [side._replace(name=name) for side, name in zip(sides.COLOURED, _PLACES, strict=False)]
VIEW = View(things, _SIDES, score, tell=tell)
