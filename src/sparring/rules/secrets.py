"""Who sees what, in a game that declares it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

EVERYONE = -5  # what `mover` returns when all the seats choose at once


@dataclass(frozen=True, kw_only=True)
class Secrets:
    """For `Game.hidden`. All else is public: every other field and move, and whose turn it is."""

    private: Sequence[str] = ()  # fields with a row for each seat, which only that seat sees
    unseen: Sequence[str] = ()  # fields that nobody sees
    private_moves: bool | str = False  # all of them, or those made while this field is not 0
    # Whether `mover` may give EVERYONE. The rules are then `legal(state, seat, mask)` and
    # `play(state, actions)`, with -1 for a seat that did not move.
    simultaneous: bool = False

    def __post_init__(self) -> None:
        for kind in ("private", "unseen"):
            names = getattr(self, kind)
            object.__setattr__(self, kind, (names,) if isinstance(names, str) else tuple(names))

    def faults(self, state: np.dtype[Any], seats: int) -> Iterator[str]:
        """Why these do not fit a game's state."""
        flags = [self.private_moves] if isinstance(self.private_moves, str) else []
        for name in (*self.private, *self.unseen, *flags):
            if name not in (state.names or ()):
                yield f"the state has no field {name!r}"
            elif name in self.private and name in self.unseen:
                yield f"the field {name!r} cannot be both private and unseen"
            elif name in self.private and state[name].shape[:1] != (seats,):
                yield f"the private field {name!r} needs a row for each of the {seats} seats"
            elif name in flags and (state[name].shape or name in (*self.private, *self.unseen)):
                yield f"`private_moves` must name one public number, which {name!r} is not"

    def privacy_rule(self) -> Callable[[Any], bool]:
        """A rule that says whether the move that is made in a state is private."""
        flag = self.private_moves
        if isinstance(flag, str):
            return lambda state: state[flag] != 0
        always = bool(flag)
        return lambda state: always
