"""What a player asks about: a defender, and the attacks on it in each round."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparring.apps.armada.activations import numbered
from sparring.apps.armada.upgrades import CONCENTRATE_FIRE, Effect, find_effect
from sparring.errors import SparringError, unknown
from sparring.games.armada import rules
from sparring.games.armada.dice import (
    ATTACK_RANGES,
    COLOURS,
    EXTREME,
    FACES,
    MAX_DICE,
    RANGES,
    SIDES,
    reaches,
)
from sparring.games.armada.ships import SPECIAL, Ship, find_ship
from sparring.native import Array

MAX_ATTACKS, MAX_ROUNDS = 12, 12
Tokens = tuple[int, ...]  # counts by [kind, state], flat
Attacker = tuple[Ship, int | None]  # a class, and which of its ships
LASTING = (rules.FIRE, rules.FAULTY, rules.CAPACITOR)  # the cards that stay with a defender
_TWO_RANGES = (
    "A special arc's ignition attack needs two ranges, like "
    "'onager testbed:special:extreme:targeting=medium'. The first is from the ship, for evades: "
    "close, medium, long or extreme. The second is from its targeting token, for the dice."
)


@dataclass(frozen=True)
class Attack:
    ship: Ship
    arc: str
    distance: int  # from the ship, an index into ATTACK_RANGES
    obstructed: bool = False
    effects: tuple[Effect, ...] = ()
    targeting: int | None = None  # an ignition attack's range from its targeting token
    number: int | None = None  # which ship of its class, from 1

    def __post_init__(self) -> None:
        if self.arc == SPECIAL and self.targeting is None:
            raise SparringError(_TWO_RANGES)
        if self.arc != SPECIAL and (self.targeting is not None or self.distance == EXTREME):
            raise SparringError(
                "Only an ignition attack, from a special arc, has a targeting token or extreme "
                f"range. Give the {self.arc} arc one range: close, medium or long."
            )

    @staticmethod
    def read(ships: Sequence[Ship], text: str) -> Attack:
        """`SHIP:ARC:RANGE`, and then any of `:obstructed`, `:dial`, `:token` and `:UPGRADE`.

        A special arc also needs `:targeting=RANGE`. `:ship=2` is a second ship of the class.
        """
        parts = [part.strip() for part in text.split(":")]
        if len(parts) < 3:
            raise SparringError(
                f"An attack is SHIP:ARC:RANGE, like 'isd ii:front:medium', not {text!r}."
            )
        name, arc, distance, *extras = parts
        ship = find_ship(ships, name)
        arc = ship.arc(arc)
        targeting, extras = _take_value("targeting", [extra.lower() for extra in extras])
        number, extras = _take_value("ship", extras)
        attack = Attack(
            ship,
            arc,
            _read_range(distance, arc),
            obstructed="obstructed" in extras,
            targeting=None if targeting is None else _read_targeting(targeting),
            number=None if number is None else _read_number(number),
        )
        return attack.having(find_effect(extra) for extra in extras if extra != "obstructed")

    def having(self, effects: Iterable[Effect]) -> Attack:
        return replace(self, effects=tuple(dict.fromkeys([*self.effects, *effects])))

    @property
    def attacker(self) -> Attacker:
        return self.ship, self.number

    @property
    def commands(self) -> frozenset[Effect]:
        """The dial and the token that it may concentrate fire with."""
        return CONCENTRATE_FIRE.intersection(self.effects)

    @property
    def discards(self) -> frozenset[Effect]:
        """The attacker's cards that are for once in the game."""
        return frozenset(e for e in self.effects if e.once and e.kind != "unlock")

    @property
    def gathered(self) -> tuple[int, ...]:
        """By colour, before obstruction."""
        battery = self.ship.battery(self.arc)
        distance = self.distance if self.targeting is None else self.targeting
        return tuple(n * reaches(colour, distance) for colour, n in enumerate(battery))

    @property
    def redirect_limit(self) -> int:
        return min([rules.UNLIMITED, *(e.count for e in self.effects if e.kind == "pierce")])


