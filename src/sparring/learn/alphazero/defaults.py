"""AlphaZero's settings, and the defaults that follow from the game and the budget."""

import math
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from sparring.errors import SparringError
from sparring.learn.alphazero.log import HORIZON, logged_bytes
from sparring.learn.alphazero.window import row_bytes
from sparring.learn.schedule import TURNOVERS
from sparring.learn.settings import Budget, Fraction
from sparring.learn.sizing import GameSettings, usual_opening
from sparring.nets.model import Model
from sparring.nets.spatial.geometry import geometry_of
from sparring.rules import Game
from sparring.rules.afterstates import shows_afterstates
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.search import require_searchable, tree_bytes
from sparring.search.tree import MAX_CANDIDATES

_SLOTS_A_THREAD = 192, 1024  # without a GPU, and with one
_WINDOW_BYTES, _LOG_BYTES = 500 << 20, 128 << 20
_WINDOW_SHARE = 0.12  # of all positions so far: the early ones are soon too weak to learn from
_SMALLEST_WINDOW = 30_000
_FEW_POSITIONS, _SMALL_BATCH = 10_000, 256
_USUAL_OBSERVATION = 1024

# For a budget of up to so many core-minutes: (features, width, blocks).
_MLPS = [
    (4, (512, 64, 1)),
    (20, (640, 80, 2)),
    (120, (1024, 128, 3)),
    (math.inf, (1024, 256, 4)),
]
# For up to so many core-minutes on a board of 81 cells: (width, blocks).
_SPATIAL_SIZES = [(3, (16, 3)), (10, (32, 2)), (120, (32, 3)), (480, (48, 4)), (math.inf, (64, 6))]

# A game with many moves tries a few at each root. Their noise does all the exploring.
_WIDE, _WIDE_OPENING = 12, 8  # legal moves, on average; random ones
_HALVING: dict[str, Any] = {
    "candidates": 8,
    "simulations": 16,
    "noise": 0,
    "wander": 0,
    "trace": 0.95,
}
_SMALLEST_BOARD, _LOOSE_SHARE = 25, 0.2  # cells; of the actions, that may belong to none
_SPATIAL = {"learning_rate": 0.015, "reuse": 2}  # a row costs ten times what an evaluation does
_ROWS_A_CHANNEL = 8  # at most, in a batch: a larger one leaves a long run too few steps
# Moves differ far less than luck does, so it takes small steps, and many games over much reuse.
_AFTERSTATES = {"learning_rate": 0.005, "reuse": 0.7, "batch_size": 1024, "trace": 0.85}
_UNBATCHED_SLOTS = 48  # a thread's, where the network takes one position at a time


