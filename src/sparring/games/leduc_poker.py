"""Leduc poker: six cards, one for each seat and one on the table, and two rounds of betting."""

import numpy as np

from sparring.native import Array
from sparring.rules import CHANCE, Counters, Event, Game, Hand, Secrets, State, Thing, View

FOLD, CALL, RAISE = range(3)
CARDS = ("Js", "Jh", "Qs", "Qh", "Ks", "Kh")  # a card's rank is its number halved
NONE = -1
STAKES, MOST_RAISES = (2, 4), 2  # in each round


def mover(state: State) -> int:
    is_dealt = state.dealt == 2 + state.round
    return state.moves % 2 if is_dealt else CHANCE


def odds(state: State, probabilities: Array) -> None:
    for card in range(len(CARDS)):
        is_out = card == state.cards[0] or card == state.cards[1]
        probabilities[card] = 0 if is_out else 1 / (len(CARDS) - state.dealt)


def resolve(state: State, card: int) -> None:
    if state.dealt < 2:
        state.cards[state.dealt] = card
    else:
        state.table = card
    state.dealt += 1


def legal(state: State, mask: Array) -> None:
    mask[FOLD] = state.chips[0] != state.chips[1]
    mask[CALL] = True
    mask[RAISE] = state.raises < MOST_RAISES


def play(state: State, action: int) -> None:
    seat = state.moves % 2
    state.bets[state.round, state.moves] = action
    state.moves += 1
    if action == FOLD:
        state.folded = seat
        return
    state.chips[seat] = state.chips[1 - seat]
    if action == RAISE:
        state.chips[seat] += STAKES[state.round]
        state.raises += 1
    elif state.moves > 1:
        state.round += 1
        state.moves = state.raises = 0


def strength(state: State, seat: int) -> int:
    rank = state.cards[seat] // 2
    return rank + 3 * (rank == state.table // 2)


def result(state: State, scores: Array) -> bool:
    if state.folded != NONE:
        loser = state.folded
    elif state.round < 2:
        return False
    elif strength(state, 0) == strength(state, 1):
        return True
    else:
        loser = 0 if strength(state, 0) < strength(state, 1) else 1
    scores[loser], scores[1 - loser] = -state.chips[loser], state.chips[loser]
    return True


def observe(state: State, seat: int, out: State) -> None:
    out.seat[seat] = 1
    for place, card in enumerate((state.cards[seat], state.table)):
        if card != NONE:
            out.ranks[place, card // 2], out.suits[place] = 1, card % 2
    out.pair[0] = strength(state, seat) >= 3
    for stage in range(2):
        for move in range(4):
            if state.bets[stage, move] > FOLD:
                out.bets[stage, move, state.bets[stage, move] - CALL] = 1


def move_text(state: State, action: int) -> str:
    return ("fold", "call", "raise")[action]


def match_move(typed: str, text: str) -> bool:
    others = {"fold": ("f",), "call": ("c", "check"), "raise": ("r", "bet")}
    return typed.lower() in others.get(text, ())


def things(state: State, seat: int) -> list[Thing]:
    def card(number: int, is_shown: bool = True) -> list[str | None]:
        return [CARDS[number] if is_shown and number != NONE else None]

    shown: list[Thing] = [Hand("Table", card(state.table)), Counters("Pot", state.chips.sum())]
    for each in range(2):
        shown.append(Hand("Card", card(state.cards[each], each == seat or state.round == 2), each))
        shown.append(Counters("In the pot", state.chips[each], each))
    return shown


def tell(event: Event) -> str:
    before = event.before
    if event.mover == CHANCE:
        return f"The table's card is {event.move}." if before.dealt == 2 else ""
    stake = STAKES[before.round]
    if before.chips[0] == before.chips[1]:
        return f"{event.who} {'checked' if event.move == 'call' else f'bet {stake}'}."
    deeds = {"fold": "folded", "call": "called", "raise": f"raised by {stake}"}
    return f"{event.who} {deeds[event.move or '']}."


game = Game(
    name="leduc-poker",
    description="Poker with six cards and two rounds of betting: small enough to solve.",
    state=[
        ("cards", np.int8, 2),
        ("table", np.int8),
        ("dealt", np.int8),
        ("chips", np.int8, 2),  # that each seat has put in
        ("bets", np.int8, (2, 4)),  # each round's actions
        ("round", np.int8),
        ("moves", np.int8),  # in this round
        ("raises", np.int8),
        ("folded", np.int8),
    ],
    initial={"cards": NONE, "table": NONE, "chips": 1, "bets": NONE, "folded": NONE},
    hidden=Secrets(private=["cards"]),
    actions=3,
    outcomes=len(CARDS),
    # My card, and then the table's.
    observation={"seat": 2, "ranks": (2, 3), "suits": 2, "pair": (1,), "bets": (2, 4, 2)},
    max_length=11,
    mover=mover,
    odds=odds,
    resolve=resolve,
    legal=legal,
    play=play,
    result=result,
    observe=observe,
    move_text=move_text,
    match_move=match_move,
    outcome_text=lambda state, card: CARDS[card],
    view=View(things, unit="chips", tell=tell),
)
