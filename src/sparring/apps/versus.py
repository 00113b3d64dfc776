"""Many games as one seat of each sees them: opponents and chance move in between."""

import io
import pickle
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from sparring.data import Batch
from sparring.envs.batched import require_room
from sparring.errors import SparringError
from sparring.learn.agent import AgentLike, find_player
from sparring.native import Array
from sparring.play.engines.outside import EnginePlayer
from sparring.play.player import Player, position_in
from sparring.play.rollouts import play_games
from sparring.play.seating import Seating
from sparring.rules import Game, Position
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules, rules_of
from sparring.rules.histories import note_actions
from sparring.rules.packing import Portable
from sparring.rules.survey import cut_short_result

type Opponents = AgentLike | Sequence[AgentLike]

_LEARNER = -1  # in a seating
_MOST_STARTS = 1000  # of one game, in search of one in which the learner gets to move


class _Opponent:
    """A player, and how to have it again in a copy: not every player can be pickled."""

    def __init__(self, game: Portable, agent: AgentLike, threads: int | None) -> None:
        self._game, self._agent, self._threads = game, agent, threads
        self.player: Player = find_player(game.game, agent, threads)
        if isinstance(self.player, EnginePlayer):
            raise SparringError(f"{agent} needs the moves so far, so it plays only in matches.")

    def __reduce__(self) -> tuple[Any, ...]:
        """An agent may hold the game, which has to travel as a `Portable`."""
        file = io.BytesIO()
        pickler = cloudpickle.Pickler(file)
        pickler.persistent_id = lambda value: "game" if value is self._game.game else None
        pickler.dump(self._agent)
        return _unpack_opponent, (self._game, file.getvalue(), self._threads)

    def __deepcopy__(self, memo: dict[int, Any]) -> _Opponent:
        if isinstance(self._agent, str | Path):
            return self  # its run may have been trained further since
        memo[id(self._game.game)] = self._game.game  # so that its rules are not compiled again
        return _Opponent(self._game, deepcopy(self._agent, memo), self._threads)


def _unpack_opponent(game: Portable, agent: bytes, threads: int | None) -> _Opponent:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name: Any) -> Game:
            return game.game

    return _Opponent(game, Unpickler(io.BytesIO(agent)).load(), threads)


