"""The engine's side of the Universal Chess Interface."""

import math
import re
from collections.abc import Callable, Iterable
from importlib.metadata import version
from itertools import dropwhile, pairwise
from threading import Event, Thread

from sparring.apps.engine.thinking import deepen, seconds_for_move
from sparring.errors import SparringError
from sparring.learn.agent import Agent
from sparring.play.analysis import Analysis
from sparring.play.deadlines import Deadline
from sparring.play.engines.dialects import is_move
from sparring.rules import Position
from sparring.search.searcher import MAX_SIMULATIONS

_NO_MOVE = "0000"
_CLOCKS = (("wtime", "winc"), ("btime", "binc"))  # by seat


class UciServer:
    """It searches on another thread, so that it still hears `isready` and `stop`."""

    def __init__(self, agent: Agent, say: Callable[[str], None]) -> None:
        self._agent, self._say = agent, say
        self._position: Position | None = Position.read(agent.game)  # None after a wrong one
        self._search: Thread | None = None
        self._stopped, self._may_answer = Event(), Event()
        self._commands: dict[str, Callable[[list[str]], None]] = {
            "uci": lambda words: self._introduce(),
            "isready": lambda words: say("readyok"),
            "setoption": lambda words: self._tell("There are no options to set."),
            "ucinewgame": lambda words: self._set_position(["startpos"]),
            "position": self._set_position,
            "go": self._go,
            "stop": lambda words: self._stop(),
            "ponderhit": lambda words: self._stop(),
            "quit": lambda words: self._stop(),
        }

    def serve(self, commands: Iterable[str]) -> None:
        try:
            for line in commands:
                # UCI has an engine skip the words that it does not know.
                words = list(dropwhile(lambda word: word not in self._commands, line.split()))
                if words:
                    self._commands[words[0]](words[1:])
                if words[:1] == ["quit"]:
                    return
            self._finish()
        finally:
            self._stop()

    def _introduce(self) -> None:
        self._say(f"id name Sparring {version('sparring')}")
        self._say("id author The Sparring authors")
        self._say("uciok")

    def _tell(self, text: str) -> None:
        self._say(f"info string {' '.join(text.split())}")

    def _set_position(self, words: list[str]) -> None:
        try:
            self._position = self._read_position(words)
        except SparringError as error:
            self._position = None
            self._tell(str(error))

    def _read_position(self, words: list[str]) -> Position:
        end = words.index("moves") if "moves" in words else len(words)
        if words[:end] != ["startpos"] and not (words[:1] == ["fen"] and end > 1):
            raise SparringError("A position is `startpos` or `fen FEN`, and then any `moves`.")
        position = Position.read(self._agent.game, " ".join(words[1:end]))
        for move in words[end + 1 :]:
            position = _playing_on(position).play(move)
        return _playing_on(position)

    def _go(self, words: list[str]) -> None:
        self._finish()
        self._stopped, self._may_answer = Event(), Event()
        if not {"infinite", "ponder"} & set(words):
            self._may_answer.set()
        self._search = Thread(target=self._answer, args=(self._position, words))
        self._search.start()

    def _answer(self, position: Position | None, words: list[str]) -> None:
        move = _NO_MOVE
        try:
            if position and not position.over:
                move = self._think(position, words)
        except SparringError as error:
            self._tell(str(error))
        finally:  # the controller waits for it, whatever has happened
            self._may_answer.wait()
            self._say(f"bestmove {move}")

    def _think(self, position: Position, words: list[str]) -> str:
        limits = {name: int(n) for name, n in pairwise(words) if re.fullmatch(r"-?\d{1,18}", n)}
        nodes = min(max(limits.get("nodes", self._agent.simulations), 0), MAX_SIMULATIONS)
        deadline = Deadline(_seconds(limits, position.mover), self._stopped)
        searchmoves = [word for word in words if is_move("uci", word)]
        for count, analysis in deepen(self._agent.with_simulations(nodes), position, deadline):
            move = _best_among(analysis, searchmoves)
            score = _centipawns(analysis.value, self._agent.results.is_points)
            self._say(f"info nodes {count} score cp {score} pv {move}")
        return move

    def _finish(self) -> None:
        """Let any search run to its limit, and answer."""
        self._may_answer.set()
        if self._search:
            self._search.join()

    def _stop(self) -> None:
        self._stopped.set()
        self._finish()


def _playing_on(position: Position) -> Position:
    """A controller may play on past a draw that nobody claims, so forget what led to that."""
    if not position.over or any(position.scores) or not position.game.write_position:
        return position
    without_counters = position.text.split()[:4]
    return Position.read(position.game, " ".join([*without_counters, "0", "1"]))


def _seconds(limits: dict[str, int], seat: int) -> float:
    clock, increment = _CLOCKS[seat]
    seconds = limits.get("movetime", math.inf) / 1000
    if clock not in limits:
        return seconds
    left, bonus = limits[clock] / 1000, limits.get(increment, 0) / 1000
    return min(seconds, seconds_for_move(left, bonus, limits.get("movestogo", 0)))


def _best_among(analysis: Analysis, moves: list[str]) -> str:
    """Or of all the moves, if none of these is legal."""
    legal = [move for move in moves if move in analysis.policy]
    if not legal or analysis.move in legal:
        return analysis.move
    return max(legal, key=lambda move: analysis.policy[move])


def _centipawns(value: float, points: bool) -> int:
    """By the usual logistic curve, on which 400 are odds of ten to one. A point is a pawn."""
    if points:
        return round(100 * value)
    value = min(max(value, -0.999), 0.999)
    return round(400 * math.log10((1 + value) / (1 - value)))
