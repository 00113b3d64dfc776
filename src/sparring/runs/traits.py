"""What sets a run apart from others, its seed aside, and a short label that says so."""

from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

from sparring.runs.record import RunRecord

_BUDGET = {"minutes", "iterations"}
_DIGEST_LENGTH = 8


class Traits(NamedTuple):
    game: str
    options: dict[str, Any]  # the game's, with a digest of the user's rules or data
    settings: dict[str, Any]
    finished: bool

    @staticmethod
    def of(record: RunRecord, finished: bool) -> Traits:
        settings = dict(record.settings)
        settings.pop("seed", None)
        if "iterations" in settings:  # which take the place of the clock
            settings.pop("minutes", None)
        settings |= record.origins
        return Traits(record.game.name, record.game.options | _digest(record), settings, finished)


def label_of(own: Traits, everyone: Sequence[Traits], asked: Set[str]) -> str:
    """A setting that nobody `asked` for follows from others, so is named only to break a tie."""
    same_game = [each for each in everyone if each.game == own.game]
    options = _varying([each.options for each in same_game])
    settings = _varying([each.settings for each in everyone]) & (asked | _BUDGET)
    tied = [each for each in same_game if each.options == own.options]
    tied = [each for each in tied if not _varying([each.settings, own.settings]) & settings]
    settings |= _varying([each.settings for each in tied])

    words = [f"{name}={value}" for name, value in own.options.items() if name in options]
    words += [f"{name}={value}" for name, value in own.settings.items() if name in settings]
    if len(same_game) < len(everyone) or not words:
        words.insert(0, own.game)
    if not own.finished:
        words.append("unfinished")
    return ", ".join(words)


def _digest(record: RunRecord) -> dict[str, str]:
    """A name does not tell one version of the user's rules from another, or two corpora apart."""
    game = record.game
    if record.is_of_a_game:
        name, digest = "rules", None if game.built_in else game.code or game.fingerprint
    else:
        name, digest = "data", game.fingerprint
    return {name: digest[:_DIGEST_LENGTH]} if digest else {}


def _varying(mappings: Sequence[Mapping[str, Any]]) -> set[str]:
    """The names that do not have one value in all of them."""
    first, *others = mappings
    names = {name for each in mappings for name in each}
    return {name for name in names if any(each.get(name) != first.get(name) for each in others)}
