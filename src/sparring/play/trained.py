"""The player that a run's networks, or its table, make."""

from collections.abc import Sequence

from sparring.nets.model import Model
from sparring.nets.policy_table import TableModel
from sparring.nets.weights import Weights
from sparring.play.by_parts import PartsPlayer
from sparring.play.inferring import InferringPlayer
from sparring.play.network import NetworkPlayer, with_recall
from sparring.play.player import Player
from sparring.play.searching import SearchPlayer
from sparring.play.solved import TablePlayer
from sparring.rules.compiled import rules_of
from sparring.rules.game_tree import is_walkable
from sparring.rules.results import WIN_OR_LOSE, ResultRange
from sparring.rules.sequencing import unsequenced
from sparring.rules.survey import survey
from sparring.search import obstacle

type Networks = Sequence[tuple[Model, Weights]]  # one for all the seats, or one for each


def player_of(
    networks: Networks,
    simulations: int,
    threads: int | None = None,
    results: ResultRange = WIN_OR_LOSE,
) -> Player:
    """With search where that can use them. It plays its likeliest move: see `as_played`."""
    (model, weights), *others = networks
    learned, game = model.game, unsequenced(model.game)
    if not (others or model.sequential or isinstance(model, TableModel) or obstacle(learned)):
        return SearchPlayer(game, model.agent_evaluator(weights), simulations, threads, results)
    alone = bare_player(networks, results)
    if isinstance(alone, NetworkPlayer) and _gains_by_inferring(model):
        return InferringPlayer(game, alone, simulations, threads, results)
    player = with_recall(alone) if isinstance(alone, NetworkPlayer) else alone
    return player if learned.parts == game.parts else PartsPlayer(game, player)


def bare_player(networks: Networks, results: ResultRange) -> NetworkPlayer | TablePlayer:
    """Without search, and of the game in the form that was learned."""
    model, weights = networks[0]
    if isinstance(model, TableModel):
        return TablePlayer(model.game, model.table(weights), results)
    evaluators = [model.batch_evaluator(weights) for model, weights in networks]
    return NetworkPlayer(model.game, evaluators, model.sequential, results=results)


def _gains_by_inferring(model: Model) -> bool:
    """In a small duel a network comes so near an equilibrium that search could only spoil it.

    Rules that run as Python could not play out enough games to tell moves apart.
    """
    game = model.game.unaided or model.game
    if not game.hidden or model.sequential or len(game.parts) > 1:
        return False
    rules = rules_of(game)
    return not rules.is_slow and not (survey(rules).seen.is_duel and is_walkable(rules))