@dataclass(frozen=True)
class Defender:
    ship: Ship
    zone: str
    hull: int  # what is left
    shields: tuple[int, ...]  # in the order of `Ship.around`
    tokens: Tokens
    faceup: frozenset[int] = frozenset()  # of LASTING
    halted: bool = False  # at speed 0

    @staticmethod
    def read(
        ship: Ship,
        zone: str = "front",
        damage: int = 0,
        shields: str = "",
        tokens: str | None = None,
        cards: Iterable[str] = (),
        halted: bool = False,
    ) -> Defender:
        """`shields` is like "front=1 left=0"; `tokens`, all it has, like "brace, red evade"."""
        if not 0 <= damage < ship.hull:
            raise SparringError(f"{ship.name} can have 0 to {ship.hull - 1} damage, not {damage}.")
        zone = ship.zone(zone)
        counts = np.column_stack([ship.tokens, [0] * 6]) if tokens is None else read_tokens(tokens)
        for kind in np.flatnonzero(counts.sum(axis=1) > ship.tokens):
            raise SparringError(f"{ship.name} has {ship.tokens[kind]} {rules.KINDS[kind]} tokens.")
        levels = _read_shields(ship, zone, shields)
        return Defender(
            ship,
            zone,
            ship.hull - damage,
            tuple(levels[name] for name in ship.around(zone)),
            tuple(counts.ravel().tolist()),
            frozenset(map(_read_card, cards)),
            halted,
        )


@dataclass(frozen=True)
class Scenario:
    """The attacks hit one zone, in order, every round. The defender does not fire back."""

    defender: Defender
    attacks: tuple[Attack, ...]
    rounds: int = 1
    criticals: bool = True

    def __post_init__(self) -> None:
        if not 1 <= len(self.attacks) <= MAX_ATTACKS or not 1 <= self.rounds <= MAX_ROUNDS:
            raise SparringError(
                f"Give 1 to {MAX_ATTACKS} attacks a round, and 1 to {MAX_ROUNDS} rounds."
            )
        numbered(self.attacks)  # which refuses what no ships could do

    @staticmethod
    def read(
        ships: Sequence[Ship],
        defender: str,
        attacks: Iterable[str],
        zone: str = "front",
        rounds: int = 1,
        criticals: bool = True,
        upgrades: Iterable[str] = (),
        damage: int = 0,
        shields: str = "",
        tokens: str | None = None,
        cards: Iterable[str] = (),
        speed: int = 1,
    ) -> Scenario:
        """From a player's words, as the flags of `armada odds` take them."""
        ship, effects = find_ship(ships, defender), list(map(find_effect, upgrades))
        return Scenario(
            Defender.read(ship, zone, damage, shields, tokens, cards, halted=speed == 0),
            tuple(Attack.read(ships, text).having(effects) for text in attacks),
            rounds,
            criticals,
        )

    @property
    def unlocks(self) -> int:
        """How many locked tokens the defender may spend in the whole fight."""
        effects = {effect for attack in self.attacks for effect in attack.effects}
        return sum(effect.count for effect in effects if effect.kind == "unlock")


def read_tokens(text: str) -> Array:
    """Like "brace, 2 redirects, red evade" or "none". Counts by [kind, state]."""
    words = text.lower().replace("exhausted", "red")
    return _read_counts("" if words.strip() == "none" else words, rules.STATES, rules.KINDS, 0).T


def read_pool(text: str) -> Array:
    """Like "red double, 2 blue accuracy, black hit+crit". Counts by [colour, face]."""
    words = re.sub(r"hit ?([+/&-]|and)? ?crit", "hitcrit", text.lower())
    words = re.sub(r"double[ -]?hit|hit ?\+ ?hit", "double", words).replace(
        "accuracies", "accuracy"
    )
    pool = _read_counts(words, COLOURS, FACES, None)
    for colour, face in np.argwhere((pool > 0) & (SIDES == 0)):
        raise SparringError(f"A {COLOURS[colour]} die has no {FACES[face]} face.")
    return pool


