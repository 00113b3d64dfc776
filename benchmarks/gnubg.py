"""GNU Backgammon as a player: 0 ply, cubeless money play with gammons, and no noise.

It runs in a temporary home, so it reads nobody's settings. It moves through its `external`
interface, on a socket file there: its Python functions sleep for 10 ms in every call.
"""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

import numpy as np

from sparring import Game, Position
from sparring.data import Batch
from sparring.games.backgammon.board import BAR, OFF
from sparring.games.backgammon.rules import PASS, action_of, route
from sparring.play.player import CertainPlayer
from sparring.rules.compiled import rules_of

PROGRAM = shutil.which("gnubg") or shutil.which("gnubg", path="/usr/games")
_SECONDS = 60  # after which it is taken to hang
_SETTINGS = [
    "set rng mersenne",
    "set jacoby off",
    "set evaluation chequerplay type evaluation",
    "set evaluation chequerplay evaluation plies 0",
    "set evaluation chequerplay evaluation cubeful off",
    "set evaluation chequerplay evaluation noise 0",
]


@contextmanager
def _running(commands: Sequence[str], output: int) -> Iterator[tuple[subprocess.Popen, str]]:
    """The process and its home."""
    if PROGRAM is None:
        raise FileNotFoundError("gnubg is neither on the PATH nor in /usr/games.")
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as script:
        script.write("\n".join([*_SETTINGS, *commands, ""]))
        script.seek(0)
        arguments = [PROGRAM, "--tty", "--quiet", "--no-rc"]
        environment = os.environ | {"HOME": home, "LC_ALL": "C"}
        with subprocess.Popen(
            arguments, stdin=script, stdout=output, cwd=home, env=environment, text=True
        ) as process:
            try:
                yield process, home
            finally:
                process.kill()


def ranked_moves(positions: Sequence[Position]) -> list[list[str]]:
    """Its own list of the legal moves in each position, best first."""
    commands = ["set player 0 human", "set display off", "new game"]
    for position in positions:
        board, dice, _ = position.text.split()
        commands += ["set turn 1", f"set board {board}", f"set dice {' '.join(dice)}", "hint 9999"]
    with _running(commands, subprocess.PIPE) as (process, _):
        output, _ = process.communicate(timeout=_SECONDS)
    _, *answers = output.split("The dice have been set")
    return [re.findall(r"\d+\. Cubeless 0-ply +(.+?) +Eq\.", answer) for answer in answers]


@contextmanager
def gnubg_player(game: Game) -> Iterator[GnubgPlayer]:
    with (
        _running(["external moves"], subprocess.DEVNULL) as (process, home),
        socket.socket(socket.AF_UNIX) as connection,
    ):
        deadline = time.monotonic() + _SECONDS
        while connection.connect_ex(f"{home}/moves"):
            if process.poll() is not None or time.monotonic() > deadline:
                raise ConnectionError("gnubg did not open its external interface.")
            time.sleep(0.02)
        connection.settimeout(_SECONDS)
        with connection.makefile("rw") as channel:
            yield GnubgPlayer(game, channel)


class GnubgPlayer(CertainPlayer):
    """It gives whole moves, which are then played a die at a time."""

    def __init__(self, game: Game, channel: TextIO) -> None:
        self.game, self._channel = game, channel
        self._steps: dict[int, list[tuple[int, int]]] = {}  # by game: what is left of its move

    def act(self, roots: Batch) -> np.ndarray:
        masks = rules_of(self.game).inspect(roots.state).legal
        states = self.game.records(roots.state)
        actions = np.full(len(roots), PASS)
        for row in np.flatnonzero(~masks[:, PASS]):
            state, number = states[row], roots.game[row]
            if not state["moving"]:
                self._steps[number] = self._ask(state)
            actions[row] = _action_for(*self._steps[number].pop(0), masks[row])
        return actions

    def _ask(self, state: np.void) -> list[tuple[int, int]]:
        """The source and landing of each die, in the order that the rules require."""
        print(_fibs_board(state), file=self._channel, flush=True)
        answer = self._channel.readline()
        steps = [(int(start), int(end)) for start, end in re.findall(r"(\d+)/(\d+)", answer)]
        if not steps:
            raise ConnectionError(f"gnubg answered {answer!r} in place of a move.")
        return sorted(steps, key=lambda step: (-step[0], step[1]))


def _action_for(source: int, landing: int, legal: np.ndarray) -> int:
    for die in range(6, 0, -1):
        action = action_of(source, die)
        if legal[action] and route(action)[2] == landing:
            return action
    raise ValueError(f"gnubg played {source}/{landing}, which is not legal.")


def _fibs_board(state: np.void) -> str:
    """In the format of the First Internet Backgammon Server, from the mover's side."""
    ours, theirs = state["checkers"][[state["seat"], 1 - state["seat"]]]
    points = ours - theirs[::-1]
    points[OFF], points[BAR] = -theirs[BAR], ours[BAR]
    board = ":".join(map(str, points.tolist()))
    dice = "{}:{}".format(*state["dice"])
    return f"board:gnubg:sparring:0:0:0:{board}:1:{dice}:{dice}:1:1:1:0:1:-1:0:25:0:0:0:0:0:0:0:0"
