"""How new an observation is, by random network distillation (Burda et al. 2019)."""

from torch import Tensor, nn

from sparring.native import Array
from sparring.nets.mlp.module import Mlp
from sparring.nets.mlp.shape import Shape

_OUTPUTS, _WIDTH = 32, 64


class Novelty(nn.Module):
    """One network learns to copy a fixed random one, and does so worst where it has seen least."""

    def __init__(self, typical: Array, seed: int = 0) -> None:
        super().__init__()
        shape = Shape(typical.shape[1], _OUTPUTS, 0, 0, _WIDTH, 1)
        self.target = Mlp(shape, seed).requires_grad_(False)
        self.predictor = Mlp(shape, seed + 1)
        for network in (self.target, self.predictor):
            network.standardise(typical)

    def forward(self, observations: Tensor) -> Tensor:
        """[rows]: the bonus, and also the loss to learn from."""
        return (self.predictor(observations)[0] - self.target(observations)[0]).square().mean(dim=1)
