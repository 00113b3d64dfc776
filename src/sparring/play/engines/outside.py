"""A player that is another program."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack

import numpy as np

from sparring.data import Batch
from sparring.errors import RulesError, SparringError
from sparring.machine import thread_count
from sparring.native import Array
from sparring.play.engines.clients import CLIENTS, EngineClient
from sparring.play.engines.command import read_command
from sparring.play.engines.dialects import PASS, is_move, must_pass, require_protocol
from sparring.play.engines.line import MoveLine
from sparring.play.player import RESIGN, CertainPlayer
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of


class EnginePlayer(CertainPlayer):
    """Starts up to `threads` processes as they are needed, and keeps them until `close`."""

    needs_history = True

    def __init__(self, game: Game, name: str, threads: int | None = None) -> None:
        self.game, self._command = game, read_command(name)
        require_protocol(game, self._command.protocol)
        self._threads = thread_count(threads)
        self._clients: list[EngineClient] = []  # the longest idle first
        self._lines: dict[int, MoveLine] = {}  # by game, up to the engine's last move

    def act(self, roots: Batch) -> Array:
        if "history" not in roots:
            raise self._command.fault("needs the moves so far, so it plays only in matches.")
        games, plies = roots.game.tolist(), int(roots.ply[0])  # without chance, all are as far on
        for row in np.flatnonzero(~rules_of(self.game).continuing(roots.state)):
            self._catch_up(games[row], tuple(roots.history[row, :plies].tolist()))
        self._ask_all([game for game in games if len(self._lines[game].actions) == plies])
        # A line now runs to the end of the engine's move, unless it resigned.
        planned = (self._lines[game].actions[plies:] for game in games)
        return np.array([actions[0] if actions else RESIGN for actions in planned], np.int64)

    def close(self) -> None:
        with ExitStack() as closing:  # all of them, even if Ctrl-C interrupts one
            while self._clients:
                closing.callback(self._clients.pop().process.close)
        self._lines.clear()

    def _catch_up(self, game: int, history: tuple[int, ...]) -> None:
        """Bring a game's line up to the start of the engine's move, or past a forced pass."""
        line = self._lines.get(game)
        if line is None or line.actions != history[: len(line.actions)]:
            line = MoveLine(Position.read(self.game))
        line = line.extended(history[len(line.actions) :])
        if must_pass(line.position):
            line = line.extended(line.position.actions(PASS))
        self._lines[game] = line

    def _ask_all(self, games: list[int]) -> None:
        """Each process has a first game, and then takes from those that wait."""
        firsts = self._assign(games)
        waiting = [game for game in games if game not in firsts.values()]
        with ThreadPoolExecutor(self._threads) as pool:
            try:
                jobs = [pool.submit(self._work, *first, waiting) for first in firsts.items()]
                for job in as_completed(jobs):
                    job.result()
            except BaseException:
                for client in self._clients:  # or the pool would wait for their answers
                    client.process.kill()
                raise

    def _assign(self, games: list[int]) -> dict[EngineClient, int]:
        """A game stays with a process that has it on its board, which saves replaying it."""
        firsts, others = dict[EngineClient, int](), []
        for game in games:
            free = (client for client in self._clients if client not in firsts)
            if keeper := next((c for c in free if c.is_following(self._lines[game])), None):
                firsts[keeper] = game
            else:
                others.append(game)
        for game in others[: self._threads - len(firsts)]:
            firsts[self._spare_client(firsts)] = game
        self._clients.sort(key=lambda client: client in firsts)
        return firsts

    def _spare_client(self, busy: dict[EngineClient, int]) -> EngineClient:
        if len(self._clients) < self._threads:
            self._clients.append(CLIENTS[self._command.protocol](self.game, self._command))
            return self._clients[-1]
        return next(client for client in self._clients if client not in busy)

    def _work(self, client: EngineClient, game: int, waiting: list[int]) -> None:
        while True:
            self._lines[game] = self._answered(client, self._lines[game])
            client.confirm(self._lines[game])
            try:
                game = waiting.pop()
            except IndexError:  # asking first would race with the other threads
                return

    def _answered(self, client: EngineClient, line: MoveLine) -> MoveLine:
        """The line with the engine's move, or as it is if the engine resigns."""
        try:
            move = client.choose(line)
            if move.lower() == "resign":
                return line
            return line.extended(self._legal_actions(line.position, move))
        except RulesError:
            raise
        except SparringError as error:
            if not line.moves or not client.is_set_up:
                raise
            moves = " ".join(played.text for played in line.moves)
            raise SparringError(f"{error}\nThe moves were: {moves}") from None

    def _legal_actions(self, position: Position, move: str) -> tuple[int, ...]:
        if not is_move(self._command.protocol, move):
            raise self._command.fault(f"answered {move[:80]!r}, which is not a move.")
        try:
            return position.actions(move)
        except RulesError:
            raise
        except SparringError as error:
            raise self._command.fault(f"chose an illegal move. {error}") from None
