"""Mistakes in rules that raise nothing, and would only make for a wrong or a useless agent."""

import dis
import time
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from sparring.errors import RulesError
from sparring.native import Array
from sparring.rules.adapters import OVER
from sparring.rules.game import Game
from sparring.rules.plain import set_up, start_of
from sparring.rules.referee import Ply, breach
from sparring.rules.tracing import after_each_line

_STARTS, _SECONDS_OF_STARTS = 24, 0.02
HOW_TO_DRAW = (
    "Draw luck in `start` or `play`, from `random` or `np.random` as imported at the top of the "
    "file, and do not seed them"
)


def fixed_start(game: Game) -> Array:
    """The first state. It is made once for all games, so any luck must have become a DEAL."""
    first, deadline = start_of(game), time.monotonic() + _SECONDS_OF_STARTS
    for _ in range(_STARTS if game.start else 0):
        if (start_of(game) != first).any():
            raise RulesError(
                f"The rules of {game.name} break the contract. {_first_lucky_line(game)}`start` "
                f"has luck in it that the engine cannot repeat. {HOW_TO_DRAW}."
            )
        if time.monotonic() > deadline:
            break
    return first


def _first_lucky_line(game: Game) -> str:
    """The earliest line at which two runs of `start` part ways."""

    def run() -> list[tuple[str, bytes]]:
        words, lines = np.zeros(game.words, np.uint64), list[tuple[str, bytes]]()
        with after_each_line(lambda place: lines.append((place, words.tobytes()))):
            set_up(game, words)
        return [*lines, ("", b"")]  # so that a run which ends sooner differs

    first = run()
    for _ in range(_STARTS):
        for step, (ours, theirs) in enumerate(zip(first, run(), strict=False)):
            if ours != theirs:  # another state after this line, or another branch before it
                return f"{first[step if ours[0] == theirs[0] else step - 1][0]}: "
    return ""


def check_that_rules_fill_in(game: Game, games: Sequence[Sequence[Ply]]) -> None:
    """Raise if, in all these games, the seats saw nothing or the scores were never filled in."""
    results = {tuple(plies[-1].answer) for plies in games if plies[-1].mover == OVER}
    if results == {(0,) * game.seats} and (error := _rebinding(game, "result")):
        raise error
    if not _is_blind(game, games):
        return
    if error := _rebinding(game, "observe"):
        raise error
    if len(results) > 1:  # otherwise nothing shows that there is anything to learn
        fault = "fills in the same for every position, so a network could learn nothing"
        raise breach(game, "observe", fault)


def _is_blind(game: Game, games: Sequence[Sequence[Ply]]) -> bool:
    positions, views = defaultdict(set), defaultdict(set)
    for ply in (ply for plies in games for ply in plies if ply.mover >= 0):
        positions[ply.mover].add((ply.state & game.key_mask).tobytes())
        views[ply.mover].add(ply.seen[ply.mover].tobytes())
    if any(len(seen) > 1 for seen in views.values()):
        return False
    turns = (Counter(ply.mover for ply in plies).most_common(1)[0][1] for plies in games)
    # As in rock-paper-scissors, there may be nothing to see.
    one_blind_choice = game.hidden and not game.has_chance and max(turns) == 1
    return any(len(met) > 1 for met in positions.values()) and not one_blind_choice


def _rebinding(game: Game, rule: str) -> RulesError | None:
    """The error for a rule that assigns to the name of the array that it should fill in."""
    if not (code := getattr(game.declared_rule(rule), "__code__", None)):
        return None
    name = code.co_varnames[code.co_argcount - 1]
    for step in dis.get_instructions(code):
        # From Python 3.13, one instruction may store to a name and then use a second one.
        stored = np.ravel(step.argval)[0] if step.opname.startswith("STORE_FAST") else None
        if stored == name and step.positions:
            return RulesError(
                f"The rules of {game.name} break the contract. {code.co_filename}, line "
                f"{step.positions.lineno}: `{rule}` fills in nothing, since `{name} = ...` only "
                f"makes a new array. Write `{name}[:] = ...`."
            )
    return None
