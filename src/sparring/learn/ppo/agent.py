"""An agent that plays its policy's likeliest move, without search."""

from collections.abc import Iterator

import numpy as np

from sparring.data import Batch
from sparring.learn.agent import Agent
from sparring.learn.checkpoint import NETWORK
from sparring.learn.damage import reading
from sparring.learn.ppo.policy import Policy
from sparring.learn.ppo.settings import PpoSettings
from sparring.learn.run import Run
from sparring.rules import Game
from sparring.rules.compiled import rules_of

_ROWS_AT_ONCE = 4096


class PolicyAgent(Agent):
    """It is given only what the mover can see."""

    def __init__(self, policy: Policy) -> None:
        self.game, self.policy, self.simulations = policy.game, policy, 0

    @staticmethod
    def of(run: Run, game: Game) -> "PolicyAgent":
        policy = Policy(game, PpoSettings.read(run.record().settings))
        with reading(run.folder / NETWORK):
            policy.load(run.weights())
        return PolicyAgent(policy)

    @property
    def deterministic(self) -> bool:
        return True

    def _search(self, roots: Batch) -> Iterator[Batch]:
        game, rules = self.game, rules_of(self.game)
        for some in roots.split(_ROWS_AT_ONCE):
            turns = rules.inspect(some.state, some.ply)
            seen = rules.observe(some.state, turns.mover)
            choices, logits, values = self.policy.act(seen, turns.mover, turns.legal)
            if len(game.parts) > 1:  # only the chosen move's
                matters = game.parts_that_matter(choices.move)
                policy = np.exp((choices.log_probability * matters).sum(axis=1))
            else:
                chosen = np.take_along_axis(logits, choices.move, axis=1)
                logs = np.where(turns.legal, logits - chosen + choices.log_probability, -np.inf)
                policy = np.exp(logs)
            by_seat = (np.arange(game.seats) - turns.mover[:, None]) % game.seats
            yield Batch(
                action=np.ravel_multi_index(tuple(choices.move.T), game.parts),
                policy=policy,
                value=np.take_along_axis(values, by_seat, axis=1),
                proven=np.zeros(len(some), bool),
            )
