"""What a level's games show: who wins, how long they are, and how tense."""

import numpy as np

from sparring.apps.study.estimates import Figures, Mean, count_of, means_by, share_of, shares_by
from sparring.apps.study.traces import TracedGames
from sparring.native import Array
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.sides import ORDINALS

_STAGES = 10
_AHEAD, _FAR_BEHIND = 0.2, 1.0  # in spreads: in a duel, winning chances of 55% and 25%


def results_of(trace: TracedGames, level: str) -> Figures:
    """An edge is a seat's result, less the mean of all."""
    scores = trace.ends.scores
    seats, is_top = ORDINALS[: scores.shape[1]], top_seats(scores)
    return {
        f"{level} result": means_by(seats, scores),
        f"{level} edge": means_by(seats, scores - scores.mean(axis=1, keepdims=True)),
        f"{level} firsts": shares_by(seats, is_top / is_top.sum(axis=1, keepdims=True)),
        "draws": {level: share_of(is_top.all(axis=1) & (len(seats) > 1))},
        "cut short": {level: share_of(trace.ends.cut_short)},
    }


def lengths_of(game: Game, trace: TracedGames) -> dict[str, Array]:
    """Each game's whole moves, and the decisions in which there was a choice."""
    return {
        "moves": trace.by_game(~rules_of(game).continuing(trace.turns.state)),
        "decisions": trace.by_game(has_choice(game, trace.turns.legal)),
    }


def has_choice(game: Game, legal: Array) -> Array:
    return np.asarray(legal.sum(axis=1) > len(game.parts))


def branching_of(trace: TracedGames) -> dict[str, Mean]:
    """The legal actions, by how far the game has come."""
    stages, widths = (_STAGES * trace.progress()).astype(int), trace.turns.legal.sum(axis=1)
    return {
        f"{stage / _STAGES:.0%}": count_of(trace.by_game(widths * now), trace.by_game(now))
        for stage in range(_STAGES)
        if (now := stages == stage).any()
    }


def tension_of(trace: TracedGames, spread: float) -> dict[str, Mean]:
    """By the players' own forecasts. A comeback and a settled result need one winner."""
    turns, is_top = trace.turns, top_seats(trace.ends.scores)
    ranked, leaders = np.sort(turns.value, axis=1), turns.value.argmax(axis=1)
    is_clear = ranked[:, -1] - ranked[:, -2] > _AHEAD * spread
    clear, changes = np.flatnonzero(is_clear), np.zeros(len(turns))
    changes[clear[1:]] = (np.diff(leaders[clear]) != 0) & (np.diff(turns.game[clear]) == 0)
    figures = {"lead changes": count_of(trace.by_game(changes))}
    if not (is_won := is_top.sum(axis=1) == 1).any():
        return figures

    winners = is_top.argmax(axis=1)[turns.game]
    deficits = ranked[:, -1] - turns.value[np.arange(len(turns)), winners]
    came_back = trace.by_game(deficits > _FAR_BEHIND * spread) > 0
    is_open, settled = ~is_clear | (leaders != winners), np.zeros(len(is_won))
    reached = trace.progress() + 1 / np.bincount(turns.game)[turns.game]
    np.maximum.at(settled, turns.game[is_open], reached[is_open])
    return figures | {
        "comebacks": share_of(came_back[is_won]),
        "settled": share_of(settled[is_won]),
    }


def top_seats(scores: Array) -> Array:
    return np.asarray(scores == scores.max(axis=1, keepdims=True))
