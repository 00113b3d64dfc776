"""The state of a fight, its phases, and the actions."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from sparring.games.armada.rules import DECK
from sparring.games.armada.sheets import MAX_SHIELDS

PHASES = (
    "setup",  # the ships are drawn
    "fire",  # the attacker removes any dice that it must, and fires
    "roll",
    "lock",  # the attack effects: accuracies lock tokens
    "defend",  # defence tokens
    "evade",  # the defender picks the dice
    "reroll",
    "redirect",  # the defender picks the zone and the amount
    "card",  # a faceup card is drawn
    "workers",  # the defender discards a token
    "projector",  # the defender picks among its strongest zones
    "failure",  # the attacker picks zones to weaken
    "over",
)
SETUP, FIRING, ROLL, LOCK, DEFEND, EVADING, REROLL = range(7)
REDIRECTING, CARD, DISCARDING, MISALIGNING, FAILING, OVER = range(7, 13)

REAL_DECK, REPLACED, NO_CARDS = range(3)
ALL_PAIRS, TRAINING_PAIRS, HELD_OUT_PAIRS = range(3)
ANY = -1  # a ship, zone or range that is drawn for each game
SALVO_BATTERY = 2

# The actions, in named slices. Each phase uses some of them.
_SIZES = {
    "done": 1,  # fire, or go on without any more
    "token": 6 * 2,  # by [kind, state]: lock, spend or discard it
    "die": 3 * 6,  # by [colour, face]: evade it; with a blank face, remove it before the roll
    "zone": 4,
    "redirect": 2 * MAX_SHIELDS,  # by [the zone after or before, amount - 1]
}
_BOUNDS = [0, *accumulate(_SIZES.values())]
ACTIONS = {name: slice(*ends) for name, ends in zip(_SIZES, pairwise(_BOUNDS), strict=True)}
DONE, TOKEN, DIE, ZONE, SHIFT, ACTION_COUNT = _BOUNDS

STATE: list[Any] = [
    # The ships, by seat.
    ("hull", np.int8, 2),  # what is left
    ("shields", np.int8, (2, 4)),
    ("tokens", np.int8, (2, 6, 2)),
    ("faceup", np.int8, (2, len(DECK))),  # cards of each kind
    ("batteries", np.int8, (2, 3, 3)),  # by colour, in range: from zone 0, from zone 1, the salvo
    ("sizes", np.int8, 2),
    ("fired", np.int8, 2),  # attacks in this round
    ("ship", np.int8, 2),  # its row in the table
    ("facing", np.int8, 2),  # zone 0, as a place in the ship's ring
    ("arcs", np.int8, 2),  # how many of them fire
    # The fight.
    ("distance", np.int8),
    ("round", np.int8),  # from 0
    ("slot", np.int8),  # the round's attack under way: 2 * seat + zone
    ("salvo", np.bool_),  # whether this is the answer to that attack
    ("phase", np.int8),
    # The attack.
    ("unrolled", np.int8, 3),
    ("pool", np.int8, (3, 6)),
    ("locked", np.int8, (6, 2)),
    ("spent", np.int8, 6),
    ("picks", np.int8),  # how many dice or zones may still be picked
    ("picked", np.int8),  # the zone last picked; for an evade, the state of its token
    # Options, and the upgrades that bear on the defence.
    ("joust", np.bool_),
    ("obstructed", np.bool_),
    ("worn", np.bool_),
    ("deck", np.int8),
    ("pairs", np.int8),
    ("halted", np.bool_),  # seat 1 is at speed 0
    ("redirect_limit", np.int8),
    ("unlocks", np.int8),  # how many locked tokens seat 1 may still spend
]
