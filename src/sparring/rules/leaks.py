"""Whether a seat is shown more than it may know."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from sparring.data import Batch
from sparring.errors import RulesError
from sparring.native import Array
from sparring.rules.board import board_of
from sparring.rules.compiled import Rules
from sparring.rules.drawing import seat_names
from sparring.rules.game import Game, arity
from sparring.rules.knowledge import evidence_of
from sparring.rules.plain import PlainState
from sparring.rules.position import Position
from sparring.rules.referee import Ply, after_moves, breach
from sparring.rules.showing import score_of, things_of
from sparring.rules.telling import chronicle_of
from sparring.rules.worlds import sample_worlds

_TURNS, _EARLY_PLIES, _WORLDS, _TOLD_WORLDS = 24, 40, 6, 2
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
            twins = sample_worlds(rules, evidence, _WORLDS, len(earlier), patience)
            with after_moves(game, earlier):
                for rule, show in _showings(rules, now.mover, seat):
                    shown = show(now.state)
                    for twin in (each for each in twins.states[:, -1] if show(each) != shown):
                        raise _leak(game, rule, seat, _telling_field(game, show, now.state, twin))
                if game.view.tell:
                    _compare_sentences(rules, [*earlier, now], twins, seat)


def _showings(rules: Rules, mover: int, seat: int) -> Iterator[tuple[str, Showing]]:
    """By rule, what this seat is given."""
    game = rules.game
    yield "observe", lambda state: rules.observe(state[None], seat).tolist()
    yield "view", lambda state: (things_of(game, state, seat), score_of(game, state))
    if game.draw and (seat == mover or arity(game.draw) == 2):
        yield "draw", lambda state: Position(game, state).drawing(seat)
    if (grid := game.grid) and (seat == mover or arity(grid.marks) == 2):
        yield "grid", lambda state: board_of(Position(game, state), grid, seat)
    if seat == mover:
        yield "legal", lambda state: rules.inspect(state[None]).legal.tolist()
        if game.move_text and len(game.parts) == 1:
            yield "move_text", lambda state: list(Position(game, state).moves)


def _compare_sentences(rules: Rules, plies: Sequence[Ply], twins: Batch, seat: int) -> None:
    """Of the last round of turns."""
    game, states = rules.game, np.array([ply.state for ply in plies])
    move_starts, names = np.flatnonzero(~rules.continuing(states)), seat_names(game, seat)
    first = move_starts[-game.seats - 2 :][0]

    def sentences(states: Array, actions: Sequence[int]) -> list[str]:
        chronicle = chronicle_of(game, states[first:], actions[first:])
        return [chronicle.sentence(seat, number, names) for number in chronicle.recent]

    told = sentences(states, [ply.action for ply in plies])
    for twin in twins[-_TOLD_WORLDS:]:
        for said, other in zip(told, sentences(twin.states, twin.actions), strict=False):
            if said != other:
                raise breach(game, "view", f"tells seat {seat} {said!r}, which it cannot know")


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
