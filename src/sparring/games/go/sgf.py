"""Positions and games in the Smart Game Format."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np

from sparring.games.go import rules
from sparring.games.go.board import (
    BLACK,
    EMPTY,
    STONES,
    WHITE,
    add_stone,
    count_liberties,
    inside,
    is_playable,
    mark_liberties,
    point_at,
    size_of,
)
from sparring.games.go.notation import COLOURS, score_text, vertex
from sparring.games.go.sgf_syntax import SgfNode, escape, main_line, only_value
from sparring.games.go.superko import ZOBRIST
from sparring.native import Array
from sparring.rules import Position, State

_SET_UPS = {"AE": EMPTY, "AB": STONES[BLACK], "AW": STONES[WHITE]}
_PASSES = ("", "tt")
_DEFAULT_SIZE = "19"


def read_position(text: str, state: State) -> None:
    """The position at the end of the main line."""
    nodes = main_line(text)
    _require_size(state, {"SZ": [_DEFAULT_SIZE], "GM": ["1"]} | nodes[0])
    for node in nodes:
        if "KM" in node:
            _require_komi(state, only_value(node, "KM"))
        if node.keys() & _SET_UPS.keys():
            _set_up(state, _edited(state.board, node))
        if "HA" in node and _has_handicap(state, only_value(node, "HA")):
            rules.give_turn(state, WHITE)
        if "PL" in node:
            rules.give_turn(state, _read_colour(only_value(node, "PL")))
        _play_node(state, node)


def write_position(state: State) -> str:
    """The stones and the mover. Earlier positions and passes are left out."""
    return f"(;{_header(state)}{_stones(state)}PL[{COLOURS[state.seat]}])"


def write_game(start: Position, moves: Sequence[str], players: Sequence[str] = ()) -> str:
    """The record of these moves from `start`. `players` are the names of Black and White."""
    first, position, nodes = start.plain(), start, []
    for move in moves:
        [action] = position.actions(move)
        nodes.append(f";{COLOURS[position.mover]}[{_point_text(size_of(first.board), action)}]")
        position = position.after(action)
    root = _header(first)
    for colour, name in zip(COLOURS, players, strict=False):
        root += f"P{colour}[{escape(name)}]"
    root += f"RE[{score_text(position.plain()) if position.over else '?'}]"
    if _stones(first) or first.seat != BLACK:
        root += f"{_stones(first)}PL[{COLOURS[first.seat]}]"
    return f"(;{root}\n{''.join(nodes)})\n"


def _require_size(state: State, root: SgfNode) -> None:
    if (kind := only_value(root, "GM")) != "1":
        raise ValueError(f"GM[{kind}] is another game: Go is GM[1].")
    size, written = size_of(state.board), only_value(root, "SZ")
    if set(written.split(":")) != {str(size)}:
        hint = " (a record without SZ is on 19 x 19)" * (written == _DEFAULT_SIZE)
        raise ValueError(f"The record has size {written}{hint}, but the game has size={size}.")


def _require_komi(state: State, written: str) -> None:
    try:
        komi = float(written or state.komi)
    except ValueError:
        raise ValueError(f"KM[{written}] is not a number.") from None
    if komi != state.komi:
        raise ValueError(f"The record has komi {written}, but the game has komi={state.komi:g}.")


def _has_handicap(state: State, written: str) -> bool:
    """Whether the stones are set up already. Some records give them as Black's first moves."""
    return written not in ("", "0") and (state.board & STONES[BLACK]).any()


def _read_colour(text: str) -> int:
    if text.upper() not in tuple(COLOURS):
        raise ValueError(f"PL[{text}] must name B or W.")
    return COLOURS.index(text.upper())


def _read_point(size: int, text: str) -> tuple[int, int]:
    """Its row and column."""
    letters = ascii_lowercase[:size]
    if len(text) != 2 or not set(text) <= set(letters):
        raise ValueError(f"[{text[:20]}] is not a point of a {size} x {size} board.")
    return letters.index(text[1]), letters.index(text[0])


def _edited(board: Array, node: SgfNode) -> Array:
    """The cells after a node's set-up, whose values are points or rectangles such as aa:cc."""
    cells = inside(board).copy()
    for name, flags in _SET_UPS.items():
        for value in node.get(name, ()):
            corners = [_read_point(len(cells), text.strip()) for text in value.split(":", 1)]
            rows, columns = zip(*corners, strict=True)
            cells[min(rows) : max(rows) + 1, min(columns) : max(columns) + 1] = flags
    return cells


def _set_up(state: State, cells: Array) -> None:
    """Begin a game with these stones, and no history."""
    state.captured = state.links = state.hashes = state.plies = state.passed = state.over = 0
    rules.start(state)
    board, links, size = state.board, state.links, len(cells)
    stones = [
        (seat, cell, point_at(board, *divmod(cell, size)))
        for seat in (BLACK, WHITE)
        for cell in np.flatnonzero(cells & STONES[seat]).tolist()
    ]
    for seat, _, point in stones:
        add_stone(board, links, point, seat)
        state.hashes[0] ^= ZOBRIST[seat, point]
    for seat, cell, point in stones:
        if board[point] == STONES[seat]:  # not yet marked with another stone of its group
            if not count_liberties(board, links, point):
                raise ValueError(f"The set-up leaves {vertex(size, cell)} without a liberty.")
            mark_liberties(board, links, point, seat)


def _play_node(state: State, node: SgfNode) -> None:
    """A record names the colour of each move, and need not alternate."""
    if "B" in node and "W" in node:
        raise ValueError(f"Move {state.plies + 1} is both B and W: a ';' is missing.")
    for seat, colour in enumerate(COLOURS):
        if colour in node:
            text = only_value(node, colour)
            rules.give_turn(state, seat)
            try:
                rules.play(state, _legal_action(state, text))
            except ValueError as error:
                move = f"Move {state.plies + 1}, {colour}[{text[:20]}]"
                raise ValueError(f"{move}, cannot be played. {error}") from None


def _legal_action(state: State, text: str) -> int:
    board, size = state.board, size_of(state.board)
    if state.over:
        raise ValueError(f"The game is over, by two passes or at {len(state.hashes) - 1} moves.")
    if text in _PASSES:
        return size * size
    row, column = _read_point(size, text)
    point, action = point_at(board, row, column), row * size + column
    if not board[point] & EMPTY:
        raise ValueError(f"{vertex(size, action)} is occupied.")
    if board[point] != EMPTY:
        raise ValueError(f"{vertex(size, action)} repeats a position.")
    if not is_playable(board, point, state.seat):
        raise ValueError(f"{vertex(size, action)} is suicide.")
    return action


def _header(state: State) -> str:
    """Chinese rules are the best known ones with area scoring, superko and no suicide."""
    komi = np.format_float_positional(state.komi, trim="-")
    return f"FF[4]GM[1]CA[UTF-8]SZ[{size_of(state.board)}]KM[{komi}]RU[Chinese]"


def _stones(state: State) -> str:
    cells, text = inside(state.board), ""
    for colour, flags in zip(COLOURS, STONES, strict=True):
        occupied = np.flatnonzero(cells & flags).tolist()
        points = [_point_text(len(cells), cell) for cell in occupied]
        text += f"A{colour}[{']['.join(points)}]" if points else ""
    return text


def _point_text(size: int, action: int) -> str:
    row, column = divmod(action, size)
    return "" if row == size else ascii_lowercase[column] + ascii_lowercase[row]
