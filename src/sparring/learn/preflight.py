"""`check`: a game's rules, and what its file says beside them."""

import re
from pathlib import Path

from sparring.errors import RulesError, SparringError, unknown
from sparring.games.loading import load_game
from sparring.learn.registry import find_learner, setting_homes
from sparring.rules import Game
from sparring.rules import check as rules_check
from sparring.rules.compiled import rules_of
from sparring.rules.identity import code_digest
from sparring.rules.oversights import HOW_TO_DRAW
from sparring.rules.playthroughs import find_difference, play_through

_LUCK = (
    r"^(?!\s*(import|from|#)).*(random|shuffle|choice|sample|permutation|rng|secrets|time)[\w.]*\("
)


def check(game: Game, plies: int = rules_check.FULL, advice: bool = True) -> rules_check.Report:
    """Raise `RulesError` at the first breach of the contract, with its line and its moves."""
    report = rules_check.check(game, plies, advice)
    _check_settings(game)
    _check_second_loading(game)
    return report


def _check_settings(game: Game) -> None:
    """A game may suggest settings for any learner."""
    known = setting_homes() if game.settings else {}
    for name, value in game.settings.items():
        try:
            if name not in known:
                raise unknown("setting", name, known)
            if name == "learner":
                find_learner(value)
            known[name].read_one(name, value)
        except SparringError as error:
            place = _place(game, rf"""["']{re.escape(name)}["']\s*:|\b{re.escape(name)}=""")
            raise RulesError(f"{place}In the `settings` of {game.name}: {error}") from None


def _check_second_loading(game: Game) -> None:
    """Luck in making the game would give every game one deck, and every process another."""
    if not isinstance(game.source, Path) or not game.source.is_file():
        return
    first, second = (load_game(game.source, **game.options) for _ in range(2))
    if code_digest(first) == code_digest(second):
        return
    if find_difference(rules_of(second), play_through(rules_of(first), 16)):
        raise RulesError(
            f"The rules of {game.name} break the contract. {_place(game, _LUCK)}they come out "
            f"otherwise each time that their file is loaded, as by luck. {HOW_TO_DRAW}."
        )


def _place(game: Game, pattern: str) -> str:
    """The first line of the rules' file that matches, to start a message with."""
    code = getattr(game.declared_rule("play"), "__code__", None)
    file = game.source if isinstance(game.source, Path) else Path(code.co_filename if code else "")
    lines = file.read_text("utf-8", "replace").splitlines() if file.is_file() else []
    found = (number for number, line in enumerate(lines, 1) if re.search(pattern, line))
    return next((f"{file}, line {number}: " for number in found), "")
