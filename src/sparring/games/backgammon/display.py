"""The board as two rows of points, with Black's home at the bottom right, and as text."""

from sparring.games.backgammon.board import BAR, OFF
from sparring.games.backgammon.features import pips
from sparring.games.backgammon.position_id import COLOURS
from sparring.games.backgammon.rules import PASS, route
from sparring.rules import CHANCE, Counters, Dice, Event, Grid, State, Thing, View, sides

_PIECES = "●○"  # by seat
_STACK = 5  # lines of text; a taller stack has its number in the last
# Black's points in the two halves. White has the same ones with the halves exchanged.
_FAR = [*range(13, 19), BAR, *range(19, 25), None]
_NEAR = [*range(12, 6, -1), None, *range(6, 0, -1), OFF]
_DICE_COLUMN = 9


def _cell(seat: int, point: int) -> tuple[int, int]:
    is_far = point in _FAR
    return int(is_far == (seat == 1)), (_FAR if is_far else _NEAR).index(point)


def marks(state: State) -> list[list[str]]:
    rows = [["."] * len(_FAR) for _ in range(2)]
    for seat, counts in enumerate(state.checkers.tolist()):
        for point, count in enumerate(counts):
            row, column = _cell(seat, point)
            rows[row][column] = _PIECES[seat] * count or rows[row][column]
    return rows


def clicks(state: State, action: int) -> list[tuple[int, int]]:
    if action == PASS:
        return []
    source, _, landing = route(action)
    return [_cell(state.seat, source), _cell(state.seat, landing)]


def point_names(seat: int) -> list[list[str]]:
    """Of the top row and the bottom one, as this seat numbers the points."""
    far, near = list(map(str, _FAR)), list(map(str, _NEAR))
    for labels in (far, near):
        labels[_FAR.index(BAR)] = "bar"
        labels[_NEAR.index(OFF)] = "off"
    return [near, far] if seat else [far, near]


def things(state: State, seat: int) -> list[Thing]:
    dice = [*state.dice, *state.dice][: state.left]
    return [
        Dice("To play", dice),
        *(Counters("Pips", pips(state, each), each) for each in range(2)),
    ]


def tell(event: Event) -> str:
    move = event.move or ""
    if event.mover == CHANCE:
        return f"{event.names[event.after.seat]} rolled {'-'.join(move)}."
    return (
        f"{event.who} {'could not move' if move == 'pass' else 'played ' + move.replace('+', ' ')}."
    )


def draw(state: State) -> str:
    (top, bottom), (upper, lower) = point_names(state.seat), map(_stacked, marks(state))
    dice = [" "] * _DICE_COLUMN + list(map(str, state.dice[: state.left]))
    rows = [top, *upper, dice, *reversed(lower), bottom]
    lines = [" ".join(f"{mark:>3}" for mark in row).rstrip() for row in rows]
    return "\n".join([*lines, _status(state)])


def _stacked(points: list[str]) -> list[list[str]]:
    """Lines of text, from the board's edge inwards."""
    columns = [
        [*stack[: _STACK - 1], str(len(stack))] if stack[_STACK:] else list(stack.ljust(_STACK))
        for stack in points
    ]
    return [list(line) for line in zip(*columns, strict=True)]


def _status(state: State) -> str:
    counts = f"Pips: Black ● {pips(state, 0)}, White ○ {pips(state, 1)}."
    if state.opening or not state.occupied.all():
        return counts
    dice = "-".join(map(str, state.dice[: state.left]))
    return f"{counts} {COLOURS[state.seat].title()} to {f'play {dice}' if dice else 'roll'}."


GRID = Grid(marks, clicks, point_names, style="points", turned=[1], any_order=True)
VIEW = View(things, [sides.BLACK, sides.WHITE], tell=tell)
