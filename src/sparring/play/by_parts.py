"""Between moves of several parts and the sequenced game, in which each part is an action."""

from dataclasses import dataclass

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import hash_rows
from sparring.play.player import Player
from sparring.rules import Game
from sparring.rules.choice_view import ChoiceView
from sparring.rules.compiled import rules_of
from sparring.rules.histories import histories_of, note_actions, retrace
from sparring.rules.sequencing import sequenced, sequenced_states


@dataclass(frozen=True)
class PartsPlayer(Player):
    """Makes whole moves of `game` by asking a player of its sequenced form for each part."""

    game: Game
    player: Player

    def __post_init__(self) -> None:
        object.__setattr__(self, "results", self.player.results)

    @property
    def needs_history(self) -> bool:
        return self.player.needs_history

    @property
    def deterministic(self) -> bool:
        return self.player.deterministic

    def decide(self, roots: Batch) -> Batch:
        """Each part's policy is given the choices before it. The value is the first one's."""
        game, rules, parts = self.game, rules_of(sequenced(self.game)), list[Batch]()
        states, plies = sequenced_states(game, roots.state, roots.ply)
        stage = Batch(state=states, ply=plies, stream=roots.stream)
        if "history" in roots and self.needs_history:
            stage.history, stage.ply = _by_part(game, roots)
        for _ in game.parts:
            parts.append(self.player.decide(stage))
            note_actions(stage, np.arange(len(stage)), parts[-1].action)
            stage.state, stage.ply = rules.step(stage.state, parts[-1].action), stage.ply + 1
            stage.stream = hash_rows(stage.stream)[:, None]
        moves = np.column_stack([part.action for part in parts]) - game.bounds[:-1]
        policy = np.sum([part.policy for part in parts], axis=0)  # each is 0 outside its part
        return Batch(parts[0], action=game.actions_of(moves), policy=policy)


def _by_part(game: Game, roots: Batch) -> tuple[Array, Array]:
    """The roots' histories and plies, as those of the sequenced game."""
    lines: list[list[int]] = [[] for _ in range(len(roots))]
    for events in retrace(rules_of(game), roots.history, roots.ply):
        moves = game.parts_of(events.action * (events.mover >= 0)) + game.bounds[:-1]
        for event, move in zip(events, moves.tolist(), strict=True):
            lines[event.game] += move if event.mover >= 0 else [event.action]
    return histories_of(lines), np.array(list(map(len, lines)))


def examples_by_part(game: Game, examples: Batch) -> Batch:
    """`read_examples`' rows as those of the sequenced game: one for each part of each move."""
    view, moves = ChoiceView(game), game.parts_of(examples.action)
    part_of = np.repeat(range(len(game.parts)), game.parts)
    return Batch.cat(
        Batch(
            examples,
            observation=np.hstack([examples.observation, view.show(moves[:, :part])]),
            legal=examples.legal & (part_of == part),
            policy=examples.policy * (part_of == part),
            action=game.bounds[part] + moves[:, part],
        )
        for part in range(len(game.parts))
    )
