"""The board that a game's observation shows, and the cells that its actions belong to."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey

NO_CELL = -1
MAX_PLANES = 256
_SMALLEST_SIDE = 3
_EVIDENCE = 0.03  # the least share of where moves are legal that the cells must explain
_POSITIONS = 512  # that are looked at for it


class Geometry(NamedTuple):
    sources: Array  # int64 [height, width, planes]: where each number is in a flat observation
    cells: Array  # int64 [actions]: each one's cell, counted row by row, or NO_CELL
    kinds: Array  # int64 [actions]: actions of one kind are alike but for their cell

    @property
    def area(self) -> int:
        return math.prod(self.sources.shape[:2])

    @property
    def kind_count(self) -> int:
        """Of the actions that have a cell. Each of the others is a kind of its own, from 0."""
        return int(self.kinds[self.cells != NO_CELL].max(initial=0)) + 1

    @property
    def loose_count(self) -> int:
        return int(np.count_nonzero(self.cells == NO_CELL))

    def is_sound(self, game: Game) -> bool:
        """Compiled code will trust it."""
        if any(array.dtype != np.int64 for array in self) or self.sources.ndim != 3:
            return False
        loose = self.cells == NO_CELL
        return (
            self.cells.shape == self.kinds.shape == (game.mask_size,)
            and _all_below(self.sources, game.observation_size)
            and _all_below(self.cells[~loose], self.area)
            and _all_below(self.kinds[~loose], 4 * game.mask_size)
            and _all_below(self.kinds[loose], self.loose_count)
        )


@lru_cache(maxsize=64)
def geometry_of(game: Game) -> Geometry | None:
    """None if the observation has no board. Actions are tied to cells where that can be done."""
    boards = list(_boards(game))
    if not boards:
        return None
    if game.action_cells is not None:
        return _with_kinds(boards[0], np.array(game.action_cells, np.int64))
    typical = survey(rules_of(game)).typical
    typical = typical[:: 1 + len(typical) // _POSITIONS]
    best, best_evidence = (boards[0], np.full(game.mask_size, NO_CELL)), _EVIDENCE
    for sources in boards:
        height, width, _ = sources.shape
        for cells in _numberings(height, width, game.mask_size):
            # The plainer of two numberings stands, unless the other is clearly better.
            if (evidence := _evidence(typical, sources, cells)) > 1.2 * best_evidence:
                best, best_evidence = (sources, cells), evidence
    return _with_kinds(*best)


def _boards(game: Game) -> Iterator[Array]:
    """The ways to read the observation as planes. What lies beside them makes constant ones."""
    shapes = list(game.sections.values()) or [game.observation_shape]
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    places = np.split(np.arange(game.observation_size), ends[:-1])
    sections = [each.reshape(shape) for each, shape in zip(places, shapes, strict=True)]
    largest = max(sections, key=lambda section: (section.ndim > 1, section.size))
    arrangements = [sections]
    if largest.ndim == 3:  # the planes may be on the last axis, and likely are if it is the odd one
        turned = [np.moveaxis(each, -1, 0) if each.ndim == 3 else each for each in sections]
        arrangements.insert(int(largest.shape[0] != largest.shape[1] or _is_cube(largest)), turned)
    for arranged in arrangements:
        board = max(arranged, key=lambda section: (section.ndim > 1, section.size)).shape[-2:]
        if len(board) < 2 or min(board) < _SMALLEST_SIDE:
            continue
        planes = [_as_planes(section, board) for section in arranged]
        if sum(map(len, planes)) <= MAX_PLANES:
            yield np.ascontiguousarray(np.moveaxis(np.concatenate(planes), 0, -1))


def _is_cube(section: Array) -> bool:
    return len(set(section.shape)) == 1


def _as_planes(section: Array, board: tuple[int, ...]) -> Array:
    if section.shape[-2:] == board:
        return section.reshape(-1, *board)
    return np.broadcast_to(section.reshape(-1, 1, 1), (section.size, *board))


def _numberings(height: int, width: int, actions: int) -> Iterator[Array]:
    """Each action's cell, in the ways that people number moves, the plainest first."""
    board = np.arange(height * width).reshape(height, width)
    each, spare = divmod(actions, board.size)
    if not each:
        return
    orders = [board, board.T, board[::-1], board[::-1].T]
    spreads = [np.tile, np.repeat] if each > 1 else [np.tile]  # by kind first, or by cell
    for order, spread, before in product(orders, spreads, sorted({0, spare})):
        cells = spread(order.ravel(), each)
        yield np.pad(cells, (before, spare - before), constant_values=NO_CELL)


def _evidence(typical: Batch, sources: Array, cells: Array) -> float:
    """How well what stands on a cell explains its number of legal moves, for the worst seat."""
    area, planes = math.prod(sources.shape[:2]), sources.shape[2]
    rows, actions = np.nonzero(typical.legal & (cells != NO_CELL))
    flat = np.bincount(rows * area + cells[actions], minlength=len(typical) * area)
    counts = flat.reshape(len(typical), area, 1).astype(np.float32)
    shares = []
    for seat in np.unique(typical.mover):
        theirs = typical.mover == seat
        moves = _centred(counts[theirs])
        seen = _centred(typical.observation[theirs][:, sources.reshape(area, planes)])
        if not moves.any():  # nothing can be told, so nothing speaks against it
            return 1.0
        covariance = seen.T @ moves
        fit = np.linalg.lstsq(seen.T @ seen, covariance, rcond=1e-5)[0]
        shares.append(float((covariance * fit).sum() / np.square(moves).sum()))
    return min(shares)


def _centred(numbers: Array) -> Array:
    """[rows, cells, planes] as [rows * cells, planes], less what a row or a cell has throughout."""
    numbers = numbers - numbers.mean(axis=0)
    return (numbers - numbers.mean(axis=1, keepdims=True)).reshape(-1, numbers.shape[2])


def _with_kinds(sources: Array, cells: Array) -> Geometry:
    """An action's kind is its rank among its cell's; for moves from cell to cell, its direction."""
    height, width = sources.shape[:2]
    order = np.argsort(cells, kind="stable")
    kinds = np.empty(len(cells), np.int64)
    kinds[order] = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    tied = cells != NO_CELL
    if (np.bincount(cells[tied], minlength=height * width) == height * width).all():
        down = kinds[tied] // width - cells[tied] // width + height - 1
        right = kinds[tied] % width - cells[tied] % width + width - 1
        kinds[tied] = down * (2 * width - 1) + right
    return Geometry(sources, cells.astype(np.int64), kinds)


def _all_below(indices: Array, limit: int) -> bool:
    return bool(((indices >= 0) & (indices < limit)).all())
