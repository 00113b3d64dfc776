"""Whether a seat is shown more than it may know."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from sparring.errors import RulesError
from sparring.native import Array
from sparring.rules.compiled import Rules
from sparring.rules.game import Game, arity
from sparring.rules.knowledge import evidence_of
from sparring.rules.plain import PlainState, run_rule
from sparring.rules.position import Position
from sparring.rules.referee import Ply, after_moves, breach
from sparring.rules.worlds import sample_worlds

_TURNS, _EARLY_PLIES, _WORLDS = 24, 40, 6
_PATIENCE = 100_000  # plies replayed for each; a turn that needs more is passed over
_SLOW_PATIENCE = 500

type Showing = Callable[[Array], Any]  # of a state


def check_for_leaks(rules: Rules, games: Sequence[list[Ply]]) -> None:
    """Raise if a rule shows a seat a difference between games that it cannot tell apart."""
    game, random = rules.game, np.random.default_rng(0)
    turns = [
        plies[: index + 1]
        for plies in games
        for index, ply in enumerate(plies[:_EARLY_PLIES])
        if ply.mover >= 0
    ]
    patience = _SLOW_PATIENCE if rules.is_slow else _PATIENCE
    chosen = random.permutation(len(turns))[: _TURNS // 3 if rules.is_slow else _TURNS]
    for *earlier, now in sorted((turns[index] for index in chosen), key=len):
        for seat in range(game.seats):
            evidence = evidence_of(rules, [ply.action for ply in earlier], seat)
            twins = sample_worlds(rules, evidence, _WORLDS, len(earlier), patience).states[:, -1]
            with after_moves(game, earlier):
                for rule, show in _showings(rules, now.mover, seat):
                    for twin in (twin for twin in twins if show(twin) != show(now.state)):
                        raise _leak(game, rule, seat, _telling_field(game, show, now.state, twin))


def _showings(rules: Rules, mover: int, seat: int) -> Iterator[tuple[str, Showing]]:
    """By rule, what this seat is given."""
    game = rules.game
    yield "observe", lambda state: rules.observe(state[None], seat).tolist()
    if game.draw and (seat == mover or arity(game.draw) == 2):
        yield "draw", lambda state: Position(game, state).drawing(seat)
    if seat == mover:
        yield "legal", lambda state: rules.inspect(state[None]).legal.tolist()
        if game.move_text and len(game.parts) == 1:
            yield "move_text", lambda state: list(Position(game, state).moves)
        if grid := game.grid:
            yield (
                "grid",
                lambda state: repr(run_rule(game, grid.marks, Position(game, state).record())),
            )


def _telling_field(game: Game, show: Showing, state: Array, twin: Array) -> str:
    """Found by changing one state into the other, a field at a time."""
    changed, shown = state.copy(), show(state)
    for name in game.dtype.names or ():
        PlainState(game.dtype, changed)[name] = PlainState(game.dtype, twin)[name]
        try:
            if show(changed) != shown:
                break
        except RulesError:  # such a state need not be one that the rules can meet
            break
    return name


def _leak(game: Game, rule: str, seat: int, field: str) -> RulesError:
    return breach(
        game,
        rule,
        f"shows seat {seat} something of the field {field!r} that it cannot know. "
        "To reveal a secret, copy it to a field that the seat may see",
    )
