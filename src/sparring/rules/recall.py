"""A game whose observation also holds a memory of the seat's earlier turns.

Each seat keeps fading sums of what it observed when it moved, and of the moves that it was told
of, by their movers. A sum that halves at each step tells the order of recent things; one that
hardly fades tells what has happened at all.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from sparring.native import Array
from sparring.rules.game import Game, State
from sparring.rules.limits import MAX_OBSERVATION
from sparring.rules.secrets import Secrets

DECAYS = (0.5, 0.98)
type Rule = Callable[..., Any]


def memory_size(game: Game) -> int:
    return len(DECAYS) * (game.observation_size + game.seats * game.mask_size)


def has_room_for_memory(game: Game) -> bool:
    return len(game.parts) == 1 and game.observation_size + memory_size(game) <= MAX_OBSERVATION


@lru_cache(maxsize=64)  # the same Game, so that its rules are compiled once
def recalling(game: Game) -> Game:
    """Its state starts with the game's own words, and its observation with the game's numbers."""
    gap = 8 * game.words - game.dtype.itemsize
    added: list[tuple[Any, ...]] = [("_gap", np.uint8, (gap,))] * bool(gap)
    added.append(
        ("_memory", np.float32, (game.seats, len(DECAYS), memory_size(game) // len(DECAYS)))
    )
    secrets = game.secrets or (None if game.hidden else Secrets())
    return replace(
        game,
        unaided=game,
        state=game.fields_and(added),
        key=None,
        hidden=replace(secrets, unseen=(*secrets.unseen, "_memory")) if secrets else True,
        observation=game.observation_size + memory_size(game),
        observe=_observe(game),
        play=_play(game, secrets or Secrets(private_moves=True)),
        symmetries=(),
        action_cells=None,
    )


def with_blank_memory(game: Game, states: Array) -> Array:
    """States of the unaided game, as those of this one."""
    return np.pad(states, [(0, 0), (0, game.words - states.shape[1])])


def _flat_observe(game: Game) -> Rule:
    observe, shape = game.observe, game.observation_shape
    sections: Any = np.dtype((np.record, game.observation_dtype)) if game.sections else None

    def observe_array(state: State, seat: int, numbers: Array) -> None:
        observe(state, seat, numbers.reshape(shape))

    def observe_sections(state: State, seat: int, numbers: Array) -> None:
        observe(state, seat, numbers.view(sections)[0])

    return observe_sections if game.sections else observe_array


def _observe(game: Game) -> Rule:
    observe, size = _flat_observe(game), game.observation_size

    def observe_and_recall(state: State, seat: int, out: Array) -> None:
        observe(state, seat, out[:size])
        place = size
        for sums in state._memory[seat]:
            for number in sums:
                out[place] = number
                place += 1

    return observe_and_recall


def _play(game: Game, secrets: Secrets) -> Rule:
    observe, mover, play, is_private = (
        _flat_observe(game),
        game.mover,
        game.play,
        secrets.privacy_rule(),
    )
    size, actions, seats = game.observation_size, game.mask_size, game.seats

    def note_move(state: State, seat: int, moved: int, action: int) -> None:
        for speed, decay in enumerate(DECAYS):
            moves = state._memory[seat, speed, size:]
            moves *= np.float32(decay)
            moves[(moved - seat) % seats * actions + action] += 1

    def note_own_turn(state: State, seat: int, action: int) -> None:
        seen = np.zeros(size, np.float32)
        observe(state, seat, seen)
        for speed, decay in enumerate(DECAYS):
            sums = state._memory[seat, speed]
            for index in range(size):
                sums[index] = decay * sums[index] + seen[index]
        note_move(state, seat, seat, action)

    def tell_others(state: State, moved: int, action: int) -> None:
        for seat in range(seats):
            if seat != moved:
                note_move(state, seat, moved, action)

    def play_in_turn(state: State, action: int) -> None:
        seat = int(mover(state))
        note_own_turn(state, seat, action)
        if not is_private(state):
            tell_others(state, seat, action)
        play(state, action)

    def play_at_once(state: State, action: int) -> None:
        note_own_turn(state, int(mover(state)), action)
        play(state, action)
        for seat in range(seats):
            if state._choosing == 0 and state._revealed[seat]:
                tell_others(state, seat, int(state._revealed[seat] - 1))

    return play_at_once if secrets.simultaneous else play_in_turn
