"""A network's score against fixed opponents, to show whether training works."""

from typing import Any

from sparring.learn.agent import Agent, find_player
from sparring.learn.arena import match
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.search import Evaluator

_GAMES = 100
_FEWEST_GAMES = 10
_SIMULATIONS = 200
_STEPS = 10_000_000  # of the rules, which the searching opponent may take in all


def evaluate(game: Game, evaluator: Evaluator, threads: int, games: int = _GAMES) -> dict[str, Any]:
    """The network alone against `random` and, unless games are too long, `mcts`."""
    network = Agent(game, evaluator, simulations=0, threads=threads)
    opponents = {"random": (find_player(game, "random"), games)}
    affordable = int(_STEPS / (_SIMULATIONS * (survey(rules_of(game)).length / 2) ** 2))
    if affordable >= _FEWEST_GAMES:
        searcher = Agent(game, None, _SIMULATIONS, threads)
        opponents[f"mcts:{_SIMULATIONS}"] = searcher, min(games, affordable)
    evaluation = {}
    for name, (opponent, count) in opponents.items():
        result = match(game, [network] + [opponent] * (game.seats - 1), count)
        interval = list(result.intervals[0])
        evaluation[name] = {"score": result.scores[0], "interval": interval, "games": result.games}
        if game.seats == 1:  # nobody takes the opponent's seat
            return {"alone": evaluation[name]}
    return evaluation
