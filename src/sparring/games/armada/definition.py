"""Two ships trading fire, as a `Game`."""

from typing import Annotated, Literal

from pydantic import Field

from sparring.errors import SparringError
from sparring.games.armada import display, encoding, fight, layout, notation, rules, setup
from sparring.games.armada.dice import RANGES, reaches
from sparring.games.armada.heuristic import heuristic
from sparring.games.armada.layout import ANY
from sparring.games.armada.sheets import built_in_ships
from sparring.games.armada.ships import find_ship
from sparring.rules import Game

_LONGEST_ATTACK = 40  # plies


def game(
    joust: bool = False,
    first: str = "any",
    second: str = "any",
    range: Literal["any", "close", "medium", "long"] = "any",
    arcs: Annotated[int, Field(ge=0, le=2)] = 0,
    obstructed: bool = False,
    deck: Literal["real", "replaced", "none"] = "real",
    worn: bool = False,
    pairs: Literal["all", "training", "held-out"] = "all",
) -> Game:
    """`first` and `second` are `any`, `SHIP` or `SHIP:ZONE`."""
    ships, facings = zip(*map(_read_ship, (first, second)), strict=True)
    distance = ANY if range == "any" else RANGES.index(range)
    if pairs != "all" and ships != (ANY, ANY):
        raise SparringError("With a ship fixed, pairs must be all.")
    if ships[0] != ANY and not _can_attack(ships[0], facings[0], distance, arcs, obstructed):
        raise SparringError(
            f"{first} has no dice to attack with there. Choose another zone or range."
        )
    return Game(
        name="armada",
        description="Star Wars: Armada. Two ships trade fire for six rounds.",
        state=layout.STATE,
        initial={
            "joust": joust,
            "ship": ships,
            "facing": facings,
            "distance": distance,
            "arcs": arcs or ANY,
            "obstructed": obstructed,
            "deck": ("real", "replaced", "none").index(deck),
            "worn": worn,
            "pairs": ("all", "training", "held-out").index(pairs),
            "redirect_limit": rules.UNLIMITED,
        },
        actions=layout.ACTION_COUNT,
        observation=encoding.SECTIONS,
        outcomes=len(rules.DECK),
        max_length=rules.ROUNDS * 8 * _LONGEST_ATTACK,
        mover=fight.mover,
        legal=fight.legal,
        play=fight.play,
        deal=setup.deal,
        odds=fight.odds,
        resolve=fight.resolve,
        result=fight.result,
        observe=encoding.observe,
        settings={"trace": 0.6},  # a result is mostly the luck of the dice
        agents={"heuristic": heuristic},
        move_text=notation.move_text,
        outcome_text=notation.outcome_text,
        match_move=notation.match_move,
        draw=notation.draw,
        view=display.VIEW,
        colours={"green": "green", "red": "red", "blue": "blue"},
    )


def _read_ship(text: str) -> tuple[int, int]:
    """Its row in the table, and the zone's place in its ring."""
    if text.lower() == "any":
        return ANY, ANY
    name, _, zone = text.partition(":")
    ship = find_ship(built_in_ships(), name)
    return built_in_ships().index(ship), ship.ring.index(ship.zone(zone)) if zone else ANY


def _can_attack(number: int, facing: int, distance: int, arcs: int, obstructed: bool) -> bool:
    ship = built_in_ships()[number]
    zones = ship.ring if facing == ANY else ship.around(ship.ring[facing])[: arcs or 2]
    return any(
        sum(n * reaches(colour, max(distance, 0)) for colour, n in enumerate(ship.battery(zone)))
        > obstructed
        for zone in zones
    )
