"""Between moves of several parts and the sequenced game, in which each part is an action."""

from dataclasses import dataclass

import numpy as np

from sparring.data import Batch
from sparring.native.streams import hash_rows
from sparring.play.player import Player
from sparring.rules import Game
from sparring.rules.choice_view import ChoiceView
from sparring.rules.compiled import rules_of
from sparring.rules.sequencing import sequenced, sequenced_states


@dataclass(frozen=True)
class PartsPlayer(Player):
    """Makes whole moves of `game` by asking a player of its sequenced form for each part."""

    game: Game
    player: Player

    @property
    def deterministic(self) -> bool:
        return self.player.deterministic

    def decide(self, roots: Batch) -> Batch:
        """Each part's policy is given the choices before it. The value is the first one's."""
        game, rules, stream = self.game, rules_of(sequenced(self.game)), roots.stream
        states, plies = sequenced_states(game, roots.state, roots.ply)
        parts = [self.player.decide(Batch(state=states, ply=plies, stream=stream))]
        for part in range(1, len(game.parts)):
            states = rules.step(states, parts[-1].action)
            stream = hash_rows(stream)[:, None]
            parts.append(self.player.decide(Batch(state=states, ply=plies + part, stream=stream)))
        moves = np.column_stack([part.action for part in parts]) - game.bounds[:-1]
        policy = np.sum([part.policy for part in parts], axis=0)  # each is 0 outside its part
        return Batch(parts[0], action=game.actions_of(moves), policy=policy)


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
