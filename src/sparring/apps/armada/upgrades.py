"""Upgrade cards and commands, as data over a few effects."""

import re
from dataclasses import dataclass
from typing import Literal

from sparring.errors import unknown
from sparring.games.armada.dice import BLACK, BLUE, CLOSE, EXTREME
from sparring.games.armada.rules import UNLIMITED


@dataclass(frozen=True)
class Effect:
    """Usable once in each attack, unless it is for once in the game, or concentrates fire.

    add       roll `count` more dice of `colour`; without one, of a colour that is in the pool
    reroll    up to `count` dice of `colour`, or of any; first spend a die of the colour `cost`
    aim       turn a die with a hit or a crit to an accuracy
    pierce    a redirect moves at most `count`
    unlock    the defender spends `count` locked tokens
    """

    name: str
    kind: Literal["add", "reroll", "aim", "pierce", "unlock"]
    count: int = 1
    colour: int | None = None
    cost: int | None = None
    furthest: int = EXTREME  # from the ship, even in an ignition attack
    once: bool = False


DIAL, TOKEN = Effect("dial", "add"), Effect("token", "reroll")
CONCENTRATE_FIRE = frozenset({DIAL, TOKEN})  # one command, which a ship resolves once a round

EFFECTS = (
    Effect("External Racks", "add", 2, BLACK, furthest=CLOSE, once=True),
    Effect("Ordnance Experts", "reroll", 2, BLACK),
    Effect("Leading Shots", "reroll", UNLIMITED, cost=BLUE),
    Effect("H9 Turbolasers", "aim"),
    Effect("XI7 Turbolasers", "pierce"),
    Effect("Electronic Countermeasures", "unlock", once=True),  # only a repair token readies it
    DIAL,
    TOKEN,
)


def find_effect(text: str) -> Effect:
    """By the start of its name, or its initials."""
    wanted = re.sub(r"[\W_]", "", text.lower()).replace("ecm", "electronic")
    found = [
        effect
        for effect in EFFECTS
        if effect.name.lower().replace(" ", "").startswith(wanted)
        or wanted == "".join(word[0] for word in effect.name.lower().split())
    ]
    if len(found) != 1:
        raise unknown("upgrade", text, [effect.name for effect in EFFECTS])
    return found[0]
