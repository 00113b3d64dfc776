"""Errors whose message is all that a user needs to see."""

import sysconfig
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

_NOT_THEIRS = (str(Path(__file__).parent), sysconfig.get_path("stdlib"), "<frozen")


class SparringError(ValueError):
    """A mistake in what the user asked for or supplied. The message names the cause."""


class RulesError(SparringError):
    """A game's rules break the contract."""


def unknown(kind: str, name: str, known: Iterable[str]) -> SparringError:
    """The error for a name that is none of `known`, with a guess if it looks like a typo."""
    known = sorted(known)
    guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, known, 1))
    return SparringError(f"Unknown {kind} {name!r}.{guess} Choose from: {', '.join(known)}.")


def is_users(file: str) -> bool:
    """Whether code in this file is the user's own, and not ours or a library's."""
    return not file.startswith(_NOT_THEIRS) and "site-packages" not in file


def users_line(error: BaseException) -> str:
    """The innermost line of the user's own code that it passed, to start a message with."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if is_users(frame.filename)]
    return f"{theirs[-1].filename}, line {theirs[-1].lineno}: " if theirs else ""


def locate(error: BaseException) -> str:
    return f"{users_line(error)}{type(error).__name__}: {error}"
