"""What a player thinks of moves that have been made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparring.native.streams import new_streams
from sparring.play.analysis import analyze_all, decide_all
from sparring.play.player import Player
from sparring.rules import Position
from sparring.rules.compiled import rules_of

LUCKS = 16  # that are tried after a move, where chance comes next


@dataclass(frozen=True)
class Judgement:
    """Values are the mover's. Where something is hidden, both are those of the position."""

    move: str
    value: float  # after it
    best: str
    best_value: float
    share: float | None  # of the player's policy that the move has, if that is known


def judge_moves(
    player: Player,
    choices: Sequence[tuple[Position, str]],
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> list[Judgement]:
    """Where the player would do otherwise, both moves get a search of their own, to be fair."""
    judged, disputed = [], []
    analyses = analyze_all(player, [position for position, _ in choices])
    for number, ((position, move), found) in enumerate(zip(choices, analyses, strict=True)):
        on_progress(number / len(choices) / 2)
        judged.append(Judgement(move, found.value, found.move, found.value, found.policy.get(move)))
        if found.move != move and not position.game.hidden:
            disputed.append(
                (number, [_sequels(position.play(each)) for each in (move, found.move)])
            )

    going = [each for _, pair in disputed for sequels in pair for each in sequels if not each.over]
    decisions = decide_all(player, going)

    def mean_value(sequels: list[Position], seat: int) -> float:
        values = [each.scores if each.over else next(decisions).value for each in sequels]
        return float(np.mean(values, axis=0)[seat])

    for done, (number, pair) in enumerate(disputed):
        on_progress((1 + done / len(disputed)) / 2)
        value, best_value = (mean_value(sequels, choices[number][0].mover) for sequels in pair)
        judged[number] = replace(judged[number], value=value, best_value=best_value)
    return judged


def _sequels(position: Position) -> list[Position]:
    """Once chance has had its turn. Two moves meet the same luck."""
    if position.over or position.mover >= 0:
        return [position]
    sequels, rules = [], rules_of(position.game)
    for stream in new_streams(LUCKS, 0):
        sequel = position
        while sequel.mover < 0 and not sequel.over:
            sequel = sequel.after(int(rules.random_actions(sequel.state[None], stream[None])[0]))
        sequels.append(sequel)
    return sequels
