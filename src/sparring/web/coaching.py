"""The agent's help to a person: a hint, the outlook, and afterwards the mistakes.

It searches as usual, however weak or slow the opponent is, and without holding the game up.
"""

from dataclasses import asdict

from sparring.apps.table import Table
from sparring.errors import SparringError
from sparring.learn.agent import Agent, usual_simulations
from sparring.play.judging import LUCKS, Judgement, judge_moves
from sparring.rules import Position
from sparring.web.saved import Screen
from sparring.web.scene import Json, cells_of_move
from sparring.web.sitting import Sitting

# What a mistake loses, as a share of the range of the results. Luck makes moves differ less.
_MISTAKE, _MISTAKE_WITH_LUCK, _MISTAKE_IN_POINTS = 0.1, 0.05, 0.03
_UNLIKELY = 0.02  # among secrets: the share of the agent's mixture, below which a move is one
_REVIEW_SIMULATIONS, _FEWEST_SIMULATIONS = 1_000_000, 32  # for a whole game; and for a position


def hint(sitting: Sitting, screen: Screen) -> Json:
    with sitting.lock:
        table, position = sitting.table, sitting.table.position
    if position.mover not in screen.seats:
        raise SparringError("It is not your turn.")
    if not sitting.is_on_one_screen:
        raise SparringError("There are no hints in a game against another screen.")
    analysis = _adviser(table).analyze(position)
    policy, cells = list(analysis.likeliest().items()), cells_of_move(position, analysis.move)
    return vars(analysis) | {"policy": policy, "cells": cells}


def outlook(sitting: Sitting, screen: Screen) -> list[tuple[int, float]]:
    """Of a lone person's turns so far, and of the end."""
    with sitting.lock:
        table, saved, version = sitting.table, sitting.saved, sitting.saved.version
        position, turns = table.position, len(table.turns)
        if len(screen.seats) != 1 or len(table.people) != 1:
            return []
        if position.over:
            saved.outlook[turns] = table.scores[screen.seats[0]]
    if position.mover in screen.seats and turns not in saved.outlook:
        value = _adviser(table).analyze(position).value
        with sitting.lock:
            saved.outlook |= {turns: value} if saved.version == version else {}
    with sitting.lock:
        return sorted(saved.outlook.items())


def review(sitting: Sitting) -> list[Json]:
    """Of each turn in which a person had a choice."""
    with sitting.lock:
        table, played = sitting.table, sitting.table.up_to(len(sitting.table.turns))
    if not played.position.over:
        raise SparringError("A game is reviewed once it is over.")
    turns = [n for n, turn in enumerate(played.turns) if turn.mover in table.people]
    choices = {
        n: (played.before(n), played.turns[n].move) for n in turns if _has_choice(played.before(n))
    }
    sequels = LUCKS if table.game.has_chance and not table.game.hidden else 1
    searches = len(choices) * (1 + 2 * sequels)
    adviser = _adviser(table)
    affordable = max(_REVIEW_SIMULATIONS // max(searches, 1), _FEWEST_SIMULATIONS)
    adviser = adviser.with_simulations(min(adviser.simulations, affordable))
    judgements = judge_moves(adviser.player, list(choices.values()))
    return [
        asdict(each)
        | {
            "step": number,
            "mover": position.mover,
            "mistake": _is_mistake(table, each),
            "cells": cells_of_move(position, each.best),
        }
        for (number, (position, _)), each in zip(choices.items(), judgements, strict=True)
    ]


def _adviser(table: Table) -> Agent:
    return table.agent.with_simulations(usual_simulations(table.game))


def _has_choice(position: Position) -> bool:
    return not position.listed or len(position.moves) > 1


def _is_mistake(table: Table, judgement: Judgement) -> bool:
    game, results = table.game, table.results
    if game.hidden:
        return judgement.share is not None and judgement.share < _UNLIKELY
    share = _MISTAKE_WITH_LUCK if game.has_chance else _MISTAKE
    share = _MISTAKE_IN_POINTS if results.is_points else share
    return judgement.best_value - judgement.value >= share * (results.high - results.low)
