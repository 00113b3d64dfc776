"""The models by name, and the one that some stored weights are of."""

from pkgutil import resolve_name

from sparring.errors import unknown
from sparring.nets.model import Model, Size
from sparring.nets.weights import GRAPH, Weights
from sparring.rules import Game

# By their homes, so that one which needs torch is loaded only when it is wanted.
MODELS = {
    "mlp": "sparring.nets.mlp.description:MlpModel",
    "lstm": "sparring.nets.recurrent:RecurrentModel",
}
_TRACED = "sparring.nets.traced:TracedModel"


def new_model(name: str, game: Game, size: Size) -> Model:
    if name not in MODELS:
        raise unknown("network", name, [*MODELS, "FILE.py"])
    return resolve_name(MODELS[name])(game, size)


def stored_model(game: Game, weights: Weights) -> Model:
    """A `ValueError` if the weights are not whole, or do not fit the game."""
    # The two models of format 1 have no description but the names and shapes of their weights.
    home = _TRACED if GRAPH in weights else MODELS["mlp" if "centre" in weights else "lstm"]
    return resolve_name(home).of(game, weights)
