"""What a study counts as one move: a name or, among very many names, a first word."""

import re

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.rules import Game
from sparring.rules.plain import PlainState, action_text

_MOST_KINDS = 64
_SAMPLE = 400  # turns, in which to see whether an action keeps its name
_WORD = re.compile(r"[^\W\d_]{3,}(?![^\W_])")
_UNNAMED = -1


class MoveKinds:
    """Found from some turns. A move that none of them allows has no kind."""

    def __init__(self, game: Game, turns: Batch) -> None:
        self._game = game
        firsts = turns.legal.argmax(axis=0)
        texts = {
            action: self._text(turns.state[firsts[action]], action)
            for action in np.flatnonzero(turns.legal.any(axis=0)).tolist()
        }
        sample = turns[:: -(-len(turns) // _SAMPLE)]
        seen = self._texts(sample) if len(texts) <= _MOST_KINDS else []
        names = dict.fromkeys([*texts.values(), *(text for _, _, text in seen)])
        # As when an action is a place in the hand, and is named for the card that is there.
        self._names_vary = any(texts[action] != text for _, action, text in seen)
        self._is_by_word = len(names) > _MOST_KINDS
        self.names = [name for name in dict.fromkeys(map(self._kind, names)) if name][:_MOST_KINDS]
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self._by_action = np.full(game.mask_size, _UNNAMED, np.int8)
        self._by_action[list(texts)] = list(map(self._number, texts.values()))

    @property
    def most_turns(self) -> int:
        """That can be counted in a moment."""
        return 5000 if self._names_vary else 20_000_000 // (self._game.mask_size + 100)

    def of(self, turns: Batch) -> Array:
        """The number of each legal action's kind, [rows, actions]. Others are negative."""
        if not self._names_vary:
            return np.where(turns.legal, self._by_action, _UNNAMED)
        kinds = np.full(turns.legal.shape, _UNNAMED, np.int8)
        for row, action, text in self._texts(turns):
            kinds[row, action] = self._number(text)
        return kinds

    def are(self, number: int, turns: Batch) -> Array:
        return np.asarray(self.of(turns) == number)

    def _texts(self, turns: Batch) -> list[tuple[int, int, str]]:
        legal = np.argwhere(turns.legal).tolist()
        return [(row, action, self._text(turns.state[row], action)) for row, action in legal]

    def _text(self, state: Array, action: int) -> str:
        game = self._game
        if len(game.parts) == 1:
            return action_text(game, PlainState(game.dtype, state.copy()), action, mover=0)
        part = int(game.bounds.searchsorted(action, "right")) - 1
        return f"{game.named_parts[part].name} {action - game.bounds[part] + 1}"

    def _kind(self, text: str) -> str:
        if not self._is_by_word:
            return text
        return word[0] if (word := _WORD.match(text)) else ""

    def _number(self, text: str) -> int:
        return self._numbers.get(self._kind(text), _UNNAMED)
