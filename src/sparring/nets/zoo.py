"""The models by name, and the one that some stored weights are of."""

from pkgutil import resolve_name

from sparring.errors import unknown
from sparring.nets.model import Model, Size
from sparring.nets.policy_table import INFORMATION_STATES, TableModel
from sparring.nets.weights import GRAPH, Weights
from sparring.rules import Game

# By their homes, so that one which needs torch is loaded only when it is wanted.
MODELS = {
    "mlp": "sparring.nets.mlp.description:MlpModel",
    "spatial": "sparring.nets.spatial.spatial_model:SpatialModel",
    "lstm": "sparring.nets.recurrent:RecurrentModel",
}
_TRACED = "sparring.nets.traced:TracedModel"


def new_model(name: str, game: Game, size: Size) -> Model:
    if name not in MODELS:
        raise unknown("network", name, [*MODELS, "FILE.py"])
    return resolve_name(MODELS[name])(game, size)


def stored_model(game: Game, weights: Weights) -> Model:
    """A `ValueError` if the weights are not whole, or do not fit the game."""
    if INFORMATION_STATES in weights:
        return TableModel.of(game, weights)
    # The built-in models need no description but the names and shapes of their weights.
    name = "mlp" if "centre" in weights else "spatial" if "places" in weights else "lstm"
    home = _TRACED if GRAPH in weights else MODELS[name]
    return resolve_name(home).of(game, weights)
