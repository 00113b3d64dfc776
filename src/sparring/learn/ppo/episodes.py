"""A batch of games played to their ends together."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from sparring.data import Batch, Sieve
from sparring.learn.ppo.policy import Policy
from sparring.native import Array
from sparring.rules import Game, Position
from sparring.rules.adapters import OVER
from sparring.rules.compiled import rules_of


class Episodes(NamedTuple):
    steps: list[Batch]  # each round of moves: `game`, `state`, `mover`, `legal` and its `Choices`
    finals: Array  # uint64 [games, words]
    scores: Array  # float64 [games, seats]
    cut_short: int  # how many games reached `max_length`


def play_episodes(
    policy: Policy,
    games: Batch,
    greedy: bool = False,
    tamper: Callable[[Array], Array] = lambda moves: moves,
    on_move: Callable[[], None] = lambda: None,
) -> Episodes:
    """Play on from `state` and `ply`, by `stream`. `tamper` may change each round's moves."""
    game, rules = policy.game, rules_of(policy.game)
    games, sieve, steps = Batch.cat([games]), Sieve(len(games)), []
    finals, scores = np.empty_like(games.state), np.empty((len(games), game.seats))
    cut_short = 0
    while True:
        rules.play_chance(games.state, games.ply, games.stream)
        turns = rules.inspect(games.state, games.ply)
        sieve.mark_dead(turns.mover == OVER)
        sieve.set_dead(scores, turns.scores)
        sieve.set_dead(finals, games.state)
        cut_short += (rules.inspect(games.state[games.ply >= game.max_length]).mover != OVER).sum()
        games, turns = sieve.compact(games, turns)
        if not games:
            break
        on_move()
        seen = rules.observe(games.state, turns.mover)
        streams = None if greedy else games.stream
        choices, _, values = policy.act(seen, turns.mover, turns.legal, streams)
        step = Batch(choices._asdict(), state=games.state, mover=turns.mover, legal=turns.legal)
        step.value, step.move = values, tamper(step.move)
        steps.append(step)
        actions = np.ravel_multi_index(tuple(step.move.T), game.parts)
        games.state, games.ply = rules.step(games.state, actions), games.ply + 1
    # The sieve's first step came before any move.
    for step, (_, origin) in zip(steps, islice(sieve.playback(), 1, None), strict=True):
        step.game = origin
    return Episodes(steps, finals, scores, int(cut_short))


def measures(game: Game, episodes: Episodes) -> dict[str, float]:
    """The mean of each of the game's own measures."""
    means = rules_of(game).measure(episodes.finals).mean(axis=0, dtype=np.float64)
    return dict(zip(game.measures, means.tolist(), strict=True))


def transcript(game: Game, episodes: Episodes, number: int) -> str:
    """One game's moves, and its end as it is drawn."""
    lines = []
    for step in episodes.steps:
        for row in step[step.game == number]:
            action = int(np.ravel_multi_index(tuple(row.move), game.parts))
            lines.append(f"Seat {row.mover}: {Position(game, row.state).text_of(action)}")
    return "\n".join([*lines, str(Position(game, episodes.finals[number]))])
