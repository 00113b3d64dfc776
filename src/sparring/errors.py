"""Errors whose message is all that a user needs to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class SparringError(ValueError):
    """A mistake in what the user asked for or supplied. The message names the cause."""


class RulesError(SparringError):
    """A game's rules break the contract."""


def unknown(kind: str, name: str, known: Iterable[str]) -> SparringError:
    """The error for a name that is none of `known`, with a guess if it looks like a typo."""
    known = sorted(known)
    guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, known, 1))
    return SparringError(f"Unknown {kind} {name!r}.{guess} Choose from: {', '.join(known)}.")
