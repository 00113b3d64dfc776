"""Reading many positions at once."""

from collections.abc import Iterator, Sequence

import numpy as np

from sparring.rules.compiled import rules_of
from sparring.rules.game import Game
from sparring.rules.position import Position, moves_in

_AT_ONCE = 4096


def read_all(game: Game, texts: Sequence[str]) -> Iterator[Position]:
    """As `Position.read` on each, but where moves are plain numbers, they are played together."""
    plain = not (game.move_text or game.read_position or game.match_move or game.continuing)
    for start in range(0, len(texts), _AT_ONCE):
        some = texts[start : start + _AT_ONCE]
        found = _replay(game, some) if plain and len(game.parts) == 1 else {}
        for row, text in enumerate(some):  # a text that has a mistake is read alone, to name it
            yield found.get(row) or Position.read(game, text)


def _replay(game: Game, texts: Sequence[str]) -> dict[int, Position]:
    """The positions of those texts that are legal moves of seats, by their rows."""
    rules, numbers = rules_of(game), {str(action + 1): action for action in range(game.mask_size)}
    lines = [moves_in(game, text) for text in texts]
    if game.mask_size < 10:  # then they may be run together
        lines = [list(line[0]) if len(line) == 1 else line for line in lines]
    lengths = np.array(list(map(len, lines)))
    actions = np.array([numbers.get(move, -1) for line in lines for move in line], np.int64)
    firsts, states, sound = lengths.cumsum() - lengths, rules.starts(len(lines)), lengths >= 0
    rows, ply = np.flatnonzero(lengths), 0
    while len(rows):
        chosen, legal = actions[firsts[rows] + ply], rules.inspect(states[rows], ply).legal
        sound[rows] = (chosen >= 0) & legal[np.arange(len(rows)), chosen]
        rows, chosen, ply = rows[sound[rows]], chosen[sound[rows]], ply + 1
        states[rows] = rules.step(states[rows], chosen)
        rows = rows[lengths[rows] > ply]
    played, ends = actions.tolist(), lengths.cumsum().tolist()
    histories = (tuple(played[first:end]) for first, end in zip(firsts.tolist(), ends, strict=True))
    return {
        row: Position(game, states[row], len(history), len(history), history)
        for row, history in enumerate(histories)
        if sound[row]
    }
