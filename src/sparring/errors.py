"""Errors whose message is all that a user needs to see."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

_PACKAGE = str(Path(__file__).parent)


class SparringError(ValueError):
    """A mistake in what the user asked for or supplied. The message names the cause."""


class RulesError(SparringError):
    """A game's rules break the contract."""


def unknown(kind: str, name: str, known: Iterable[str]) -> SparringError:
    """The error for a name that is none of `known`, with a guess if it looks like a typo."""
    known = sorted(known)
    guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, known, 1))
    return SparringError(f"Unknown {kind} {name!r}.{guess} Choose from: {', '.join(known)}.")


def locate(error: BaseException) -> str:
    """An exception with the innermost line of the user's own code, if there is one."""
    theirs = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((_PACKAGE, "<frozen"))
        and "site-packages" not in frame.filename
    ]
    place = f"{theirs[-1].filename}, line {theirs[-1].lineno}: " if theirs else ""
    return f"{place}{type(error).__name__}: {error}"
