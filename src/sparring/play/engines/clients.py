"""Asking one engine for moves, in its protocol."""

import re

from sparring.errors import unknown
from sparring.play.engines.command import EngineCommand
from sparring.play.engines.dialects import COLOURS, board_size
from sparring.play.engines.line import MoveLine, PlayedMove
from sparring.play.engines.process import EngineProcess
from sparring.rules import Game


class EngineClient:
    """One process, which is set up when it is first asked for a move."""

    def __init__(self, game: Game, command: EngineCommand) -> None:
        self._game, self._command = game, command
        self._board: tuple[PlayedMove, ...] | None = None  # the moves that the engine has
        self.process = EngineProcess(command)

    @property
    def is_set_up(self) -> bool:
        return self._board is not None

    def is_following(self, line: MoveLine) -> bool:
        """Whether the engine's board has the start of this game."""
        return self._board is not None and line.moves[: len(self._board)] == self._board

    def choose(self, line: MoveLine) -> str:
        """The engine's answer, unchecked. Call `confirm` once it has been played."""
        with self.process.time_limit():
            if not self.is_set_up:
                self._set_up()
            if not self.is_following(line):
                self._new_game()
                self._board = ()
            return self._ask(line, known=len(self._board or ()))

    def confirm(self, line: MoveLine) -> None:
        """Note what is on the engine's board, its own move included."""
        self._board = line.moves

    def _set_up(self) -> None:
        raise NotImplementedError

    def _new_game(self) -> None:
        raise NotImplementedError

    def _ask(self, line: MoveLine, known: int) -> str:
        """The engine has the first `known` moves already."""
        raise NotImplementedError


class GtpClient(EngineClient):
    def _set_up(self) -> None:
        self._require(f"boardsize {board_size(self._game)}")

    def _new_game(self) -> None:
        self._require("clear_board")
        if "komi" in self._game.options:
            self._require(f"komi {self._game.options['komi']}")

    def _ask(self, line: MoveLine, known: int) -> str:
        for move in line.moves[known:]:
            # An engine that makes forced passes by itself refuses to be told of them.
            tell = self._exchange if move.forced_pass else self._require
            tell(f"play {COLOURS[move.seat]} {move.text}")
        return self._require(f"genmove {COLOURS[line.position.mover]}")

    def _require(self, command: str) -> str:
        response = self._exchange(command)
        text = response[1:].strip()
        if response.startswith("?"):
            raise self._command.fault(f"refused {command!r}: {text[:200]}.")
        return text

    def _exchange(self, command: str) -> str:
        """The first line of the response. What comes before it, such as a banner, is skipped."""
        self.process.send(command)
        while not (response := self.process.receive()).startswith(("=", "?")):
            pass
        while self.process.receive():  # an empty line ends it
            pass
        return response


class UciClient(EngineClient):
    def _set_up(self) -> None:
        self.process.send("uci")
        offered = self._read_options()
        for name, value in self._command.options.items():
            self._set_option(name, value, offered)

    def _new_game(self) -> None:
        self.process.send("ucinewgame")
        self.process.send("isready")
        self._wait_for("readyok")

    def _ask(self, line: MoveLine, known: int) -> str:
        moves = " ".join(move.text.lower() for move in line.moves)
        limits = " ".join(f"{name} {value}" for name, value in self._command.limits.items())
        self.process.send(f"position startpos moves {moves}" if moves else "position startpos")
        self.process.send(f"go {limits}")
        return next(iter(self._wait_for("bestmove")), "")

    def _read_options(self) -> dict[str, str]:
        """By name, the type and range of each."""
        offered = {}
        while (line := self.process.receive()) != "uciok":
            if option := re.fullmatch(r"option +name +(.+?) +type +(.*)", line):
                offered[option[1]] = option[2]
        return offered

    def _set_option(self, name: str, value: str, offered: dict[str, str]) -> None:
        """An engine ignores a wrong name or number, and would then play at another strength."""
        spelled = next((each for each in offered if each.lower() == name.lower()), None)
        if spelled is None:
            raise self._command.fault(f"cannot be set up. {unknown('option', name, offered)}")
        if span := re.match(r"spin .*min +(-?\d+) +max +(-?\d+)", offered[spelled]):
            low, high = int(span[1]), int(span[2])
            if not (re.fullmatch(r"-?\d{1,20}", value) and low <= int(value) <= high):
                raise self._command.fault(f"takes {low} to {high} for {spelled}, not {value!r}.")
        self.process.send(f"setoption name {spelled}" + (f" value {value}" if value else ""))

    def _wait_for(self, first: str) -> list[str]:
        """The other words of the next line that starts with this one."""
        while (words := self.process.receive().split())[:1] != [first]:
            pass
        return words[1:]


CLIENTS: dict[str, type[EngineClient]] = {"gtp": GtpClient, "uci": UciClient}
