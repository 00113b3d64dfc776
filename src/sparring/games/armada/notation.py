"""A fight as people read and type it."""

import re

from sparring.games.armada import fight, layout, rules
from sparring.games.armada.dice import ATTACK_RANGES, COLOURS, FACES
from sparring.games.armada.layout import DIE, DONE, SHIFT, TOKEN, ZONE
from sparring.games.armada.sheets import MAX_SHIELDS, built_in_ships
from sparring.native import Array
from sparring.rules import State

_VERBS = {layout.LOCK: "lock", layout.DEFEND: "spend", layout.DISCARDING: "discard"}


def zone_names(state: State, seat: int) -> list[str]:
    ship = built_in_ships()[state.ship[seat]]
    return ship.around(ship.ring[state.facing[seat]])


def action_words(state: State, action: int, zones: list[str]) -> str:
    """`zones` are the defender's."""
    if action == DONE:
        return "fire" if state.phase == layout.FIRING else "done"
    if action < DIE:
        kind, colour = divmod(action - TOKEN, 2)
        return f"{_VERBS[state.phase]} {rules.STATES[colour]} {rules.KINDS[kind]}"
    if action < ZONE:
        colour, face = divmod(action - DIE, 6)
        if state.phase == layout.FIRING:
            return f"remove {COLOURS[colour]}"
        verb = "reroll" if rules.evade_rerolls(state.distance) else "cancel"
        return f"{verb} {COLOURS[colour]} {FACES[face]}"
    if action < SHIFT:
        return f"{'weaken' if state.phase == layout.FAILING else 'drop'} {zones[action - ZONE]}"
    side, amount = divmod(action - SHIFT, MAX_SHIELDS)
    return f"move {amount + 1} to {zones[fight.adjacent_zone(state, side)]}"


def move_text(state: State, action: int) -> str:
    return action_words(state, action, zone_names(state, fight.defender(state))).replace(" ", "-")


def outcome_text(state: State, outcome: int) -> str:
    name = FACES[outcome] if state.phase == layout.REROLL else list(rules.DECK)[outcome]
    return name.lower().replace(" ", "-")


def match_move(typed: str, move: str) -> bool:
    """Any of its words will do, if no other move has them."""
    words = set(re.findall(r"\w+", typed.lower()))
    return bool(words) and words <= set(move.split("-"))


def counted(counts: Array, rows: tuple[str, ...], columns: tuple[str, ...]) -> list[str]:
    """Each thing in a table of counts, by its row's name and its column's."""
    return [
        f"{row} {column}"
        for row, numbers in zip(rows, counts, strict=True)
        for column, number in zip(columns, numbers, strict=True)
        for _ in range(number)
    ]


def lasting_cards(state: State, seat: int) -> list[str]:
    lasting = list(zip(rules.DECK, state.faceup[seat], strict=True))[rules.FIRE : rules.OTHER]
    return [card for card, count in lasting if count]


def _ship_lines(state: State, seat: int) -> list[str]:
    zones = zip(zone_names(state, seat), state.shields[seat], strict=True)
    details = {
        "shields": [f"{zone} {shields}" for zone, shields in zones],
        "tokens": counted(state.tokens[seat].T, rules.STATES, rules.KINDS),
        "cards": lasting_cards(state, seat),
    }
    return [
        f"Seat {seat}: {built_in_ships()[state.ship[seat]].name}, hull {state.hull[seat]}",
        *(f"  {name}: {', '.join(items)}" for name, items in details.items() if items),
    ]


def draw(state: State) -> str:
    if state.phase == layout.SETUP:
        return "The ships are yet to be drawn."
    lines = [
        f"Round {state.round + 1}, {ATTACK_RANGES[state.distance]} range.",
        *_ship_lines(state, 0),
        *_ship_lines(state, 1),
    ]
    if state.phase == layout.OVER:
        return "\n".join(lines)
    unrolled = [f"{n} {colour}" for colour, n in zip(COLOURS, state.unrolled, strict=True) if n]
    dice = ", ".join(counted(state.pool, COLOURS, FACES) + unrolled) or "no dice left"
    kind = "salvo" if state.salvo else "attack"
    lines.append(f"Seat {fight.attacker(state)}'s {kind} ({layout.PHASES[state.phase]}): {dice}")
    if locked := counted(state.locked.T, rules.STATES, rules.KINDS):
        lines.append(f"  locked: {', '.join(locked)}")
    return "\n".join(lines)
