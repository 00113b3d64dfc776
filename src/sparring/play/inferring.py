"""Search where something is hidden: try each move in worlds that agree with what the seat has seen.

A world weighs as much as the policy would have played the others' moves in it. The policy plays
every game on, and is then tilted towards the moves that did best, as far as that stands out from
their noise: one step of mirror descent, taken at the table.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.machine import thread_count
from sparring.native import Array
from sparring.native.streams import new_streams
from sparring.play.by_parts import PartsPlayer
from sparring.play.network import NetworkPlayer, with_recall
from sparring.play.player import Player, RandomPlayer
from sparring.play.rollouts import play_games
from sparring.rules import Game
from sparring.rules.adapters import OVER
from sparring.rules.compiled import rules_of
from sparring.rules.knowledge import SECRET, Glimpses, evidence_of, information_states_of
from sparring.rules.recall import with_blank_memory
from sparring.rules.results import WIN_OR_LOSE, ResultRange
from sparring.rules.sequencing import sequenced
from sparring.rules.worlds import sample_worlds
from sparring.search import require_simulations

_HORIZON = 100  # plies that a network plays on, before it judges the position instead
_SURPRISE = 0.05  # the share of a seat's moves that are taken to be random, and not the policy's
_EFFECTIVE_SHARE = 0.25  # of the worlds, that their weights must leave counting
_TILT, _UNGUIDED_TILT = 2.0, 4.0  # in nats, for a gain of one standard error
_DOUBT = 0.01  # the share of the policy that is spread over all moves before it is tilted
_MOST_MOVES = 16  # that a network's search tries: its likeliest


@dataclass(frozen=True)
class InferringPlayer(Player):
    """Without a network, the policy that it starts from and plays on by is uniform.

    Its randomness comes from the information state, so that one always has the same policy.
    """

    game: Game
    network: NetworkPlayer | None  # of the game's learned form
    simulations: int  # games played on, for each move
    threads: int | None = None
    results: ResultRange = WIN_OR_LOSE

    def __post_init__(self) -> None:
        require_simulations(self.simulations)
        thread_count(self.threads)
        if len(sequenced(self.game).parts) > 1:
            raise SparringError(
                f"Search cannot play {self.game.name}: its moves have too many parts."
            )

    @property
    def needs_history(self) -> bool:
        return bool(self.simulations or (self.network and self.network.game.unaided))

    @property
    def deterministic(self) -> bool:
        return bool(self.simulations or self.network)

    def decide(self, roots: Batch) -> Batch:
        if len(self.game.parts) > 1:
            return PartsPlayer(self.game, replace(self, game=sequenced(self.game))).decide(roots)
        decisions = self._unsearched(roots)
        if not self.simulations or "history" not in roots:
            return decisions
        keys = information_states_of(rules_of(self.game), roots)
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)

        def search(row: int) -> tuple[Array, Array]:
            return self._search(roots[row], decisions[row], int(keys[row]))

        with ThreadPoolExecutor(thread_count(self.threads)) as pool:
            policies, values = map(np.array, zip(*pool.map(search, firsts), strict=True))
        policy, value = policies[groups].astype(np.float32), values[groups].astype(np.float32)
        return Batch(decisions, action=policy.argmax(axis=1), policy=policy, value=value)

    def _unsearched(self, roots: Batch) -> Batch:
        if self.network is None:
            unknown = {
                "value": np.zeros((len(roots), self.game.seats)),
                "proven": np.zeros(len(roots), bool),
            }
            return Batch(RandomPlayer(self.game).decide(roots), **unknown)
        decided = with_recall(self.network).decide(roots)
        return Batch({name: decided[name] for name in ("action", "policy", "value", "proven")})

    def _search(self, root: Batch, unsearched: Batch, seed: int) -> tuple[Array, Array]:
        """The policy [actions], and the value [seats]."""
        rules, prior = rules_of(self.game), unsearched.policy
        turn = rules.inspect(root.state[None], root.ply)[0]
        moves = np.flatnonzero(turn.legal)
        if self.network:
            if len(moves) == 1:
                return prior, unsearched.value
            moves = moves[np.argsort(-prior[moves], kind="stable")[:_MOST_MOVES]]
        # The true game goes no further than this line.
        evidence = evidence_of(rules, root.history[: root.ply].tolist(), int(turn.mover))
        worlds = sample_worlds(rules, evidence, -(-self.simulations // len(moves)), seed)
        if not worlds:
            return prior, unsearched.value
        states, weights = self._weighed(worlds, evidence)
        scores = self._play_on(states, worlds.ply, moves, seed)
        means = np.einsum("w,wms->ms", weights, scores)
        policy = np.zeros(self.game.mask_size)
        tilt = _TILT if self.network else _UNGUIDED_TILT
        policy[moves] = _tilted(prior[moves], scores[..., turn.mover], weights, tilt)
        return policy, np.einsum("m,ms->s", policy[moves], means)

    def _weighed(self, worlds: Batch, evidence: Glimpses) -> tuple[Array, Array]:
        """Each world's state now, as the network takes it; and its share of the belief."""
        rules, words = rules_of(self.game), self.game.words
        learned = self.network.game if self.network else self.game
        states, logs = with_blank_memory(learned, worlds.states[:, 0]), np.zeros(len(worlds))
        for ply in range(worlds.ply.max()):
            rows = np.flatnonzero(worlds.ply > ply)
            turns = Batch(rules.inspect(worlds.states[rows, ply]), state=states[rows], game=rows)
            turns = Batch(turns, action=worlds.actions[rows, ply])[turns.mover >= 0]
            if theirs := turns[turns.mover != evidence.seat]:
                is_told = evidence.sees_every_ply and evidence.actions[ply] != SECRET
                logs[theirs.game] += np.log(self._likelihoods(theirs, is_told))
            if learned.unaided:
                states[turns.game] = rules_of(learned).step(turns.state, turns.action)
            states[rows, :words] = worlds.states[rows, ply + 1]
        return states, _tempered(logs)

    def _likelihoods(self, turns: Batch, is_told: bool) -> Array:
        """Of these moves. One that was not told has been drawn evenly, which this makes up for."""
        even = likelihoods = 1 / turns.legal.sum(axis=1)
        if self.network:
            chosen = self.network.decide(turns).policy[np.arange(len(turns)), turns.action]
            likelihoods = (1 - _SURPRISE) * chosen + _SURPRISE * even
        return likelihoods if is_told else likelihoods / even

    def _play_on(self, states: Array, plies: Array, moves: Array, seed: int) -> Array:
        """Results [worlds, moves, seats]. A world has the same luck after each of the moves."""
        rules = rules_of(self.network.game if self.network else self.game)
        worlds = Batch(state=states, ply=plies + 1, stream=new_streams(len(states), seed, 0))
        worlds.dice = new_streams(len(states), seed, 1)
        games = worlds[np.arange(len(worlds)).repeat(len(moves))]
        games.state = rules.step(games.state, np.tile(moves, len(worlds)))
        if self.network is None:
            ends = play_games(
                rules, lambda turns: Batch(action=RandomPlayer(self.game).act(turns)), games
            )
        else:
            decide = replace(self.network, deterministic=False).decide
            horizon = plies.max() + _HORIZON
            ends = play_games(rules, decide, games, results=self.results, horizon=horizon)
            if (going := rules.inspect(ends.state, ends.ply).mover != OVER).any():
                ends.scores[going] = self.network.decide(ends[going]).value
        return ends.scores.reshape(len(worlds), len(moves), -1)


def _tempered(logs: Array) -> Array:
    """Shares from log weights, flattened until more than a few worlds count."""
    for power in 0.8 ** np.arange(40):
        shares = softmax(power * logs)
        if 1 / np.square(shares).sum() >= _EFFECTIVE_SHARE * len(logs):
            break
    return shares


def _tilted(prior: Array, results: Array, weights: Array, tilt: float) -> Array:
    """The policy over some moves, after the mover's `results` [worlds, moves]."""
    prior = (1 - _DOUBT) * prior / prior.sum() + _DOUBT / len(prior)
    gains = results - results.mean(axis=1, keepdims=True)
    means = weights @ gains
    # One world shows no noise, and is no proof that there is none.
    variance = (
        np.mean(weights**2 @ (gains - means) ** 2) + np.mean(means**2) * np.sum(weights**2) ** 2
    )
    return softmax(np.log(prior) + tilt * means / (np.sqrt(variance) + 1e-300))
