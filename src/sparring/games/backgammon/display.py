"""The board as rows of cells, with Black's home at the bottom right, and as text."""

from sparring.games.backgammon.board import BAR, OFF
from sparring.games.backgammon.features import pips
from sparring.games.backgammon.position_id import COLOURS
from sparring.games.backgammon.rules import PASS, route
from sparring.rules import State

_PIECES = "●○"  # by seat
_STACK = 5  # cells; a taller stack has its number in the last
_BOTTOM = 2 * _STACK
# Black's points in the two halves. White has the same ones with the halves exchanged.
_FAR = [*range(13, 19), BAR, *range(19, 25), None]
_NEAR = [*range(12, 6, -1), None, *range(6, 0, -1), OFF]
_DICE_COLUMN = 9


def _base(seat: int, point: int) -> tuple[int, int]:
    """The cell at the board's edge where this point's stack begins."""
    is_far = point in _FAR
    row = 0 if is_far == (seat == 0) else _BOTTOM
    return row, (_FAR if is_far else _NEAR).index(point)


def _stack(seat: int, count: int) -> list[str]:
    if count > _STACK:
        return [_PIECES[seat]] * (_STACK - 1) + [str(count)]
    return [_PIECES[seat]] * count


def marks(state: State) -> list[list[str]]:
    rows = [[" "] * len(_FAR) for _ in range(_BOTTOM + 1)]
    rows[0], rows[_BOTTOM] = ["."] * len(_FAR), ["."] * len(_FAR)
    for seat, counts in enumerate(state.checkers.tolist()):
        for point, count in enumerate(counts):
            edge, column = _base(seat, point)
            for height, mark in enumerate(_stack(seat, count)):
                rows[abs(edge - height)][column] = mark
    for place, die in enumerate(state.dice[: state.left]):
        rows[_STACK][_DICE_COLUMN + place] = str(die)
    return rows


def clicks(state: State, action: int) -> list[tuple[int, int]]:
    if action == PASS:
        return []
    source, _, landing = route(action)
    return [_base(state.seat, source), _base(state.seat, landing)]


def _labels(seat: int) -> list[list[str]]:
    """Of the top row and the bottom one, as this seat numbers the points."""
    far, near = list(map(str, _FAR)), list(map(str, _NEAR))
    for labels in (far, near):
        labels[_FAR.index(BAR)] = "bar"
        labels[_NEAR.index(OFF)] = "off"
    return [near, far] if seat else [far, near]


def point_names() -> list[list[str]]:
    """Black's number and then White's, since a grid's labels do not change with the mover."""
    top, bottom = (
        [black if black == white else f"{black}·{white}" for black, white in zip(*row, strict=True)]
        for row in zip(_labels(0), _labels(1), strict=True)
    )
    return [top, *[[""] * len(top)] * (_BOTTOM - 1), bottom]


def draw(state: State) -> str:
    top, bottom = _labels(state.seat)
    rows = [top, *marks(state), bottom]
    lines = [" ".join(f"{mark:>3}" for mark in row).rstrip() for row in rows]
    return "\n".join([*lines, _status(state)])


def _status(state: State) -> str:
    counts = f"Pips: Black ● {pips(state, 0)}, White ○ {pips(state, 1)}."
    if state.opening or not state.occupied.all():
        return counts
    dice = "-".join(map(str, state.dice[: state.left]))
    return f"{counts} {COLOURS[state.seat].title()} to {f'play {dice}' if dice else 'roll'}."