def _take_value(key: str, extras: list[str]) -> tuple[str | None, list[str]]:
    """The value of the extra that is like `key=value`, if any, and the other extras."""
    values = {extra.removeprefix(key).strip(" =#") for extra in extras if extra.startswith(key)}
    if len(values) > 1:
        raise SparringError(f"An attack can have only one :{key}=.")
    others = [extra for extra in extras if not extra.startswith(key)]
    return (values.pop() if values else None), others


def _read_range(text: str, arc: str) -> int:
    if text.lower() in ATTACK_RANGES:
        return ATTACK_RANGES.index(text.lower())
    if arc == SPECIAL:
        raise SparringError(f"Unknown range {text!r}. {_TWO_RANGES}")
    raise unknown("range", text, RANGES)


def _read_targeting(text: str) -> int:
    if text not in RANGES:
        raise SparringError(
            f"Dice reach close, medium or long range from the targeting token, not {text!r}. "
            "Give one of those, like :targeting=long."
        )
    return RANGES.index(text)


def _read_number(text: str) -> int:
    if text not in map(str, range(1, MAX_ATTACKS + 1)):
        raise SparringError(
            f"Number a class's ships 1 to {MAX_ATTACKS}, like :ship=2; not {text!r}."
        )
    return int(text)


def _read_counts(
    text: str, rows: tuple[str, ...], columns: tuple[str, ...], default: int | None
) -> Array:
    """Between commas: a column's name and, in any order, perhaps a row's name and a count.

    Without a `default` row, the last one named holds.
    """
    counts, row = np.zeros((len(rows), len(columns)), int), default
    for entry in filter(str.strip, re.split("[,;]", text)):
        words = [word for word in re.findall(r"\d+|[^\W\d_]+", entry) if word != "x"]
        numbers = [int(word[:9]) for word in words if word.isdecimal()]
        named = [rows.index(word) for word in words if word in rows]
        things = [_column(w, rows, columns) for w in words if not w.isdecimal() and w not in rows]
        if len(things) != 1 or numbers[1:] or named[1:]:
            example = f"2 {rows[0]} {columns[1]}, {rows[1]} {columns[2]}"
            raise SparringError(f"Put commas between them, as in {example!r}: not {entry[:60]!r}.")
        row = named[0] if named else row if default is None else default
        if row is None:
            raise SparringError(f"Give a colour for {entry[:60]!r}: {', '.join(rows)}.")
        counts[row, things[0]] += numbers[0] if numbers else 1
    if counts.sum() > MAX_DICE:
        raise SparringError(f"There can be at most {MAX_DICE} of them, not {counts.sum()}.")
    return counts


def _column(word: str, rows: tuple[str, ...], columns: tuple[str, ...]) -> int:
    """By its name, its plural, or three letters or more of its start."""
    stem = word.removesuffix("s")
    found = [stem] if stem in columns else [n for n in columns if n.startswith(stem) and stem[2:]]
    if len(found) != 1:
        raise unknown("word", word, [*rows, *columns])
    return columns.index(found[0])


def _read_shields(ship: Ship, zone: str, text: str) -> dict[str, int]:
    """A number alone is the defending zone's."""
    levels, entry = {name: ship.shields_of(name) for name in ship.ring}, r"([a-z-]*)[\s=:]*(\d+)"
    if re.sub(entry, "", text.lower()).strip(" ,;") or len(re.findall(r"\d+", text)) > max(
        1, len(re.findall(r"[a-z-]+", text.lower()))
    ):
        raise SparringError(f"Give shields like 'front=1 left=0', not {text!r}.")
    for name, number in re.findall(entry, text.lower()):
        name = ship.zone(name or zone)
        if int(number[:9]) > ship.shields_of(name):
            raise SparringError(f"{ship.name} has at most {ship.shields_of(name)} {name} shields.")
        levels[name] = int(number)
    return levels


def _read_card(text: str) -> int:
    names = {list(rules.DECK)[card]: card for card in LASTING}
    found = [card for name, card in names.items() if text.strip().lower() in name.lower()]
    if len(found) != 1:
        raise unknown("lasting card", text, names)
    return found[0]
