"""The engine's side of the Go Text Protocol, version 2."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable
from importlib.metadata import version

from sparring.apps.engine.thinking import deepen, seconds_for_move
from sparring.errors import SparringError
from sparring.learn.agent import Agent
from sparring.play.deadlines import Deadline
from sparring.play.engines.dialects import COLOURS, PASS, board_size, is_move, must_pass
from sparring.rules import Position

_SYNTAX = "syntax error"


class GtpServer:
    """A command is a method. It returns its response, or raises its failure and changes nothing."""

    def __init__(self, agent: Agent, say: Callable[[str], None]) -> None:
        self._agent, self._say = agent, say
        self._size = board_size(agent.game)
        self._positions = [Position.read(agent.game)]  # one more for each move, to undo it
        self._allowance: float | None = None  # seconds for a move, by `time_settings`
        self._allowances: dict[int, float] = {}  # likewise by seat, by `time_left`
        self._commands: dict[str, Callable[..., str | None]] = {
            "protocol_version": lambda: "2",
            "name": lambda: "Sparring",
            "version": lambda: version("sparring"),
            "known_command": lambda name: str(name in self._commands).lower(),
            "list_commands": lambda: "\n".join(self._commands),
            "quit": lambda: None,
            "boardsize": self._boardsize,
            "clear_board": self._clear_board,
            "komi": self._komi,
            "play": self._play,
            "genmove": self._genmove,
            "reg_genmove": self._reg_genmove,
            "undo": self._undo,
            "showboard": lambda: f"\n{self._positions[-1]}",
            "time_settings": self._time_settings,
            "time_left": self._time_left,
        }

    def serve(self, commands: Iterable[str]) -> None:
        for words in filter(None, map(_words, commands)):
            number = words.pop(0) if words[0].isdecimal() else ""
            try:
                sign, text = "=", self._run(*words)
            except SparringError as error:
                sign, text = "?", str(error)
            response = re.sub(r"\n\s*\n", "\n", text.rstrip())  # an empty line would end it
            self._say(f"{sign}{number} {response}\n")
            if words == ["quit"]:
                return

    def _run(self, name: str = "", *arguments: str) -> str:
        if name not in self._commands:
            raise SparringError("unknown command")
        command = self._commands[name]
        if len(arguments) != len(inspect.signature(command).parameters):
            raise SparringError(_SYNTAX)
        return command(*arguments) or ""

    def _boardsize(self, size: str) -> None:
        if _number(size) != self._size:
            _warn(f"This agent plays only on a board of size {self._size}.")
            raise SparringError("unacceptable size")
        self._clear_board()

    def _clear_board(self) -> None:
        del self._positions[1:]
        self._allowances.clear()

    def _komi(self, komi: str) -> None:
        """GTP lets no engine refuse one."""
        asked, trained = _number(komi), self._agent.game.options.get("komi")
        if trained is not None and asked != trained:
            _warn(f"This agent plays as if the komi were {trained}, not {komi}.")

    def _play(self, colour: str, move: str) -> None:
        if not is_move("gtp", move):
            raise SparringError(_SYNTAX)
        position = self._turn_of(colour)
        if position.over and move.lower() == PASS:
            self._positions.append(position)
        elif not position.over and position.find(move):
            self._positions.append(position.play(move))
        else:
            raise SparringError("illegal move")

    def _genmove(self, colour: str) -> str:
        move = self._reg_genmove(colour)
        self._play(colour, move)
        return move

    def _reg_genmove(self, colour: str) -> str:
        position = self._turn_of(colour)
        if position.over:
            return PASS
        seconds = self._allowances.get(position.mover, self._allowance)
        if seconds is None:
            return self._agent.move(position)
        *_, (_, analysis) = deepen(self._agent, position, Deadline(seconds))
        return analysis.move

    def _undo(self) -> None:
        if len(self._positions) == 1:
            raise SparringError("cannot undo")
        self._positions.pop()

    def _time_settings(self, main_time: str, period: str, stones: str) -> None:
        main, overtime, moves = _number(main_time), _number(period), int(_number(stones))
        if moves > 0:
            self._allowance = max(seconds_for_move(main), seconds_for_move(overtime, 0, moves))
        else:  # a period without stones means no limit
            self._allowance = seconds_for_move(main) if main and not overtime else None
        self._allowances.clear()

    def _time_left(self, colour: str, seconds: str, stones: str) -> None:
        self._allowances[_seat(colour)] = seconds_for_move(
            _number(seconds), 0, int(_number(stones))
        )

    def _turn_of(self, colour: str) -> Position:
        """The position in which this colour moves, after any forced pass that was left unsaid."""
        seat, position = _seat(colour), self._positions[-1]
        if position.mover != seat and must_pass(position):
            position = position.play(PASS)
        if position.mover != seat and not position.over:
            raise SparringError(f"illegal move: it is {COLOURS[position.mover]}'s turn")
        return position


def _words(line: str) -> list[str]:
    """Without control characters or a comment."""
    return re.sub(r"[\x00-\x08\x0a-\x1f\x7f]", "", line).partition("#")[0].split()


def _seat(colour: str) -> int:
    for seat, name in enumerate(COLOURS):
        if colour.lower() in (name, name[0]):
            return seat
    raise SparringError(_SYNTAX)


def _number(word: str) -> float:
    if not re.fullmatch(r"[-+]?(\d{1,20}\.?\d*|\.\d+)", word):
        raise SparringError(_SYNTAX)
    return float(word)


def _warn(text: str) -> None:
    print(text, file=sys.stderr)
