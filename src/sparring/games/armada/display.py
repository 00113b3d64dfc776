"""A fight in the browser."""

from collections.abc import Iterator

import numpy as np

from sparring.games.armada import fight, layout, rules
from sparring.games.armada.dice import ATTACK_RANGES, COLOURS, FACES
from sparring.games.armada.notation import counted, lasting_cards, zone_names
from sparring.games.armada.sheets import built_in_ships
from sparring.rules import Counters, Dice, Event, State, Thing, View

_INKS = {"red": "#b3261e", "blue": "#1f5fbf", "black": "#111418", "green": "#238a52"}


def things(state: State, seat: int) -> list[Thing]:
    if state.phase == layout.SETUP:
        return []
    setting = [
        Counters("Round", min(state.round + 1, rules.ROUNDS)),
        Counters("Range", ATTACK_RANGES[state.distance]),
    ]
    attack = _attack(state) if state.phase != layout.OVER else ()
    return [*setting, *attack, *_ship(state, 0), *_ship(state, 1)]


def _attack(state: State) -> Iterator[Thing]:
    yield Counters(
        "Salvo" if state.salvo else "Attack", {fight.attacker(state): layout.PHASES[state.phase]}
    )
    for colour, counts, unrolled in zip(COLOURS, state.pool, state.unrolled, strict=True):
        faces = np.repeat(FACES, counts).tolist()
        if faces or unrolled:
            yield Dice(colour.capitalize(), [*faces, *[None] * unrolled], colour=_INKS[colour])
    if locked := counted(state.locked.T, rules.STATES, rules.KINDS):
        yield Counters("Locked", locked)


def _ship(state: State, seat: int) -> Iterator[Thing]:
    yield Counters("Ship", built_in_ships()[state.ship[seat]].name, seat)
    yield Counters(
        "Shields", dict(zip(zone_names(state, seat), state.shields[seat], strict=True)), seat
    )
    for wear, label in enumerate(("Ready", "Exhausted")):
        if tokens := np.repeat(rules.KINDS, state.tokens[seat, :, wear]).tolist():
            yield Counters(label, tokens, seat, _INKS[rules.STATES[wear]])
    if cards := lasting_cards(state, seat):
        yield Counters("Faceup cards", cards, seat)


def score(state: State) -> list[int]:
    return state.hull.clip(min=0).tolist()


def tell(event: Event) -> str:
    before, move = event.before, (event.move or "").replace("-", " ")
    if before.phase == layout.SETUP:
        return ""
    if event.mover >= 0:
        deed = {"fire": "fired", "done": "went on"}.get(move, f"chose to {move}")
        sentence = f"{event.who} {deed}."
    elif before.phase == layout.CARD:
        sentence = f"The faceup card is {move}."
    else:
        sentence = (
            f"The reroll gave {move}." if move else f"{event.names[fight.attacker(before)]} rolled."
        )
    losses = zip(event.names, before.hull - event.after.hull, strict=True)
    return " ".join([sentence, *(f"{name} lost {loss} hull." for name, loss in losses if loss > 0)])


VIEW = View(things, score=score, unit="hull", tell=tell)
