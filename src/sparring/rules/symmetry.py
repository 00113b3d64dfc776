"""Testing declared symmetries by playing a game beside its image."""

from itertools import combinations

import numpy as np

from sparring.errors import RulesError
from sparring.native import Array
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.game import CHANCE, DEAL
from sparring.rules.referee import Ply, after_moves

_MOST_IMAGES = 4096
_MOVES = "the rearranged legal moves"


def check_symmetries(rules: Rules, games: list[list[Ply]]) -> list[int]:
    """Raise if a symmetry is wrong. Returns the numbers, from 1, of those that cannot be tested.

    A symmetry acts on observations and not on states, so an image has to be played from the
    start. That tests one which leaves the start as it is, or two which change it alike.
    """
    count = len(rules.game.permutations)
    untested = set(range(1, count))
    for first, second in combinations(range(count), 2):
        if second in untested and sum(_mirrors(rules, plies, first, second) for plies in games):
            untested -= {first, second}
    return sorted(untested)


def _mirrors(rules: Rules, plies: list[Ply], first: int, second: int) -> bool:
    """Play a game that looks, under symmetry `first`, as this one does under `second`.

    False if even the first decision looks different; an error if they part ways after that.
    """
    game = rules.game
    if len(game.parts) > 1:
        return False
    # Where the image's numbers and actions are found in the game itself.
    cells, actions = (
        theirs[ours.argsort()]
        for ours, theirs in zip(game.permutations[first], game.permutations[second], strict=True)
    )
    images, begun = rules.starts(1), False  # several while it is not known which dice match
    for index, ply in enumerate(plies):
        if ply.mover == DEAL or len(images) > _MOST_IMAGES:
            break
        images, difference = _alike(rules, images, ply, cells, actions)
        if difference and difference != _MOVES and not begun:
            break
        if difference:
            which = f"symmetry {first} or {second}" if first else f"symmetry {second}"
            with after_moves(game, plies[:index]):
                raise RulesError(
                    f"In {game.name}, {which} is wrong: playing the rearranged moves does not "
                    f"give {difference}."
                )
        begun |= ply.mover >= 0
        if ply.mover == CHANCE:
            rows, outcomes = np.nonzero(rules.inspect(images).odds)
            images = np.unique(rules.step(images[rows], outcomes), axis=0)
        elif ply is not plies[-1]:
            images = rules.step(images, actions.argsort()[ply.action])
    return begun


def _alike(
    rules: Rules, images: Array, ply: Ply, cells: Array, actions: Array
) -> tuple[Array, str]:
    """The images that match the ply; if there are none, what they lack."""
    turns = rules.inspect(images)
    if not (fits := turns.mover == ply.mover).any():
        return images, "the same seat to move, or the same end"
    images, turns = images[fits], turns[fits]
    if ply.mover == OVER and not np.isclose(turns.scores, ply.answer).all(axis=1).any():
        return images, "the same result"
    if ply.mover < 0:
        return images, ""
    fits = np.isclose(rules.observe(images, ply.mover), ply.seen[ply.mover, cells], atol=1e-5)
    if not (fits := fits.all(axis=1)).any():
        return images, "the rearranged observation"
    fits &= (turns.legal == ply.answer[actions]).all(axis=1)
    return images[fits], "" if fits.any() else _MOVES
