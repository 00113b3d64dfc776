"""Settings for learning a game, which follow from its shape, the model's cost and the machine."""

import math
from collections.abc import Container, Mapping
from typing import Any, ClassVar, Self

from pydantic import Field

from sparring.errors import SparringError
from sparring.learn.settings import USUAL_BATCH, Budget, Settings
from sparring.machine import memory_limit
from sparring.nets.model import Cost, Model, Size
from sparring.nets.zoo import new_model
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey

OWN = "own"  # the `network` of a run that trains the user's module
LIBRARY_BYTES = 550 << 20
_LONGEST_OPENING = 24  # later positions of a random game are like none that players reach
_MEMORY_SHARE = 0.5  # of the machine's, that defaults may take
_USUAL_ROW_COST, _SMALLEST_BATCH = 200_000, 128


class GameSettings(Settings):
    solve: bool = False
    network: str = "mlp"
    features: int = Field(ge=0, le=16_384)
    width: int = Field(ge=1, le=4096)
    blocks: int = Field(ge=0, le=64)

    # Defaults that are halved in turn until a run fits in memory, each with its least.
    shrinkable: ClassVar[dict[str, int]] = {}
    # Where the rules run as Python, games are scarce and gradient steps are cheap.
    for_slow_rules: ClassVar[dict[str, Any]] = {"batch_size": 256}

    @classmethod
    def choose(
        cls,
        game: Game,
        threads: int,
        asked: Mapping[str, Any],
        gpu: bool = False,
        own: Model | None = None,
    ) -> Self:
        """The settings asked for; for the rest, what the game suggests, or else the defaults."""
        budget = Budget.read({name: asked[name] for name in Budget.model_fields if name in asked})
        given = {n: v for n, v in game.settings.items() if n in cls.model_fields} | dict(asked)
        network = given.get("network") or cls.usual_network(game)
        is_slow = rules_of(game).is_slow
        defaults = cls.defaults(game, threads, budget.slowed(is_slow), gpu, network)
        defaults |= {"network": network} | (cls.for_slow_rules if is_slow else {})
        model = cls.read(defaults | given).model(game, own)
        batch_size = _affordable_batch(model, budget.core_minutes(threads, gpu))
        defaults["batch_size"] = min(batch_size, defaults.get("batch_size", batch_size))
        settings = cls.read({**defaults, **model.suggested, **given})
        settings.require_fit(model)
        return settings._within_memory(model, threads, asked)

    @classmethod
    def usual_network(cls, game: Game) -> str:
        return "mlp"

    @classmethod
    def defaults(
        cls, game: Game, threads: int, budget: Budget, gpu: bool, network: str
    ) -> dict[str, Any]:
        """Those that follow from the game, the cores, the budget and the kind of network."""
        raise NotImplementedError

    def model(self, game: Game, own: Model | None = None) -> Model:
        if self.network == OWN and own:
            return own
        return new_model(self.network, game, Size(**self.model_dump(include={*Size._fields})))

    def require_fit(self, model: Model) -> None:
        """Raise if this model cannot learn its game so."""

    def memory_needed(self, model: Model, threads: int) -> int:
        """An estimate of a run's peak, in bytes."""
        return LIBRARY_BYTES + self.network_bytes(model.cost, model.game.mask_size)

    def network_bytes(self, cost: Cost, actions: int) -> int:
        """With its optimiser, and a batch passing through it."""
        return 40 * cost.weights + self.batch_size * (12 * cost.activations + 16 * actions)

    def _within_memory(self, model: Model, threads: int, fixed: Container[str]) -> Self:
        settings, available = self, memory_limit()
        while (needed := settings.memory_needed(model, threads)) > _MEMORY_SHARE * available:
            sizes = {name: getattr(settings, name) for name in self.shrinkable if name not in fixed}
            halves = {n: size // 2 for n, size in sizes.items() if size // 2 >= self.shrinkable[n]}
            if not halves:
                break
            settings = settings.model_copy(update=halves)
        if needed > available:
            raise SparringError(
                f"These settings need about {needed / 1e9:,.1f} GB of memory, and there are "
                f"{available / 1e9:,.1f}. Choose fewer games at once, or a smaller network."
            )
        return settings


def usual_opening(game: Game) -> int:
    """The most random moves at the start of a game of self-play."""
    return min(round(0.85 * survey(rules_of(game)).length), _LONGEST_OPENING)


def _affordable_batch(model: Model, core_minutes: float) -> int:
    """The usual rows in a gradient step, or fewer where a row costs so much that steps are scarce.

    An action costs far more than a weight, in the passes that mask and normalise the policy.
    """
    game = model.game
    cost = model.cost.multiplications + 20 * game.observation_size + 100 * game.mask_size
    rows = USUAL_BATCH * _USUAL_ROW_COST * max(1.0, core_minutes / 4) / cost
    return 2 ** int(math.log2(min(max(rows, _SMALLEST_BATCH), USUAL_BATCH)))
