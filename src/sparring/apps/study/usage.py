"""Which moves are played, and where on the board."""

from collections import Counter

import numpy as np

from sparring.apps.study.estimates import Figures, Mean, count_of, shares_by
from sparring.apps.study.levels import nearly_best
from sparring.apps.study.move_kinds import MoveKinds
from sparring.apps.study.outcomes import has_choice, top_seats
from sparring.apps.study.traces import TracedGames
from sparring.native import Array
from sparring.play.player import certain_policy
from sparring.rules import Game, Grid, Position
from sparring.rules.board import board_of, cells_of
from sparring.rules.compiled import rules_of

MOST_OPENINGS = 9
_CELL_TURNS = 3000  # each of which calls the game's own Python


def usage_of(game: Game, kinds: MoveKinds, trace: TracedGames) -> Figures:
    """Of the turns with a choice, the share where each is legal; and of those, where chosen."""
    trace = _first_games(trace, kinds.most_turns)
    turns, numbers = trace.turns, kinds.of(trace.turns)
    choosing, played = has_choice(game, turns.legal), certain_policy(game, turns.action) > 0
    legal = trace.by_game(_by_kind(kinds, numbers, turns.legal & choosing[:, None]) > 0)
    chosen = trace.by_game(_by_kind(kinds, numbers, played & choosing[:, None]) > 0)
    turn_counts = np.broadcast_to(trace.by_game(choosing)[:, None], legal.shape)
    return {
        "legal": shares_by(kinds.names, legal, turn_counts),
        "chosen": shares_by(kinds.names, chosen, legal),
    }


def wins_after(game: Game, kinds: MoveKinds, trace: TracedGames) -> dict[str, Mean]:
    """How often a seat that chooses each move goes on to win alone."""
    trace = _first_games(trace, kinds.most_turns)
    turns, is_top = trace.turns, top_seats(trace.ends.scores)
    chosen = certain_policy(game, turns.action) * has_choice(game, turns.legal)[:, None]
    played = _by_kind(kinds, kinds.of(turns), chosen)
    wins = (is_top & (is_top.sum(axis=1, keepdims=True) == 1))[turns.game, turns.mover]
    return shares_by(kinds.names, trace.by_game(played * wins[:, None]), trace.by_game(played))


def preferences_of(kinds: MoveKinds, trace: TracedGames, level: str) -> Figures:
    """In the turns where a move is legal and the player minds what it plays.

    It is `wanted` if it is nearly the best. Its `appeal` is 1 if it is as likely as by chance.
    """
    trace = _first_games(trace, kinds.most_turns)
    turns, numbers = trace.turns, kinds.of(trace.turns)
    is_good, widths = nearly_best(turns.policy), turns.legal.sum(axis=1, keepdims=True)
    minded = turns.legal & (is_good.sum(axis=1, keepdims=True) < widths)
    legal = trace.by_game(_by_kind(kinds, numbers, minded) > 0)
    wanted = trace.by_game(_by_kind(kinds, numbers, minded & is_good) > 0)
    likely = trace.by_game(_by_kind(kinds, numbers, minded * turns.policy))
    even = trace.by_game(_by_kind(kinds, numbers, minded / widths))
    appeal = shares_by(kinds.names, likely, even)
    return {
        f"{level} wanted": shares_by(kinds.names, wanted, legal),
        f"{level} appeal": {name: mean._replace(is_share=False) for name, mean in appeal.items()},
    }


def first_moves(game: Game, trace: TracedGames) -> tuple[Array, Array]:
    """The text of each game's first action, and its mover's result."""
    trace = _first_games(trace, _CELL_TURNS * len(trace.turns) // len(trace.ends))
    firsts = trace.turns[trace.progress() == 0]
    turns = zip(firsts.state, firsts.ply.tolist(), firsts.action.tolist(), strict=True)
    texts = [Position(game, state, ply).text_of(action) for state, ply, action in turns]
    return np.array(texts), trace.ends.scores[firsts.game, firsts.mover]


def commonest(texts: Array) -> list[str]:
    return [text for text, _ in Counter(texts.tolist()).most_common(MOST_OPENINGS)]


def cells_played(game: Game, grid: Grid, trace: TracedGames) -> tuple[dict[str, Mean], int]:
    """How many actions of a game end on each cell, row by row; and the board's width."""
    trace = _first_games(trace, _CELL_TURNS)
    turns, start = trace.turns, Position(game, rules_of(game).start)
    shape = height, width = board_of(start, grid).shape
    counts = np.zeros((len(trace.ends), height, width))
    for number, state, action in zip(turns.game, turns.state, turns.action.tolist(), strict=True):
        for row, column in cells_of(Position(game, state), grid, action, shape)[-1:]:
            counts[number, row, column] += 1
    by_cell = counts.reshape(len(counts), -1).T
    return {str(cell): count_of(each) for cell, each in enumerate(by_cell)}, width


def _first_games(trace: TracedGames, turns: int) -> TracedGames:
    """Whole ones, with about so many turns in all."""
    count = 1 + int(trace.turns.game[min(turns, len(trace.turns) - 1)])
    return TracedGames(trace.ends[:count], trace.turns[: int(trace.turns.game.searchsorted(count))])


def _by_kind(kinds: MoveKinds, numbers: Array, values: Array) -> Array:
    """The sums of [turns, actions], as [turns, kinds]."""
    rows, actions = np.nonzero(numbers >= 0)
    shape = len(numbers), len(kinds.names)
    places = rows * shape[1] + numbers[rows, actions]
    return np.bincount(places, values[rows, actions], shape[0] * shape[1]).reshape(shape)
