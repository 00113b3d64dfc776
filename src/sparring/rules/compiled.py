"""A game's rules, applied to many states at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from sparring.data.batch import Batch, assemble
from sparring.native import Array
from sparring.native.interpreter import take_error
from sparring.native.luck import drop_stream
from sparring.rules import calls
from sparring.rules.adapters import OVER
from sparring.rules.authored import widened
from sparring.rules.callbacks import PythonRules
from sparring.rules.compiling.codegen import compile_game
from sparring.rules.game import Game
from sparring.rules.oversights import fixed_start
from sparring.rules.referee import explain

_RARE = {"start", "measure"}  # rules that run once a game
_SLOWDOWN = 16


class Rules:
    """Steps, inspects and observes states, uint64 [rows, words]. Threads may share one."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._thread = threading.local()
        self.start = fixed_start(game)
        # The machine code lives as long as these do. It calls back the rules named in `python`.
        self._functions, self.python = compile_game(game)
        self._callbacks = PythonRules(game, self.python) if self.python else None
        self.is_slow = bool(self.python - _RARE)
        self.plain_game = widened(game, self.python)  # for the referee

    def affordable(self, work: int) -> int:
        """Of the games or plies that compiled rules would be given for some estimate."""
        return max(work // _SLOWDOWN, 1) if self.is_slow else work

    @contextmanager
    def handle(self, cut_short: float = 0.0) -> Iterator[calls.Handle]:
        """What a kernel needs to call the rules. A rule that fails inside it is explained.

        One that uses the results of games that reach `max_length` gives `cut_short_result`.
        """
        if not hasattr(self._thread, "handle"):
            self._thread.handle = self._new_handle()
        handle = self._thread.handle
        handle = handle._replace(cut_short=float(cut_short)) if cut_short else handle
        try:
            if self._callbacks:
                with self._callbacks.listening(alone=self.is_slow):
                    yield handle
            else:
                yield handle
        except calls.BrokenRuleError:
            drop_stream()
            raise explain(self.plain_game, handle.fault, take_error()) from None

    def starts(self, count: int) -> Array:
        return np.tile(self.start, (count, 1))

    def inspect(self, states: Array, plies: Array | int = 0) -> Batch:
        """For each state, `mover` (a seat, CHANCE, DEAL or OVER) and what goes with it.

        That is `legal` [rows, actions], `odds` [rows, outcomes] or `scores` [rows, seats].
        A game that is cut short has scores of 0 here, as stored fingerprints require.
        """
        rows, game = len(states), self.game
        out = {
            "mover": np.zeros(rows, np.int64),
            "legal": np.zeros((rows, game.mask_size), bool),
            "odds": np.zeros((rows, game.outcomes)),
            "scores": np.zeros((rows, game.seats)),
        }
        with self.handle() as handle:
            calls.inspect_all(handle, self._words(states), _each(plies, rows), tuple(out.values()))
        return assemble(out, rows)

    def points_so_far(self, states: Array) -> Array:
        """What `result` fills in, [rows, seats], whether the game is over or not."""
        scores = np.empty((len(states), self.game.seats))
        with self.handle() as handle:
            calls.score_all(handle, self._words(states), scores)
        return scores

    def step(self, states: Array, actions: Array | int) -> Array:
        """The states after these actions, chance outcomes or deal seeds, which must be legal."""
        targets = np.empty((len(states), self.game.words), np.uint64)
        with self.handle() as handle:
            calls.step_all(handle, self._words(states), _each(actions, len(states)), targets)
        return targets

    def deal(self, states: Array, scripts: Array) -> Array:
        """The states after deals that follow these scripts, in which their draws are counted."""
        targets = np.empty((len(states), self.game.words), np.uint64)
        with self.handle() as handle:
            calls.deal_all(handle, self._words(states), scripts, targets)
        return targets

    def replay(self, history: Array, plies: Array) -> Array:
        """The states after so many actions of each row of `history`, which must be legal."""
        states = self.starts(len(history))
        with self.handle() as handle:
            history = np.ascontiguousarray(history, np.int64)
            calls.replay_all(handle, history, _each(plies, len(states)), states, self.start.copy())
        return states

    def observe(self, states: Array, seats: Array | int) -> Array:
        """What those seats see, float32 [rows, observation size]."""
        out = np.empty((len(states), self.game.observation_size), np.float32)
        with self.handle() as handle:
            calls.observe_all(handle, self._words(states), _each(seats, len(states)), out)
        return out

    def measure(self, states: Array) -> Array:
        """The game's own figures for finished games, float32 [rows, measures]."""
        out = np.empty((len(states), len(self.game.measures)), np.float32)
        if self.game.measure:
            with self.handle() as handle:
                calls.measure_all(handle, self._words(states), out)
        return out

    def play_chance(self, states: Array, plies: Array, streams: Array) -> None:
        """Move all three on, in place, to each game's next decision or its end."""
        if self.game.has_chance:
            with self.handle() as handle:
                calls.play_all(handle, states, plies, 0, streams, self.start.copy())

    def play_to_end(self, states: Array, plies: Array, streams: Array) -> None:
        """Move all three on, in place, by random play."""
        with self.handle() as handle:
            calls.play_all(handle, states, plies, handle.max_length, streams, self.start.copy())

    def random_actions(self, states: Array, streams: Array) -> Array:
        """A chance outcome, a deal or a legal move for each state. `streams` [rows, 1] move on."""
        actions = np.empty(len(states), np.int64)
        with self.handle() as handle:
            calls.choose_all(handle, self._words(states), streams.reshape(len(states), 1), actions)
        return actions

    def find_illegal(self, legal: Array, actions: Array) -> int | None:
        """The first row whose action is not allowed by its mask in `legal` [rows, actions]."""
        with self.handle() as handle:
            row = calls.find_illegal(handle, legal, _each(actions, len(legal)))
        return row if row >= 0 else None

    def allows(self, states: Array, actions: Array) -> Array:
        """Whether each action, outcome or seed is possible in its unfinished game."""
        allowed = np.empty(len(states), bool)
        with self.handle() as handle:
            calls.allow_all(handle, self._words(states), _each(actions, len(states)), allowed)
        return allowed

    def is_cut_short(self, states: Array, plies: Array | int) -> Array:
        """Which games `max_length` has ended, and not the rules."""
        cut_short = _each(plies, len(states)) >= self.game.max_length
        if cut_short.any():
            cut_short[cut_short] = self.inspect(states[cut_short]).mover != OVER
        return cut_short

    def continuing(self, states: Array) -> Array:
        """In which states a move of several actions is under way."""
        return np.count_nonzero(states & self.game.continuing_mask, axis=1) > 0

    def _new_handle(self) -> calls.Handle:
        game = self.game
        addresses = [function.address for function in self._functions]
        return calls.Handle(
            addresses=(*addresses, 0)[:4],
            max_length=int(game.max_length),
            cut_short=0.0,
            has_chance=game.has_chance,
            parts=np.array(game.parts, np.int64),
            key_mask=game.key_mask,
            continuing_mask=game.continuing_mask,
            legal=np.zeros(game.mask_size, bool),
            odds=np.zeros(game.outcomes),
            scores=np.zeros(game.seats),
            fault=np.zeros(2 + game.words, np.uint64),
        )

    def _words(self, states: Array) -> Array:
        if states.dtype != np.uint64 or states.shape[1:] != (self.game.words,):
            raise ValueError(f"States of {self.game.name} are uint64 [rows, {self.game.words}].")
        return np.ascontiguousarray(states)


@lru_cache(maxsize=64)
def rules_of(game: Game) -> Rules:
    """The game's rules, compiled on first use."""
    return Rules(game)


def _each(values: Array | int, rows: int) -> Array:
    return np.full(rows, values, np.int64)
