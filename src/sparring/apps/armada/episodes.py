"""Fights played out and logged, for a model to learn from."""

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.games.armada import layout
from sparring.games.armada.rules import ROUNDS
from sparring.native import Array
from sparring.native.streams import new_streams
from sparring.play.player import Player
from sparring.play.rollouts import play_games
from sparring.rules import Game
from sparring.rules.compiled import rules_of

SURVIVES = ROUNDS  # the class after the rounds of destruction, which count from 0
_EFFECTS, _DEFENCE = (layout.LOCK,), (layout.DEFEND, layout.EVADING, layout.REDIRECTING)


def log_episodes(game: Game, player: Player, count: int, randomness: float, *seed: int) -> Batch:
    """A row for each decision of `player` in both seats, who acts at random with that chance.

    Rows have `episode`, `state`, `action`, and `lifetime`: the round in which the ship that is
    then under attack is destroyed, or SURVIVES.
    """
    if not 0 <= randomness <= 1:
        raise SparringError(f"The chance of a random action is from 0 to 1, not {randomness}.")
    rules, random, steps = rules_of(game), np.random.default_rng(seed), []

    def decide(turns: Batch) -> Batch:
        actions, erring = player.act(turns), random.random(len(turns)) < randomness
        streams = turns.stream[erring]
        actions[erring] = rules.random_actions(turns.state[erring], streams)
        turns.stream[erring] = streams
        steps.append(Batch(episode=turns.game, state=turns.state, action=actions))
        return steps[-1]

    starts = Batch(
        state=rules.starts(count), ply=np.zeros(count, int), stream=new_streams(count, *seed)
    )
    ends = game.records(play_games(rules, decide, starts).state)
    rows = Batch.cat(steps)
    lifetimes = np.where(ends["hull"] > 0, SURVIVES, ends["round"][:, None]).astype(np.int64)
    rows.lifetime = lifetimes[rows.episode, defenders(game.records(rows.state))]
    return rows


def one_for_each_phase(game: Game, rows: Batch, random: np.random.Generator) -> Batch:
    """From each episode, one decision on attack effects and one on defence tokens.

    A short episode's decisions are likelier to be chosen, and its ships die sooner. So each gets a
    `weight`: the number of decisions that it stands for. `later` is the `state` and `action` with
    which its ship next starts a defence in the next round, where it `goes_on` so far.
    """
    records = game.records(rows.state)
    phases, chosen = records["phase"], []
    for group in (_EFFECTS, _DEFENCE):
        shuffled = random.permutation(np.flatnonzero(np.isin(phases, group)))
        _, firsts, counts = np.unique(rows.episode[shuffled], return_index=True, return_counts=True)
        chosen.append(Batch(place=shuffled[firsts], weight=counts.astype(np.float32)))
    samples = Batch.cat(chosen)
    # Rows are in the order of play, so the first with each time is a round's first defence.
    times = (2 * rows.episode + defenders(records)) * (ROUNDS + 1) + records["round"]
    defending = np.flatnonzero(phases == layout.DEFEND)
    known, firsts = np.unique(times[defending], return_index=True)
    if not len(known):  # in a few fights, nobody need have had a token to spend
        defending, known, firsts = np.zeros(1, int), np.full(1, -1), np.zeros(1, int)
    following = known.searchsorted(times[samples.place] + 1).clip(max=len(known) - 1)
    later, goes_on = defending[firsts[following]], known[following] == times[samples.place] + 1
    return Batch(
        rows[samples.place],
        weight=samples.weight,
        goes_on=goes_on,
        later=Batch(state=rows.state[later], action=rows.action[later]),
    )


def defenders(records: Array) -> Array:
    """The seat under attack in each state."""
    return 1 - (records["slot"] // 2 ^ records["salvo"])
