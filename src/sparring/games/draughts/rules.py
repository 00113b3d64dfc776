"""Moving and capturing.

An action is one step or one jump: 32 times its direction plus the square where it lands, on the
board as the mover sees it. That leaves no doubt which piece moves. A capture of several pieces is
several actions by the same seat.
"""

from sparring.games.draughts import draws
from sparring.games.draughts.board import (
    BLACK,
    BOARD,
    CROWNING,
    STEPS,
    WHITE,
    bit_of,
    piece_before,
    shift,
    slide,
    square_of,
    victims,
)
from sparring.native import Array
from sparring.native.bits import Bits
from sparring.rules import State

ACTIONS = 4 * 32
OBSERVATION = 5 * 32 + 2


def start(state: State) -> None:
    state.pieces = sum(map(bit_of, range(12))), sum(map(bit_of, range(20, 32)))


def colour_of(state: State, seat: int) -> int:
    """Seat 0 moves first. The same swap gives a colour's seat."""
    return seat if state.russian else 1 - seat


def mover(state: State) -> int:
    return colour_of(state, state.colour)


def empty_squares(state: State) -> Bits:
    return BOARD & ~(state.pieces[WHITE] | state.pieces[BLACK] | state.taken)


def heading(state: State, pieces: Bits, direction: int) -> Bits:
    """Those of the mover's pieces that may step in this direction."""
    return pieces if direction // 2 == state.colour else pieces & state.kings


def flying(state: State, pieces: Bits) -> Bits:
    return pieces & state.kings if state.russian else 0


def steps(state: State, direction: int) -> Bits:
    """Where the mover's pieces can go without capturing."""
    pieces, step, empty = state.pieces[state.colour], STEPS[direction], empty_squares(state)
    near = shift(heading(state, pieces, direction), step) & empty
    return near | slide(flying(state, pieces), step, empty)


def targets(state: State, pieces: Bits, direction: int) -> Bits:
    """What these pieces of the mover's can capture."""
    pieces = pieces if state.russian else heading(state, pieces, direction)
    prey, empty = state.pieces[1 - state.colour], empty_squares(state)
    return victims(pieces, flying(state, pieces), STEPS[direction], prey, empty)


def can_capture(state: State, pieces: Bits) -> bool:
    found = 0
    for direction in range(4):
        found |= targets(state, pieces, direction)
    return found != 0


def king_landings(king: Bits, victim: Bits, step: int, prey: Bits, empty: Bits) -> Bits:
    """Anywhere beyond its victim; but if it can go on from some of those squares, only there."""
    beyond = remaining = slide(victim, step, empty)
    onward = 0
    while remaining:
        square = remaining & -remaining
        remaining ^= square
        for turn in STEPS:
            if victims(square, square, turn, prey ^ victim, empty | king):
                onward |= square
    return onward if onward else beyond


def jumps(state: State, direction: int) -> Bits:
    """Where the mover's pieces can land by capturing."""
    step, prey, empty = STEPS[direction], state.pieces[1 - state.colour], empty_squares(state)
    pieces = state.jumper if state.jumper else state.pieces[state.colour]
    landings, remaining = 0, targets(state, pieces, direction)
    while remaining:
        victim = remaining & -remaining
        remaining ^= victim
        king = flying(state, piece_before(victim, step, empty))
        landings |= king_landings(king, victim, step, prey, empty) if king else shift(victim, step)
    return landings


def turned(state: State, action: int) -> int:
    """Between the board as White sees it and as the mover does."""
    return action if state.colour == WHITE else ACTIONS - 1 - action


def legal(state: State, mask: Array) -> None:
    capturing = can_capture(state, state.pieces[state.colour])
    for direction in range(4):
        landings = jumps(state, direction) if capturing else steps(state, direction)
        while landings:
            mask[turned(state, 32 * direction + square_of(landings))] = True
            landings &= landings - 1


def route(state: State, action: int) -> tuple[Bits, Bits, Bits]:
    """An action's piece, the piece that it takes if any, and where it lands."""
    direction, square = divmod(turned(state, action), 32)
    step, landing, empty = STEPS[direction], bit_of(square), empty_squares(state)
    nearest = piece_before(landing, step, empty)
    if nearest & state.pieces[state.colour]:
        return nearest, 0, landing
    return piece_before(nearest, step, empty), nearest, landing


def play(state: State, action: int) -> None:
    piece, victim, landing = route(state, action)
    was_king = piece & state.kings != 0
    crowned = not was_king and landing & CROWNING[state.colour] != 0
    state.pieces[state.colour] ^= piece | landing
    state.pieces[1 - state.colour] ^= victim
    state.kings = state.kings & ~(piece | victim) | (landing if was_king or crowned else 0)
    state.taken |= victim
    # In English checkers crowning ends the move; in Russian, the new king goes on.
    if victim and (state.russian or not crowned) and can_capture(state, landing):
        state.jumper = landing
        return
    state.jumper = state.taken = 0
    state.colour = 1 - state.colour
    draws.count_quiet(state, was_king and not victim, piece, landing)
    draws.count_settled(state, crowned or victim != 0)


def result(state: State, scores: Array) -> bool:
    if state.jumper:
        return False
    room = 0
    for direction in range(4):
        room |= steps(state, direction)
    if room or can_capture(state, state.pieces[state.colour]):
        return draws.is_drawn(state)
    scores[mover(state)], scores[1 - mover(state)] = -1, 1
    return True


def show(squares: Bits, colour: int, plane: int, out: Array) -> None:
    while squares:
        square = square_of(squares)
        out[32 * plane + (square if colour == WHITE else 31 - square)] = 1
        squares &= squares - 1


def observe(state: State, seat: int, out: Array) -> None:
    """From my side: my men and kings, theirs, the capture under way, and how near a draw is."""
    colour = colour_of(state, seat)
    for side in range(2):
        show(state.pieces[colour ^ side] & ~state.kings, colour, 2 * side, out)
        show(state.pieces[colour ^ side] & state.kings, colour, 2 * side + 1, out)
    show(state.jumper | state.taken, colour, 4, out)
    out[-2], out[-1] = draws.nearness(state), state.repeats
