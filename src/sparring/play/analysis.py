"""What a player makes of positions, in whole moves and in the game's notation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, groupby

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import hash_rows, new_streams
from sparring.play.player import Player
from sparring.rules import Game, Position
from sparring.rules.histories import histories_of

_AT_ONCE = 1024  # positions, between chances to show progress
_MOST_STAGES = 32  # of one position's moves that are all searched; beyond it, only the best line's


@dataclass(frozen=True)
class Analysis:
    move: str  # the best one; of a mixture, the likeliest
    value: float  # the mover's expected result: from -1 to 1, or in the game's points
    policy: dict[str, float]  # the share of the search that each move earned, or of the mixture
    proven: bool  # whether the value is exact

    def likeliest(self) -> dict[str, float]:
        """The few moves that are worth showing."""
        ranked = sorted(self.policy.items(), key=lambda item: -item[1])[:5]
        return {move: share for move, share in ranked if share >= 0.005}


def analyze_all(player: Player, positions: Sequence[Position]) -> Iterator[Analysis]:
    """A seat is to move in each of them, and the player is one that gives values."""
    stages = [_stages(position) for position in positions]
    decisions = decide_all(player, [stage for some in stages for stage in some.values()])
    decided = ({key: next(decisions) for key in some} for some in stages)
    return map(partial(_analysis, player), positions, decided, strict=True)


def best_move(player: Player, position: Position) -> str:
    """As `analyze_all` has it, but only the best line of a long move is searched."""
    [decision] = decide_all(player, [position])
    return _analysis(player, position, {(): decision}).move


def choose_move(player: Player, position: Position, stream: Array) -> str:
    """A whole move, as the player makes it in a match. The `stream` [1, 1] moves on."""
    actions, stage = list[int](), position
    names = {actions: text for text, actions in position.moves.items()} if position.listed else {}
    while not actions or (names and tuple(actions) not in names):
        stream[:, 0] = hash_rows(stream)
        actions.append(int(player.act(roots_of(player, [stage], stream.copy()))[0]))
        stage = stage.after(actions[-1])
    return names[tuple(actions)] if names else position.text_of(actions[0])


def roots_of(player: Player, positions: Sequence[Position], streams: Array) -> Batch:
    """With their `history` if the player needs that, and all have one."""
    roots = Batch(
        state=np.array([position.state for position in positions], np.uint64),
        ply=np.array([position.ply for position in positions], np.int64),
        stream=streams,
    )
    histories = [position.history for position in positions if position.history is not None]
    if player.needs_history and len(histories) == len(positions):
        roots.history = histories_of(histories)
    return roots


def decide_all(player: Player, stages: Sequence[Position]) -> Iterator[Batch]:
    for _, alike in groupby(stages, lambda stage: player.needs_history and stage.history is None):
        for some in batched(alike, _AT_ONCE, strict=False):
            streams = new_streams(1, 0).repeat(len(some), axis=0)  # so that company is immaterial
            yield from player.decide(roots_of(player, some, streams))


def _stages(position: Position) -> dict[tuple[int, ...], Position]:
    """The position, and those partway through its moves of several actions, by the actions."""
    if len(position.game.parts) > 1:
        return {(): position}
    begun = {actions[:end] for actions in position.moves.values() for end in range(len(actions))}
    if len(begun) > _MOST_STAGES:
        return {(): position}
    return {actions: position.after(*actions) for actions in sorted(begun)}


def _analysis(
    player: Player, position: Position, decisions: dict[tuple[int, ...], Batch]
) -> Analysis:
    """Put whole moves together from a decision on each stage."""
    value, proven = float(decisions[()].value[position.mover]), bool(decisions[()].proven)
    if len(position.game.parts) > 1:  # too many to list
        move = position.text_of(int(decisions[()].action))
        return Analysis(move, value, {move: _probability(position.game, decisions[()])}, proven)
    best: tuple[int, ...] = ()
    names = {actions: text for text, actions in position.moves.items()}
    while best not in names:
        if best not in decisions:
            [decisions[best]] = decide_all(player, [position.after(*best)])
        best = (*best, int(decisions[best].action))
    shares = {stage: decision.policy.tolist() for stage, decision in decisions.items()}
    return Analysis(
        move=names[best],
        value=value,
        policy={
            text: math.prod(shares[actions[:end]][action] for end, action in enumerate(actions))
            for text, actions in position.moves.items()
            if actions[:-1] in shares
        },
        proven=proven,
    )


def _probability(game: Game, decision: Batch) -> float:
    """Of the chosen move's parts, as far as they have an effect."""
    move = game.parts_of(np.ravel(decision.action))
    shares = decision.policy[move + game.bounds[:-1]]
    return float(shares[game.parts_that_matter(move)].prod())