class Versus:
    """Each game waits at the learner's turn, or at its end. A call that fails changes none."""

    def __init__(
        self, game: Game, games: int, opponent: Opponents, seat: int | None, threads: int | None
    ) -> None:
        require_room(game, games)
        self._game = Portable(game)
        self._seats = _allowed_seats(game, seat)
        agents, others = _distinct_agents(game, opponent)
        self._opponents = [_Opponent(self._game, agent, threads) for agent in agents]
        # [the learner's seat, seats]: which opponent sits in each
        self._seatings = np.array([np.insert(others, at, _LEARNER) for at in range(game.seats)])
        self._games = Batch(
            game=np.arange(games),
            state=self.rules.starts(games),
            ply=np.zeros(games, np.int64),
            dice=np.zeros((games, 1), np.uint64),
            stream=np.zeros((games, 1), np.uint64),  # the opponents'
            seat=np.zeros(games, np.int64),  # the learner's
            seating=np.zeros((games, game.seats), np.int64),
            opening=np.zeros((games, 0), np.int64),
        )
        if game.hidden or any(opponent.player.needs_history for opponent in self._opponents):
            self._games.history = np.zeros((games, 0), np.int64)
        self._turns: Batch | None = None  # from `Rules.inspect`, once the games have started

    @property
    def game(self) -> Game:
        return self._game.game

    @property
    def rules(self) -> Rules:
        return rules_of(self.game)

    @property
    def over(self) -> Array:
        return self._started_turns().mover == OVER

    @property
    def seats(self) -> Array:
        return self._games.seat.copy()

    @property
    def legal(self) -> Array:
        """[games, actions]. All true at the end, where an empty mask would give a softmax NaNs."""
        return self._started_turns().legal | self.over[:, None]

    def observe(self) -> Array:
        """What the learner's seat sees, [games, *shape], whoever made the last move."""
        seen = self.rules.observe(self._games.state, self._games.seat)
        return seen.reshape(len(seen), *self.game.observation_shape)

    def outcomes(self) -> tuple[Array, Array, Array]:
        """The learner's reward, whether the rules ended the game, and whether `max_length` did."""
        games, turns = self._games, self._started_turns()
        rewards = turns.scores[games.game, games.seat]
        return rewards, self.over & ~turns.cut_short, turns.cut_short.copy()

    def position(self, row: int) -> Position:
        self._started_turns()
        return position_in(self.game, self._games, row)

    def restart(self, which: Array, rngs: Sequence[np.random.Generator]) -> None:
        """Start the games in a mask again. Each takes all its randomness from its own generator."""
        if not which.all():
            self._started_turns()
        self._advance(Batch.cat([self._games]), which, rngs)

    def step(self, actions: Array, rngs: Sequence[np.random.Generator]) -> None:
        """Play checked actions. A game that is over starts again instead."""
        games, over = Batch.cat([self._games]), self.over
        games.state[~over] = self.rules.step(games.state[~over], actions[~over])
        note_actions(games, np.flatnonzero(~over), actions[~over])
        games.ply[~over] += 1
        self._advance(games, over, rngs)

    def _started_turns(self) -> Batch:
        if self._turns is None:
            raise SparringError("Call `reset` first.")
        return self._turns

    def _advance(self, games: Batch, new: Array, rngs: Sequence[np.random.Generator]) -> None:
        """An episode needs a step, so a new game that ends before the learner's is replaced."""
        for _ in range(_MOST_STARTS):
            if new.any():
                self._start(games, np.flatnonzero(new), rngs)
            turns = self._play_others(games)
            new = new & (turns.mover == OVER)
            if not new.any():
                self._games, self._turns = games, turns
                return
        raise SparringError(
            f"{_MOST_STARTS:,} games of {self.game.name} in a row ended before the learner's first "
            "move. Give it another seat, or another opponent."
        )

    def _start(self, games: Batch, rows: Array, rngs: Sequence[np.random.Generator]) -> None:
        bits = np.array([rngs[row].bit_generator.random_raw(3) for row in rows])  # [rows, 3]
        games.state[rows], games.ply[rows] = self.rules.start, 0
        games.dice[rows, 0], games.stream[rows, 0] = bits[:, 0], bits[:, 1]
        games.seat[rows] = self._seats[bits[:, 2] % len(self._seats)]
        games.seating[rows] = self._seatings[games.seat[rows]]

    def _play_others(self, games: Batch) -> Batch:
        """On to the learner's turn or the end, in place. Returns `inspect` and `cut_short`."""
        seating = Seating(self.game, [opponent.player for opponent in self._opponents])
        paused = play_games(self.rules, seating.decide, games, pause_at=games.seat)
        for name in paused.keys() & games.keys():
            games[name] = paused[name]
        turns = Batch(self.rules.inspect(games.state, games.ply), cut_short=paused.cut_short)
        if turns.cut_short.any():  # not as `paused` has it, which depends on the other games
            turns.scores[turns.cut_short] = cut_short_result(self.rules)
        return turns


def _allowed_seats(game: Game, seat: int | None) -> Array:
    if seat is None:
        return np.arange(game.seats)
    if seat not in range(game.seats):
        raise SparringError(f"The seats of {game.name} are 0 to {game.seats - 1}, not {seat!r}.")
    return np.array([seat], np.int64)


def _distinct_agents(game: Game, opponent: Opponents) -> tuple[list[AgentLike], Array]:
    """Each agent once, so that it is asked once; and which of them has each other seat."""
    others = game.seats - 1
    if isinstance(opponent, str) or not isinstance(opponent, Sequence):
        return [opponent], np.zeros(others, np.int64)
    if len(opponent) != others:
        raise SparringError(
            f"Give one opponent, or a list of {others} for the other seats of {game.name}, "
            f"not of {len(opponent)}."
        )
    keys = [agent if isinstance(agent, str | Path) else id(agent) for agent in opponent]
    agents = dict(zip(keys, opponent, strict=True))
    return list(agents.values()), np.array([list(agents).index(key) for key in keys], np.int64)
