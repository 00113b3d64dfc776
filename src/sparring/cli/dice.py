"""Rolling Armada dice at the terminal."""

import re
import sys
from collections.abc import Iterator

import numpy as np

from sparring.apps.armada.pools import Die, reroll, roll
from sparring.cli.shared import show
from sparring.errors import SparringError
from sparring.games.armada.dice import ACCURACY, COLOURS, CRITS, DAMAGE, FACES


def roll_and_reroll(
    counts: tuple[int, int, int], rerolls: list[str] | None, seed: int | None, as_json: bool
) -> None:
    """Without `rerolls`, it asks for them, unless it is writing JSON."""
    random = np.random.default_rng(seed)
    dice = roll(counts, random)
    _show(dice, as_json)
    for text in rerolls or ([] if as_json else _asking()):
        try:
            if not re.fullmatch(r"[\d\s,]{1,400}", text):
                raise SparringError(f"Give the dice to reroll by number, like 1,3; not {text!r}.")
            dice = reroll(dice, map(int, re.findall(r"\d+", text)), random)
        except SparringError as error:
            if rerolls:
                raise
            print(error)
        else:
            _show(dice, as_json)


def _asking() -> Iterator[str]:
    while True:
        print("Dice to reroll, or Enter to stop: ", end="", file=sys.stderr, flush=True)
        if not (text := sys.stdin.readline().strip()):
            return
        yield text


def _show(dice: list[Die], as_json: bool) -> None:
    names, faces = [f"{COLOURS[c]} {FACES[f]}" for c, f in dice], [face for _, face in dice]
    damage, crits = (sum(icons[face] for face in faces) for icons in (DAMAGE, CRITS))
    totals = {"damage": damage, "crits": crits, "accuracies": faces.count(ACCURACY)}
    lines = [f"{number:3}  {name}" for number, name in enumerate(names, 1)]
    lines.append(", ".join(f"{name} {total}" for name, total in totals.items()))
    show(as_json, {"dice": names, **totals}, "\n".join(lines))
