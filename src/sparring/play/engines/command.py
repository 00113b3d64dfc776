"""Reading an engine's name: `gtp:` or `uci:`, any settings as KEY=VALUE, and then its command."""

import math
import re
import shlex
import sys
from dataclasses import dataclass

from sparring.errors import SparringError

_TIMEOUT = 60.0  # seconds for a move, after which an engine is called hung
_MOST_TIMEOUT = 86_400
_LIMITS = ("movetime", "depth", "nodes")  # of UCI's `go`
_DEFAULT_LIMITS = {"movetime": 100}


@dataclass(frozen=True)
class EngineCommand:
    name: str  # as the user gave it
    protocol: str
    arguments: list[str]  # the program first
    timeout: float
    limits: dict[str, int]  # for a move, in UCI
    options: dict[str, str]  # the engine's own, in UCI

    def fault(self, what: str) -> SparringError:
        return _fault(self.name, what)


def is_engine_name(name: str) -> bool:
    return name.lower().startswith(("gtp:", "uci:"))


def read_command(name: str) -> EngineCommand:
    protocol, words = name[:3].lower(), _words(name)
    settings = {}
    while words and (setting := re.fullmatch(r"([^=/\\]+)=(.*)", words[0])):
        settings[setting[1].strip()] = setting[2].strip()
        del words[0]
    if not words:
        raise _fault(name, f"has no command. Give one, as in {protocol}:PROGRAM.")
    timeout = _read_timeout(name, settings.pop("timeout", str(_TIMEOUT)))
    if protocol == "gtp" and settings:
        raise _fault(name, f"can be set only `timeout`, not {next(iter(settings))!r}.")
    limits = {key: _read_limit(name, key, settings.pop(key)) for key in _LIMITS if key in settings}
    timeout += limits.get("movetime", 0) / 1000
    return EngineCommand(name, protocol, words, timeout, limits or _DEFAULT_LIMITS, settings)


def _words(name: str) -> list[str]:
    """Split and unquoted as a shell would, but nothing is expanded."""
    if not name.isprintable():
        raise _fault(name, "has a line break or another control character in its name.")
    lexer = shlex.shlex(name[4:], posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""  # since paths have backslashes
    try:
        return list(lexer)
    except ValueError as error:
        raise _fault(name, f"cannot be split into words. {error}.") from None


def _read_timeout(name: str, text: str) -> float:
    seconds = float(text) if re.fullmatch(r"\d*\.?\d+", text) else math.nan
    if not 0 < seconds <= _MOST_TIMEOUT:
        raise _fault(name, f"needs a timeout above 0 and up to {_MOST_TIMEOUT:,} s, not {text!r}.")
    return seconds


def _read_limit(name: str, key: str, text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,8}", text):
        raise _fault(name, f"needs a whole number from 1 to 999,999,999 for {key}, not {text!r}.")
    return int(text)


def _fault(name: str, what: str) -> SparringError:
    shown = name if name.isprintable() else repr(name)
    return SparringError(f"The engine {shown} {what}")
