"""Matches: seeded openings, each played from every seat."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparring.data import Batch, Sieve
from sparring.errors import SparringError
from sparring.games import load_game
from sparring.learn.agent import Agent, Player, find_player
from sparring.native import Array
from sparring.native.streams import draw_fractions, hash_rows, new_streams
from sparring.rules import Game
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules, rules_of
from sparring.rules.survey import survey

MAX_GAMES = 1_000_000
_Z = 1.959964  # for 95% intervals
_OPENINGS, _CHANCE, _PLAYERS = range(3)  # what a stream is for


@dataclass(frozen=True)
class MatchResult:
    scores: list[float]  # each agent's mean: a win is 1, a draw 0.5 and a loss 0
    intervals: list[tuple[float, float]]  # 95%
    games: int
    distinct: int  # how many of them differ in their moves


def match(
    game: Game | str | Path,
    agents: Sequence[Player | str | Path],
    games: int = 100,
    seed: int = 0,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> MatchResult:
    """One agent for each seat. `games` is rounded up so that they all take each seat as often."""
    game = game if isinstance(game, Game) else load_game(game)
    if len(agents) != game.seats:
        raise SparringError(
            f"{game.name} has {game.seats} seats, so needs as many agents, not {len(agents)}."
        )
    if not 1 <= games <= MAX_GAMES or seed < 0:
        raise SparringError(f"A match has 1 to {MAX_GAMES:,} games, and a seed of 0 or more.")
    players = [find_player(game, str(a)) if isinstance(a, str | Path) else a for a in agents]
    for player in players:
        if isinstance(player, Agent):
            player.require_game(game)
    rules, seats = rules_of(game), game.seats
    openings = _openings(rules, -(-games // seats), seed)
    # Games from one opening also share their dice, which takes some luck out of the score.
    openings.dice = new_streams(len(openings), seed, _CHANCE)
    starts = openings[np.arange(len(openings)).repeat(seats)]
    starts.stream = new_streams(len(starts), seed, _PLAYERS)
    starts.seating = (np.arange(len(starts))[:, None] + np.arange(seats)) % seats
    played = play_games(rules, players, starts, on_progress)

    points = (1 + np.take_along_axis(played.scores, starts.seating.argsort(axis=1), axis=1)) / 2
    means = points.mean(axis=0).tolist()
    distinct = len(np.unique(played.course))
    # Without luck a game comes again when the openings run out, and is then no new evidence.
    lucky = game.has_chance or any(not getattr(player, "evaluator", None) for player in players)
    evidence = len(starts) if lucky else seats * len(np.unique(openings.state, axis=0))
    intervals = [_wilson(mean, evidence) for mean in means]
    return MatchResult(means, intervals, len(starts), distinct)


def play_games(
    rules: Rules,
    players: Sequence[Player],
    starts: Batch,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> Batch:
    """Play each of `starts` to its end. Returns `scores` [games, seats] and `course`, a hash.

    A start has `state`, `ply`, `seating` (the player in each seat), and the streams `dice` for
    chance and `stream` for the players.
    """
    games, sieve = Batch.cat([starts]), Sieve(len(starts))
    games.course = hash_rows(games.state)
    played = Batch(scores=np.zeros((len(games), rules.game.seats)), course=games.course.copy())
    while True:
        turns = rules.inspect(games.state, games.ply)
        sieve.mark_dead(turns.mover == OVER)
        sieve.set_dead(played.scores, turns.scores)
        sieve.set_dead(played.course, games.course)
        games, turns = sieve.compact(games, turns)
        on_progress(1 - len(games) / len(starts))
        if not games:
            return played
        actions = np.zeros(len(games), np.int64)
        if (chance := turns.mover < 0).any():
            dice = games.dice[chance]
            actions[chance] = rules.random_actions(turns[chance], draw_fractions(dice))
            games.dice[chance] = dice
        due = np.where(chance, -1, games.seating[np.arange(len(games)), turns.mover.clip(0)])
        for number, player in enumerate(players):
            if (theirs := due == number).any():
                actions[theirs] = player.act(games[theirs])
        _require_legal(rules.game, turns[~chance].legal, actions[~chance])
        games.state, games.ply = rules.step(games.state, actions), games.ply + 1
        games.course = hash_rows(np.column_stack([games.course, games.state]))
        games.stream = hash_rows(games.stream)[:, None]  # a new one for each move


def _require_legal(game: Game, legal: Array, actions: Array) -> None:
    if ((actions >= 0) & (actions < math.prod(game.parts))).all():
        parts = np.column_stack(np.unravel_index(actions, game.parts))
        if np.take_along_axis(legal, parts + np.cumsum((0, *game.parts[:-1])), axis=1).all():
            return
    raise SparringError("An agent chose an illegal move.")


def _openings(rules: Rules, count: int, seed: int) -> Batch:
    """`count` positions after the fewest random plies that make them all different.

    They stop at a third of a random game's length, beyond which the opening decides the game.
    Where there is chance, that varies the games instead.
    """
    states, streams, plies = rules.starts(8 * count), new_streams(8 * count, seed, _OPENINGS), 0
    longest = 0 if rules.game.has_chance else int(survey(rules).length / 3)
    distinct = states[:1]
    while len(distinct) < count and plies < longest:
        actions = rules.random_actions(rules.inspect(states, plies), draw_fractions(streams))
        following = rules.step(states, actions)
        if not (going := rules.inspect(following, plies + 1).mover != OVER).any():
            break
        states, streams, plies = following[going], streams[going], plies + 1
        distinct = states[np.sort(np.unique(states, axis=0, return_index=True)[1])]
    return Batch(state=distinct[np.arange(count) % len(distinct)], ply=np.full(count, plies))


def _wilson(score: float, games: int) -> tuple[float, float]:
    """Draws and pairing only lower the variance, so this interval errs on the wide side."""
    centre = (games * score + _Z**2 / 2) / (games + _Z**2)
    radius = _Z * math.sqrt(games * score * (1 - score) + _Z**2 / 4) / (games + _Z**2)
    return min(score, max(0.0, centre - radius)), max(score, min(1.0, centre + radius))
