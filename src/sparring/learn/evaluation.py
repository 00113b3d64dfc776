"""A network's score against fixed opponents, to show whether training works."""

from typing import Any

from sparring.learn.agent import Agent, find_player
from sparring.learn.arena import match
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.search import obstacle

_FEWEST_GAMES = 10
_SIMULATIONS = 200
_STEPS = 10_000_000  # of the rules, which the searching opponent may take in all


def evaluate(network: Agent, threads: int, games: int) -> dict[str, Any]:
    """Against `random`, the game's own agents and, where it can play and is affordable, `mcts`."""
    game = network.game
    opponents = {name: (find_player(game, name), games) for name in ("random", *game.agents)}
    affordable = int(_STEPS / (_SIMULATIONS * (survey(rules_of(game)).length / 2) ** 2))
    if affordable >= _FEWEST_GAMES and not obstacle(game):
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