class AlphaZeroSettings(GameSettings):
    precision: Literal["auto", "int8", "fp32"] = "auto"

    afterstates: bool

    # Self-play.
    slots: int = Field(ge=1, le=1_000_000)
    simulations: int = Field(ge=1, le=100_000)
    candidates: int = Field(0, ge=0, le=MAX_CANDIDATES)
    opening: int = Field(ge=0, le=1_000_000)
    noise: Fraction = 0.2
    wander: Fraction = 0.15
    trace: Fraction = 0.85

    # Learning.
    window: int = Field(ge=1, le=1_000_000_000)
    reuse: float = Field(3.5, gt=0, le=1000)

    shrinkable: ClassVar[dict[str, int]] = {
        "window": 1024,
        "moves": 1024,
        "slots": 2,
        "batch_size": 64,
    }
    for_slow_rules: ClassVar[dict[str, Any]] = {
        "batch_size": 256,
        "reuse": 8,
        "learning_rate": 0.006,
    }

    @classmethod
    def usual_network(cls, game: Game) -> str:
        """Convolutions pay where there are many moves, which are alike from cell to cell."""
        geometry = _is_wide(game) and geometry_of(game)
        if not geometry or geometry.area < _SMALLEST_BOARD:
            return "mlp"
        return "spatial" if geometry.loose_count <= _LOOSE_SHARE * game.mask_size else "mlp"

    @classmethod
    def defaults(
        cls, game: Game, threads: int, budget: Budget, gpu: bool, network: str
    ) -> dict[str, Any]:
        rules, work = rules_of(game), budget.core_minutes(threads, gpu)
        typical, afterstates = survey(rules), network == "mlp" and _has_wide_luck(game)
        chosen = {
            **_mlp_size(game, work),
            "afterstates": afterstates,
            "learning_rate": 0.012,
            "slots": _SLOTS_A_THREAD[gpu] * threads,
            "simulations": round(min(max(20, 8 * math.sqrt(typical.branching)), 200)),
            "opening": usual_opening(game),
            "window": min(int(max(100_000, 40_000 * work)), _WINDOW_BYTES // row_bytes(rules)),
        }
        if _is_wide(game) or network == "spatial":
            chosen |= _HALVING | {"opening": min(chosen["opening"], _WIDE_OPENING)}
        if network == "spatial":
            chosen |= _spatial_size(game, work) | _SPATIAL
            if not gpu:
                chosen["slots"] = _UNBATCHED_SLOTS * threads
                chosen["batch_size"] = _ROWS_A_CHANNEL * chosen["width"]
        if afterstates:
            candidates = min(math.ceil(typical.branching) + 1, _HALVING["candidates"])
            chosen |= _HALVING | _AFTERSTATES | {"candidates": candidates, "opening": 0}
            chosen["features"] = max(chosen["features"] // 2, chosen["width"])
            chosen |= {"simulations": 2 * candidates, "slots": _UNBATCHED_SLOTS * threads}
        if budget.iterations:  # few enough games at once that most end within an iteration
            finishable = budget.moves // math.ceil(typical.length)
            chosen["slots"] = max(1, min(chosen["slots"], finishable))
        return chosen

    @property
    def calibration_rows(self) -> int:
        return min(1024, max(self.batch_size, 128))

    def kept(self, positions: int) -> int:
        """How many the window holds, after so many have been played."""
        return min(max(_SMALLEST_WINDOW, int(_WINDOW_SHARE * positions)), self.window)

    def batch_from(self, stored: int) -> int:
        """With few positions, the time is better spent on more steps than on larger ones."""
        is_small = stored < _FEW_POSITIONS and not self.iterations
        return min(self.batch_size, _SMALL_BATCH) if is_small else self.batch_size

    def most_moves(self, game: Game) -> int:
        """In an iteration. On the clock, that only bounds the memory that it takes."""
        if self.iterations:
            return self.moves
        return max(min(self.window // 2, _LOG_BYTES // logged_bytes(rules_of(game))), 256)

    def require_fit(self, model: Model) -> None:
        require_searchable(model.game)
        if model.sequential:
            raise SparringError(f"Search cannot use network={self.network}. Only learner=ppo can.")
        if self.precision not in ("auto", *model.precisions(in_process=False)):
            raise SparringError(f"This network has no precision={self.precision}.")

    def memory_needed(self, model: Model, threads: int) -> int:
        game = model.game
        nanoseconds = (
            500 + model.cost.multiplications / 50 + game.mask_size
        )  # a simulation, roughly
        seconds_a_move = 1e-9 * nanoseconds * self.simulations
        on_the_clock = int(60 * self.minutes * threads / 2 / seconds_a_move)
        positions = self.iterations * self.moves if self.iterations else on_the_clock
        length = min(math.ceil(survey(rules_of(game)).length), HORIZON)
        in_flight = min(self.slots * length, positions // (1 if self.iterations else TURNOVERS))
        in_an_iteration = min(self.most_moves(game), positions // (1 if self.iterations else 30))
        log = 4 * (in_flight + in_an_iteration) * logged_bytes(rules_of(game))
        window = min(self.kept(positions), positions) * row_bytes(rules_of(game))
        trees = self.slots * tree_bytes(game, self.simulations)
        return super().memory_needed(model, threads) + window + log + trees

    def changes_for(self, larger: Self, mostly_ahead: bool) -> dict[str, Any]:
        # A new network must catch up first, which pays only if most of the budget is still ahead.
        grows = (larger.width, larger.blocks) > (self.width, self.blocks) and mostly_ahead
        network = larger.model_dump(include={"features", "width", "blocks"}) if grows else {}
        return network | {"window": max(self.window, larger.window)}


def _is_wide(game: Game) -> bool:
    return survey(rules_of(game)).branching >= _WIDE


def _has_wide_luck(game: Game) -> bool:
    """A short search can try all the faces of one die, and then needs no afterstates."""
    rules = rules_of(game)
    return (survey(rules).outcomes > 6 or game.deal is not None) and shows_afterstates(rules)


def _mlp_size(game: Game, work: float) -> dict[str, int]:
    features, width, blocks = next(size for most, size in _MLPS if work <= most)
    # The wide layer costs in step with the observation, so a very large one narrows it.
    narrowed = features * _USUAL_OBSERVATION // game.observation_size // 16 * 16
    return {"features": min(features, max(narrowed, width)), "width": width, "blocks": blocks}


def _spatial_size(game: Game, work: float) -> dict[str, int]:
    geometry = geometry_of(game)
    work *= 81 / max(geometry.area, 81) if geometry else 1
    width, blocks = next(size for most, size in _SPATIAL_SIZES if work <= most)
    return {"features": 0, "width": width, "blocks": blocks}
