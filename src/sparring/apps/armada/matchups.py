"""Attackers against defenders, at each range."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, fields
from itertools import product

from sparring.apps.armada.scenario import Attack, Defender, Scenario
from sparring.apps.armada.solver import solve
from sparring.games.armada.dice import RANGES
from sparring.games.armada.ships import Ship, find_ship


@dataclass(frozen=True)
class Matchup:
    attacker: str
    arc: str
    defender: str
    zone: str
    close: float  # the chance of a kill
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
    firing = [(ship, ship.arc(side)) for ship, side in _read(ships, attackers)]
    targets = [Defender.read(ship, side) for ship, side in _read(ships, defenders)]
    rows: list[Matchup] = []
    for (ship, arc), target in product(firing, targets):
        on_progress(len(rows) / (len(firing) * len(targets)))
        chances = (
            solve(
                Scenario(target, (Attack(ship, arc, distance),), rounds, criticals)
            ).kill_probability
            for distance in range(len(RANGES))
        )
        rows.append(Matchup(ship.name, arc, target.ship.name, target.zone, *chances))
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
    return "\n".join(
        f"{a:{first}}  {d:{second}}" + "".join(f"{cell:>8}" for cell in rest)
        for a, d, *rest in cells
    )


def _read(ships: Sequence[Ship], texts: Sequence[str]) -> list[tuple[Ship, str]]:
    parts = (text.partition(":") for text in texts)
    return [(find_ship(ships, name), side or "front") for name, _, side in parts]
