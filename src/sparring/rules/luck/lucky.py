"""A game whose `start` or `play` draws luck, as one in which all luck is a DEAL.

A move is first tried with a stream of no importance. If it drew from that, it is taken back and
left waiting, and the deal that follows plays it. So a move without luck costs search nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sparring.native import Array
from sparring.native.luck import drop_stream, use_stream
from sparring.rules.game import DEAL, Game, State, arity
from sparring.rules.limits import MAX_LENGTH
from sparring.rules.plain import bytes_of
from sparring.rules.secrets import Secrets

type Rule = Callable[..., Any]

TO_START, TO_MOVE = 1, 2  # what `_waiting` may hold
_UNSTARTED = "The game has yet to be set up."


def lucky_fields(game: Mapping[str, Any], in_start: bool, in_play: bool) -> dict[str, Any]:
    """Those that differ from the game's own, whose `state` is a list of fields."""
    secrets = game["hidden"] if isinstance(game["hidden"], Secrets) else None
    parts = len(game["actions"]) if isinstance(game["actions"], tuple | list) else 1
    width = game["seats"] if secrets and secrets.simultaneous else parts
    is_array = parts > 1 or bool(secrets and secrets.simultaneous)
    rules = _waiting_rules(game["mover"], game["result"])
    if in_start:
        rules["start"] = _wait_to_start()
    if in_play:
        # Only if every move takes two plies do the plies tell when to cut a game short.
        rules["play"] = _put_off(game["play"], is_always_dealt=bool(game["endless"]))
    rules["deal"] = _deal(
        game["start"] if in_start else _never,
        _resume(game["play"], is_array) if in_play else _never,
        game["deal"] or _no_deal,
    )
    for name, rule in rules.items():
        vars(rule)["declared"] = game[name]
    return rules | {
        "state": [*game["state"], ("_waiting", np.int8), ("_pending", np.int64, (width,))],
        "key": None if game["key"] is None else [*game["key"], "_waiting", "_pending"],
        "hidden": replace(secrets, unseen=(*secrets.unseen, "_pending"))
        if secrets
        else game["hidden"],
        "max_length": min((1 + in_play) * game["max_length"] + in_start, MAX_LENGTH),
        **(_notation(game, rules["deal"]) if in_start else {}),
    }


def luck_to_come(game: Game, words: Array) -> int:
    """TO_START, TO_MOVE, or 0 if the state is one that the game's own functions know."""
    has_luck = "_waiting" in (game.dtype.names or ())
    return int(game.records(words[None])["_waiting"][0]) if has_luck else 0


def draws_luck(run: Callable[[], object]) -> bool:
    use_stream(stream := np.zeros(1, np.uint64))
    try:
        run()
    finally:
        drop_stream()
    return bool(stream[0])


def _never(state: State) -> None:
    pass


def _no_deal(state: State, stream: Array) -> None:
    raise ValueError("`mover` gives DEAL without `deal`")


def _wait_to_start() -> Rule:
    def wait_to_start(state: State) -> None:
        state._waiting = TO_START

    return wait_to_start


def _waiting_rules(mover: Rule, result: Rule) -> dict[str, Any]:
    def mover_or_deal(state: State) -> Any:
        return DEAL if state._waiting else mover(state)

    def result_once_started(state: State, scores: Array) -> Any:
        if state._waiting == TO_START:
            return False
        return result(state, scores)

    return {"mover": mover_or_deal, "result": result_once_started}


def _put_off(play: Rule, is_always_dealt: bool) -> Rule:
    def wait(state: State, action: Any) -> None:
        state._waiting = TO_MOVE
        state._pending[:] = action

    def play_or_wait(state: State, action: Any) -> Any:
        before, stream = bytes_of(state).copy(), np.zeros(1, np.uint64)
        use_stream(stream)
        answer = play(state, action)
        drop_stream()
        if stream[0]:
            bytes_of(state)[:] = before
            wait(state, action)
        return answer

    return wait if is_always_dealt else play_or_wait


def _resume(play: Rule, is_array: bool) -> Rule:
    def play_number(state: State) -> None:
        play(state, int(state._pending[0]))

    def play_array(state: State) -> None:
        play(state, state._pending.copy())

    return play_array if is_array else play_number


def _deal(start: Rule, resume: Rule, deal: Rule) -> Rule:
    def deal_luck(state: State, stream: Array) -> None:
        use_stream(stream)
        if state._waiting == TO_START:
            start(state)
        elif state._waiting == TO_MOVE:
            resume(state)
        else:
            deal(state, stream)
        drop_stream()
        state._waiting = state._pending[0] = 0 * len(stream)  # so that the stream lives until here
        state._pending[:] = 0

    return deal_luck


def _notation(game: Mapping[str, Any], deal: Rule) -> dict[str, Rule]:
    """The game's own functions need not cope with a state that has not been set up."""
    draw, read = game["draw"], game["read_position"]

    def draw_for_seat(state: State, seat: int) -> Any:
        return _UNSTARTED if state._waiting == TO_START else draw(state, seat)

    def draw_for_mover(state: State) -> Any:
        return _UNSTARTED if state._waiting == TO_START else draw(state)

    def read_position(text: str, state: State) -> Any:
        deal(state, np.zeros(1, np.uint64))
        return read(text, state)

    drawing = {"draw": draw_for_seat if arity(draw) == 2 else draw_for_mover} if draw else {}
    return drawing | ({"read_position": read_position} if read else {})
