"""Ships, and finding one by a name as players write it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from sparring.errors import SparringError, unknown
from sparring.games.armada.rules import KINDS

SIZES = ("small", "medium", "large", "huge")
HUGE = 3
ZONES = ("front", "left", "right", "rear", "left-aux", "right-aux")
SPECIAL = "special"  # the arc of an ignition attack
ARCS = (*ZONES, SPECIAL)

_SHORT = {
    "isd": "imperial destroyer",
    "vsd": "victory",
    "gsd": "gladiator",
    "ssd": "star dreadnought",
    "af": "assault frigate",
    "mk": "mark",
}
_NUMERALS = {"1": "i", "2": "ii"}


@dataclass(frozen=True)
class Ship:
    name: str
    faction: str
    size: int  # an index into SIZES
    hull: int
    shields: tuple[int, ...]  # by ZONES
    tokens: tuple[int, ...]  # how many of each kind
    dice: tuple[tuple[int, ...], ...]  # by ARCS and colour
    points: int = 0

    def __str__(self) -> str:
        return f"{self.name} ({self.faction})" if self.faction else self.name

    @property
    def ring(self) -> list[str]:
        """Its zones, clockwise from the front."""
        zones = ["front", "right", "right-aux", "rear", "left-aux", "left"]
        return [zone for zone in zones if self.size == HUGE or "aux" not in zone]

    @property
    def arcs(self) -> list[str]:
        return self.ring + [SPECIAL] * any(self.battery(SPECIAL))

    def zone(self, name: str) -> str:
        return _choose("zone", name, self.ring)

    def arc(self, name: str) -> str:
        return _choose("arc", name, self.arcs)

    def around(self, zone: str) -> list[str]:
        """Four zones clockwise from this one. Of a huge ship's far ones, only the strongest."""
        start = self.ring.index(zone)
        first, second, *far, last = self.ring[start:] + self.ring[:start]
        return [first, second, max(far, key=self.shields_of), last]

    def record(self) -> dict[str, Any]:
        return vars(self) | {
            "size": SIZES[self.size],
            "shields": {zone: self.shields_of(zone) for zone in self.ring},
            "tokens": [kind for kind, n in zip(KINDS, self.tokens, strict=True) for _ in range(n)],
            "dice": {arc: self.battery(arc) for arc in self.arcs},
        }

    def summary(self) -> str:
        record = self.record()
        shields = ", ".join(f"{zone} {count}" for zone, count in record["shields"].items())
        dice = ", ".join(f"{arc} {'/'.join(map(str, n))}" for arc, n in record["dice"].items())
        tokens = ", ".join(record["tokens"]) or "no tokens"
        return (
            f"{self}: {record['size']}, {self.points} points, hull {self.hull}; {tokens}\n"
            f"  shields: {shields}; red/blue/black dice: {dice}"
        )

    def shields_of(self, zone: str) -> int:
        return self.shields[ZONES.index(zone)]

    def battery(self, arc: str) -> tuple[int, ...]:
        return self.dice[ARCS.index(arc)]


def find_ship(ships: Sequence[Ship], text: str) -> Ship:
    """Each word must be, or else begin, a word of the name or the faction."""
    wanted = _words(unicodedata.normalize("NFKC", text))
    if not wanted:
        raise SparringError("A ship's name cannot be empty. `sparring armada ships` lists them.")
    found = _matching(ships, [_NUMERALS.get(word, word) for word in wanted]) or _matching(
        ships, wanted
    )
    # The same ship in two factions is no doubt.
    if len({(s.name, s.size, s.hull, s.shields, s.tokens, s.dice) for s in found}) == 1:
        return found[0]
    if found:
        raise SparringError(f"{text!r} could be: {'; '.join(map(str, found))}.")

    def likeness(ship: Ship) -> int:
        return sum(len(w) for w in wanted if get_close_matches(w, _words(str(ship)), 1, 0.7))

    nearest = [
        str(ship) for ship in sorted(ships, key=likeness, reverse=True)[:5] if likeness(ship)
    ]
    hint = (
        f"Candidates: {'; '.join(nearest)}." if nearest else "`sparring armada ships` lists them."
    )
    raise SparringError(f"No ship is called {text[:80]!r}. {hint}")


def _matching(ships: Sequence[Ship], wanted: list[str]) -> list[Ship]:
    return (
        [ship for ship in ships if wanted in (_words(ship.name), _words(str(ship)))]
        or [ship for ship in ships if all(word in _words(str(ship)) for word in wanted)]
        or [ship for ship in ships if all(_begins(word, ship) for word in wanted)]
    )


def _words(text: str) -> list[str]:
    words = re.findall(
        r"[^\W\d_]+|\d+", re.sub(r"(?i)\b([ivg]sd|mk)(i+)\b", r"\1 \2", text).lower()
    )
    return " ".join(_SHORT.get(word, word) for word in words if word != "class").split()


def _begins(word: str, ship: Ship) -> bool:
    words = _words(str(ship))
    exact = word in _NUMERALS.values() or word.isdecimal() or len(word) == 1
    return word in words if exact else any(each.startswith(word) for each in words)


def _choose(kind: str, name: str, names: list[str]) -> str:
    plain = re.sub(r"[\s_]+", "-", name.strip().lower())
    plain = {"side": "left", "back": "rear", "aft": "rear"}.get(plain, plain)
    if plain not in names:
        raise unknown(kind, name, names)
    return plain
