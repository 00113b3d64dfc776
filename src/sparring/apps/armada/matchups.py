"""Attackers against defenders, at each range."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, fields
from itertools import product

from sparring.apps.armada.scenario import Attack, Defender, Scenario
from sparring.apps.armada.solver import solve
from sparring.games.armada.dice import ATTACK_RANGES, RANGES
from sparring.games.armada.ships import SPECIAL, Ship, find_ship


@dataclass(frozen=True)
class Matchup:
    attacker: str
    arc: str  # a special one has the range from the ship too: "special at extreme range"
    defender: str
    zone: str
    close: float  # the chance of a kill, by the range that the dice are gathered for
    medium: float
    long: float


def matchups(
    ships: Sequence[Ship],
    attackers: Sequence[str],
    defenders: Sequence[str],
    rounds: int,
    criticals: bool = True,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> list[Matchup]:
    """Each is `SHIP` or `SHIP:ZONE`, by default the front. There is one attack a round."""
    firing = [row for ship, side in _read(ships, attackers) for row in _rows(ship, ship.arc(side))]
    targets = [Defender.read(ship, side) for ship, side in _read(ships, defenders)]
    rows: list[Matchup] = []
    for (label, attacks), target in product(firing, targets):
        on_progress(len(rows) / (len(firing) * len(targets)))
        chances = (
            solve(Scenario(target, (attack,), rounds, criticals)).kill_probability
            for attack in attacks
        )
        rows.append(Matchup(attacks[0].ship.name, label, target.ship.name, target.zone, *chances))
    return rows


def as_cells(rows: list[Matchup]) -> list[list[str | float]]:
    """For a spreadsheet, with a header. A name that would start a formula gets an apostrophe."""

    def inert(cell: str | float) -> str | float:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell

    return [
        [field.name for field in fields(Matchup)],
        *(list(map(inert, astuple(r))) for r in rows),
    ]


def as_text(rows: list[Matchup]) -> str:
    cells = [["Attacker", "Defender", *map(str.title, RANGES)]] + [
        [f"{r.attacker}, {r.arc}", f"{r.defender}, {r.zone}"]
        + [f"{chance:.1%}" for chance in (r.close, r.medium, r.long)]
        for r in rows
    ]
    first, second = (max(len(row[column]) for row in cells) for column in range(2))
    lines = [
        f"{a:{first}}  {d:{second}}" + "".join(f"{cell:>8}" for cell in rest)
        for a, d, *rest in cells
    ]
    if any(row.arc.startswith(SPECIAL) for row in rows):
        lines.append("For a special arc, the columns are the range from its targeting token.")
    return "\n".join(lines)


def _rows(ship: Ship, arc: str) -> list[tuple[str, list[Attack]]]:
    """Each row's label, and its attacks. A special arc has a row for each range from the ship."""
    columns = range(len(RANGES))
    if arc != SPECIAL:
        return [(arc, [Attack(ship, arc, column) for column in columns])]
    return [
        (f"{arc} at {name} range", [Attack(ship, arc, distance, targeting=c) for c in columns])
        for distance, name in enumerate(ATTACK_RANGES)
    ]


def _read(ships: Sequence[Ship], texts: Sequence[str]) -> list[tuple[Ship, str]]:
    parts = (text.partition(":") for text in texts)
    return [(find_ship(ships, name), side or "front") for name, _, side in parts]
