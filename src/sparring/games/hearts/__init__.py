"""One hand of Hearts for four: avoid taking hearts and the queen of spades, or take them all."""

import numpy as np

from sparring.games.hearts import features, notation, rules
from sparring.games.hearts.rules import CARDS, NONE, PASSED, SEATS
from sparring.rules import Game, Secrets


def game(passing: bool = True) -> Game:
    return Game(
        name="hearts",
        description="One hand for four: avoid the hearts and the queen of spades, or take all.",
        state=[
            ("hands", np.int64, SEATS),
            ("passed", np.int64, SEATS),  # what each seat gave away
            ("played", np.int64),
            ("trick", np.int8, SEATS),  # from its leader on
            ("last_trick", np.int8, SEATS),
            ("voids", np.int8, (SEATS, 4)),  # the suits that a seat has failed to follow
            ("points", np.int8, SEATS),
            ("count", np.int8),  # of the cards in the trick
            ("seat", np.int8),
            ("direction", np.int8),  # how many seats on the passed cards go
            *((name, np.bool_) for name in ("with_passing", "dealt", "passing")),
        ],
        initial={"with_passing": passing, "trick": NONE, "last_trick": NONE},
        hidden=Secrets(private=["hands", "passed"], private_moves="passing"),
        seats=SEATS,
        actions=CARDS,
        observation=features.OBSERVATION,
        max_length=1 + SEATS * PASSED + CARDS,
        mover=rules.mover,
        deal=rules.deal,
        legal=rules.legal,
        play=rules.play,
        result=rules.result,
        observe=features.observe,
        settings={"memory": False},  # the observation sums up the earlier tricks
        move_text=notation.move_text,
        match_move=notation.match_move,
        view=notation.VIEW,
    )
