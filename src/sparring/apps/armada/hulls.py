"""Every state of a defender's hull and shields, and where damage and cards take each of them.

Values are vectors over these states, with one more element at the end for a destroyed ship. Tables
of values are [crit, damage, states].
"""

from itertools import combinations, product

import numpy as np

from sparring.apps.armada.scenario import Defender
from sparring.games.armada import rules
from sparring.native import Array

_ADJACENT = (1, 3)


class Hulls:
    """With `beside` false, the other zones' shields count as 0, for a ship that cannot redirect."""

    def __init__(self, defender: Defender, most: int, beside: bool, far: bool) -> None:
        start = np.array(defender.shields) * [1, beside, beside and far, beside]
        self._kept = start > 0
        weaker, stronger = sorted(start[list(_ADJACENT)])
        ranges = (range(n + 1) for n in (start[0], stronger, start[2], weaker))
        # The hull is hit only once the defending zone is bare, and the two sides are alike.
        states = [
            (hull, *shields)
            for hull, shields in product(range(1, defender.hull + 1), list(product(*ranges)))
            if (hull == defender.hull or shields[0] == 0) and shields[1] >= shields[3]
        ]
        self.hull, self.shields = np.array(states)[:, 0], np.array(states).T[1:]  # [4, states]
        self._kept[list(_ADJACENT)] = beside
        self._index = np.full(np.max(states, axis=0) + 1, len(states))
        self._index[self.hull, *self.shields] = np.arange(len(states))
        self.damages = np.arange(most + 1)

        shields, cards = rules.suffer(self.shields[0], self.damages[:, None])
        struck = self.index(self.hull - cards, self._with(0, shields))
        faceup = rules.is_faceup(np.arange(2)[:, None, None], False, cards)
        self._struck = struck + faceup * (len(self) + 1)
        self._moves = [
            (amount, side, self.index(self.hull, self._with(side, (left - amount).clip(0))))
            for side in _ADJACENT
            for left in [self.shields[side]]
            for amount in range(1, min(left.max(), most) + 1)
        ]
        self._structural = self.index(self.hull - 1, self.shields)
        self._strongest = [rules.is_strongest(self.shields, zone) for zone in range(4)]
        self._misaligned = [self.index(self.hull, self._with(zone, 0)) for zone in range(4)]
        failing = [z for n in range(rules.FAILING_ZONES + 1) for z in combinations((1, 2, 3), n)]
        losses = (np.isin(range(4), zones)[:, None] for zones in failing)
        self._failed = np.array([self.index(self.hull, (self.shields - n).clip(0)) for n in losses])

    def __len__(self) -> int:
        return len(self.hull)

    def index(self, hull: Array, shields: Array | list[Array]) -> Array:
        """Where these states are in a vector. `shields` has the zones first."""
        own, after, far, before = (n * kept for n, kept in zip(shields, self._kept, strict=True))
        sides = np.maximum(after, before), np.minimum(after, before)
        return self._index[np.maximum(hull, 0), own, sides[0], far, sides[1]]

    def suffered(self, facedown: Array, faceup: Array) -> Array:
        """The table for a total that all goes to the defending zone, from the values after it."""
        return np.concatenate([facedown, faceup]).take(self._struck)

    def redirected(self, table: Array, limit: int, allowed: Array) -> Array:
        """The table in which the defender first moves the best amount to the best zone."""
        best = table.copy()
        for amount, side, weakened in self._moves:
            fits = allowed & (rules.most_redirected(amount, self.shields[side], limit) == amount)
            if fits.any():
                moved = table[:, :-amount].take(weakened, axis=2) + ~fits  # a chance is at most 1
                np.minimum(best[:, amount:], moved, out=best[:, amount:])
        return best

    def immediate_cards(self, values: Array) -> dict[int, Array]:
        """The values, [states], of drawing each card that acts on hull or shields."""
        choices = zip(self._misaligned, self._strongest, strict=True)
        return {
            rules.STRUCTURAL: values[self._structural],
            rules.PROJECTOR: np.min([values[after] + ~may for after, may in choices], axis=0),
            rules.FAILURE: values[self._failed].max(axis=0),
        }

    def _with(self, zone: int, shields: Array | int) -> list[Array]:
        return [np.asarray(shields) if z == zone else self.shields[z] for z in range(4)]
