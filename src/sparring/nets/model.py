"""The seam between a network and all that uses one. Torch is loaded only to learn."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

from sparring.data import Batch
from sparring.native import Array
from sparring.nets.weights import Weights
from sparring.rules import Game

if TYPE_CHECKING:
    from onnx import ModelProto
    from torch import Tensor, nn


class Size(NamedTuple):
    """The settings that size a model. Each model reads those that it has a use for."""

    features: int = 0
    width: int = 0
    blocks: int = 0
    afterstates: bool = False


class Cost(NamedTuple):
    weights: int
    multiplications: int  # for one row
    activations: int  # the numbers that one row leaves behind for the backward pass


class BatchNetwork(Protocol):
    """Observations [rows, size] to logits [rows, actions] and values [rows, seats]."""

    precision: str

    def __call__(self, *inputs: Any, **_: Any) -> tuple[Array, Array]: ...


class Model:
    """An architecture, sized for one game.

    Its module takes observations [rows, size]. It gives logits [rows, actions], and values before
    tanh [rows, seats] from the mover on. Its `weights` hold all that its evaluators need.
    """

    sequential: ClassVar[bool] = False  # whether it also takes `noise`, to choose parts in turn
    suggested: ClassVar[Mapping[str, Any]] = {}  # training settings, in place of the defaults
    has_foresight: ClassVar[bool] = False  # whether it also learns to predict a later observation
    shares_batches = True  # whether threads may pass parts of a batch through one module at once

    def __init__(self, game: Game, size: Size) -> None:
        self.game, self.size = game, size

    @classmethod
    def of(cls, game: Game, weights: Weights) -> Self:
        """The model that stored these. A `ValueError` if they are not whole, or do not fit."""
        raise NotImplementedError

    def resized_for(self, weights: Weights) -> Self:
        """The same architecture, in the size of these weights if they show one."""
        return self

    @property
    def judges_afterstates(self) -> bool:
        """Whether it learns the value of a position after a move and before its luck."""
        return False

    @property
    def cost(self) -> Cost:
        raise NotImplementedError

    def new_module(self, seed: int, near_uniform: bool = False) -> nn.Module:
        """`near_uniform` asks for a policy that starts by trying everything."""
        raise NotImplementedError

    def for_moves(self, module: Any, rows: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """To learn by: the logits of the rows' `moves`, the values, and a loss of its own.

        Rows have `observation`, `moves` [count] and which are `legal`: none, of an afterstate.
        With foresight, they have a `later` observation.
        """
        logits, values = module(rows["observation"])
        return logits.gather(1, rows["moves"]), values, values.new_zeros(())

    def weights(self, module: nn.Module) -> Weights:
        from sparring.nets.tensors import weights_of

        return weights_of(module)

    def load(self, module: nn.Module, weights: Weights) -> None:
        from sparring.nets.tensors import load_weights

        load_weights(module, weights)

    def precisions(self, in_process: bool) -> tuple[str, ...]:
        """Those of `batch_evaluator`. The first serves a run that cannot time them."""
        return ("fp32",)

    def batch_evaluator(
        self, weights: Weights, precision: str = "fp32", typical: Batch | None = None
    ) -> BatchNetwork:
        """`typical` has the `observation`, `moves` and `legal` of some positions, for int8."""
        raise NotImplementedError

    def agent_evaluator(self, weights: Weights) -> Any:
        """The `search.Evaluator` that best serves a few searches at a time."""
        return self.batch_evaluator(weights)

    def needs_batches(self, rows: float) -> bool:
        """Whether, for so many searches on a thread, `batch_evaluator` is the faster."""
        return True

    def learning_evaluator(self, module: nn.Module, device: str) -> BatchNetwork:
        """Of a module that changes after each batch of games, where it must be quick to make."""
        from sparring.nets.device import TorchEvaluator

        return TorchEvaluator(module, device)

    def export(self, weights: Weights) -> ModelProto:
        """For any ONNX runtime, taking observations in the game's own shape."""
        raise NotImplementedError
