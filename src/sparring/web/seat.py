"""A game as the page shows it to the person who plays."""

from typing import Any

import numpy as np

from sparring.apps.pdn import GAME_TYPES
from sparring.apps.table import Table, Turn
from sparring.errors import SparringError
from sparring.learn.agent import Agent, usual_simulations
from sparring.rules.board import board_of


class Seat:
    def __init__(self, agent: Agent, seat: int, choices: dict[str, Any]) -> None:
        self.table, self._choices = Table(agent, seat), choices
        self._adviser = agent.with_simulations(
            usual_simulations(agent.game)
        )  # however weak or slow the opponent is
        self._values: dict[int, float] = {}  # the person's expected result, by the turns played

    def play(self, move: str | list[int]) -> None:
        self.table.play(move if isinstance(move, str) else self.table.position.text_of_parts(move))

    def undo(self) -> None:
        self.table.undo()
        self._values = {n: value for n, value in self._values.items() if n <= len(self.table.turns)}

    def hint(self) -> dict[str, Any]:
        if self.table.is_waiting:
            raise SparringError("It is not your turn.")
        analysis = self._adviser.analyze(self.table.position)
        return {**vars(analysis), "policy": list(analysis.likeliest().items())}

    def view(self) -> dict[str, Any]:
        table, game, position = self.table, self.table.game, self.table.position
        if position.over:
            self._values[len(table.turns)] = table.scores[table.seat]
        elif not table.is_waiting and len(table.turns) not in self._values:
            self._values[len(table.turns)] = self._adviser.analyze(position).value
        return {
            "choices": self._choices,
            "game": {
                "name": game.name,
                "description": game.description,
                "options": game.options,
                "seats": game.seats,
                "contest": game.seats > 1 and not game.measures,
                "points": table.is_points,
                "suffix": "pdn" if game.name in GAME_TYPES else "txt",
            },
            "turns": [self._told(number, turn) for number, turn in enumerate(table.turns)],
            "values": list(self._values.items()),
            "waiting": table.is_waiting,
            "result": table.result() if position.over else None,
            "can_undo": table.can_undo,
            "can_save": bool(table.turns) and (position.over or not game.hidden),
            **(self._picture() | self._moves() if position.can_draw_for(table.seat) else {}),
        }

    def _told(self, number: int, turn: Turn) -> tuple[int, str]:
        return turn.mover, turn.move if self.table.is_told(number) else ""

    def _picture(self) -> dict[str, Any]:
        position, grid = self.table.position, self.table.game.grid
        if not grid:
            return {"drawing": position.drawing(self.table.seat)}
        marks, clicks = board_of(position, grid)
        board = {
            "marks": marks,
            "names": [list(map(str, row)) for row in grid.names],
            "by_column": grid.by_column,
            "clicks": [] if self.table.is_waiting else list(clicks.items()),
            "last": [],
        }
        if self.table.turns and not self.table.game.hidden:
            before = self.table.before_last
            board["last"] = board_of(before, grid).clicks.get(self.table.turns[-1].move, [])
        return {"board": board}

    def _moves(self) -> dict[str, Any]:
        position = self.table.position
        if position.mover != self.table.seat:
            return {}
        if position.listed:
            return {"moves": list(position.moves)}
        masks = np.split(position.turn.legal[0], np.cumsum(position.game.parts)[:-1])
        parts = zip(position.game.named_parts, masks, strict=True)
        return {"parts": [(part.name, np.flatnonzero(mask).tolist()) for part, mask in parts]}
