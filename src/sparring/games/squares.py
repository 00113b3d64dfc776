"""Symmetries that many games share."""

from functools import partial
from itertools import product

import numpy as np

from sparring.native import Array
from sparring.rules.game import Symmetry


def square_symmetries(boards: int = 1) -> list[Symmetry]:
    """The seven turns and reflections of a square board.

    The observation's last two axes are the board. The actions are its cells, row by row, `boards`
    times over. Any further ones, such as a pass, stay where they are.
    """
    _identity, *others = product((1, -1), range(4))
    return [partial(_turned, boards=boards, turns=turns, flip=flip) for flip, turns in others]


def _turned(
    planes: Array, policy: Array, boards: int, turns: int, flip: int
) -> tuple[Array, Array]:
    size = planes.shape[-1]
    count = boards * size * size
    cells = np.rot90(policy[:count].reshape(boards, size, size)[:, ::flip], turns, (-2, -1))
    planes = np.rot90(planes[..., ::flip, :], turns, (-2, -1))
    return planes, np.concatenate([cells.ravel(), policy[count:]])
