"""A game so far, as the page draws it for one seat."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sparring.rules import Control, Game, Grid, Position
from sparring.rules.board import Steps, board_of, names_of, steps_of
from sparring.rules.game import arity
from sparring.rules.luck.lucky import TO_START, luck_to_come
from sparring.rules.plain import run_rule
from sparring.rules.showing import things_of
from sparring.rules.telling import Chronicle

type Json = dict[str, Any]


def picture_of(chronicle: Chronicle, seat: int) -> Json:
    """What cannot be drawn for this seat now is drawn as it was at its last turn."""
    game, state = chronicle.game, chronicle.position.state
    things = things_of(game, state, seat, chronicle.told(seat))
    picture: Json = {"things": [thing._asdict() for thing in things]}
    if grid := game.grid:
        takes_a_seat = arity(grid.marks) == 2
        if shown := _latest(chronicle, lambda each: takes_a_seat or each.is_open_to(seat)):
            picture["board"] = _board(shown, grid, seat)
    elif not game.view.things and (shown := _latest(chronicle, lambda p: p.can_draw_for(seat))):
        picture["drawing"] = shown.position.drawing(seat)
    return picture


def log_of(chronicle: Chronicle, seat: int, names: Sequence[str]) -> list[Json]:
    """The recent turns of which there is something to say."""
    sentences = ((number, chronicle.sentence(seat, number, names)) for number in chronicle.recent)
    return [{"number": number, "sentence": sentence} for number, sentence in sentences if sentence]


def choices_of(position: Position) -> Json:
    """What the mover can do: `moves`, or the `form` of a move whose parts are chosen at once."""
    game = position.game
    if not position.listed:
        return {"form": _form(position)}
    moves = position.moves
    steps = _steps(position, list(moves))
    cards = {move: str(run_rule(game, game.view.card_of, move)) for move in moves}
    return {
        "moves": [
            {"text": move, "action": actions[0], "steps": steps.get(move, []), "card": cards[move]}
            for move, actions in moves.items()
        ]
    }


def cells_of_move(position: Position, move: str) -> list[int]:
    steps = _steps(position, [move]) if position.listed else {}
    return [cell for step in steps.get(move, []) for cell in step]


def _latest(chronicle: Chronicle, can_draw: Callable[[Position], bool]) -> Chronicle | None:
    for number in range(len(chronicle.turns), -1, -1):
        position = chronicle.before(number)
        if can_draw(position) and luck_to_come(position.game, position.state) != TO_START:
            return chronicle.up_to(number)
    return None


def _board(chronicle: Chronicle, grid: Grid, seat: int) -> Json:
    """Cells are numbered row by row."""
    board, names = board_of(chronicle.position, grid, seat), names_of(chronicle.game, grid, seat)
    (height, width), last = board.shape, list[int]()
    for number in [n for n in chronicle.recent if chronicle.turns[n].mover >= 0][-1:]:
        if chronicle.is_told(seat, number):
            last = cells_of_move(chronicle.before(number), chronicle.turns[number].move)
    names = [[*row, *[""] * width][:width] for row in [*names, *[list[str]()] * height][:height]]
    return {
        "width": width,
        "marks": [mark for row in board.marks for mark in row],
        "names": [name for row in names for name in row],
        "coordinates": _coordinates(names),
        "highlights": _numbered([board.highlights], width)[0],
        "last": last,
        "turned": seat in grid.turned,
        **{name: getattr(grid, name) for name in ("style", "by_column", "any_order")},
    }


def _coordinates(names: list[list[str]]) -> Json | None:
    """For the board's edges, if each cell's name is its column's letters and its row's number."""
    columns = [re.sub(r"\d+$", "", max(column)) for column in zip(*names, strict=True)]
    rows = [re.sub(r"^\D+", "", max(row)) for row in names]
    named = (
        (name, columns[c] + rows[r]) for r, row in enumerate(names) for c, name in enumerate(row)
    )
    if all(columns) and all(rows) and all(name in ("", both) for name, both in named):
        return {"columns": columns, "rows": rows}
    if not any(map(any, names[1:])) and any(names[0]):
        return {"columns": names[0], "rows": []}
    return None


def _steps(position: Position, moves: list[str]) -> dict[str, list[list[int]]]:
    if not (grid := position.game.grid):
        return {}
    shape = board_of(position, grid, position.mover).shape
    steps = steps_of(position, grid, moves, shape)
    return {move: _numbered(each, shape[1]) for move, each in steps.items()}


def _numbered(steps: Steps, width: int) -> list[list[int]]:
    return [[row * width + column for row, column in step] for step in steps]


def _form(position: Position) -> list[Json]:
    """A part that is not asked has only its first legal choice."""
    game, form = position.game, list[Json]()
    masks = np.split(position.turn.legal[0], game.bounds[1:-1])
    for control, mask in zip(game.view.form or _usual_form(game), masks, strict=True):
        legal = np.flatnonzero(mask).tolist()
        if control is None:
            form.append({"choices": [(legal[0], "")], "label": None, "group": None})
        else:
            choices = [(choice, str(control.choices[choice])) for choice in legal]
            form.append({"choices": choices, "label": control.label, "group": control.group})
    return form


def _usual_form(game: Game) -> list[Control]:
    return [
        Control(range(1, part.choices + 1), f"{number}. {part.name}", "Your move")
        for number, part in enumerate(game.named_parts, 1)
    ]
