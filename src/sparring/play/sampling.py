"""A player that draws its moves from its policy, where it would play the likeliest."""

from dataclasses import dataclass, replace

import numpy as np

from sparring.data import Batch
from sparring.play.by_parts import PartsPlayer
from sparring.play.choices import sampling_noise
from sparring.play.inferring import InferringPlayer
from sparring.play.network import NetworkPlayer
from sparring.play.player import Player
from sparring.play.searching import SearchPlayer
from sparring.rules import Game
from sparring.rules.results import ResultRange
from sparring.rules.sequencing import sequenced


@dataclass(frozen=True)
class _Sampler(Player):
    player: Player
    results: ResultRange

    @property
    def needs_history(self) -> bool:
        return self.player.needs_history

    def decide(self, roots: Batch) -> Batch:
        decisions = self.player.decide(roots)
        noise = sampling_noise(decisions.policy > 0, roots.stream.copy())
        decisions.action = (np.log(decisions.policy + 1e-30) + noise).argmax(axis=1)
        return decisions


def sampling(player: Player) -> Player:
    if isinstance(player, NetworkPlayer):  # a later part of whose move may depend on an earlier one
        return replace(player, deterministic=False)
    if isinstance(player, SearchPlayer | InferringPlayer) and len(player.game.parts) > 1:
        player = PartsPlayer(player.game, replace(player, game=sequenced(player.game)))
    if isinstance(player, PartsPlayer):
        return replace(player, player=sampling(player.player))
    return _Sampler(player, player.results)


def as_played(game: Game, player: Player) -> Player:
    """Where something is hidden, a player that always made its likeliest move would be read."""
    return sampling(player) if game.hidden else player
