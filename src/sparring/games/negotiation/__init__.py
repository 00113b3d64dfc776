"""The negotiation game of Cao et al. 2018, "Emergent Communication through Negotiation"."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sparring.errors import SparringError
from sparring.games.negotiation import display, notation, rules
from sparring.native import Array
from sparring.rules import Game, Part

CHANNELS = ("proposal", "linguistic", "both", "none")
REWARDS = ("prosocial", "selfish")

# A critic that sees both hands is surer than the luck of the limit.
_DEFAULT = {"learner": "ppo", "trace": 0.4}
_PAPER = {
    "learner": "ppo",
    "method": "reinforce",
    "network": "lstm",
    "shared": False,
    "width": 100,
    "episodes": 128,
    "learning_rate": 0.001,
}
# By preset, the weights of the entropy of accepting, of a count and of a symbol.
_ENTROPY = {"default": (0.1, 0.1, 0.02), "paper": (0.05, 0.05, 0.001)}


def game(
    channel: Literal["proposal", "linguistic", "both", "none"] = "both",
    reward: Literal["prosocial", "selfish"] = "prosocial",
    preset: Literal["default", "paper"] = "default",
    turns: Annotated[int, Field(ge=0, le=100)] = 0,
    items: Annotated[int, Field(ge=1, le=10)] = 3,
    most: Annotated[int, Field(ge=1, le=100)] = 5,
    utility: Annotated[int, Field(ge=1, le=100)] = 10,
    length: Annotated[int, Field(ge=1, le=20)] = 6,
    symbols: Annotated[int, Field(ge=1, le=26)] = 11,
) -> Game:
    talking = channel in ("linguistic", "both")
    if turns == 1:
        raise SparringError(
            "One turn leaves none to accept in. Choose turns=0 (random), or 2 to 100."
        )
    if talking and symbols == 1:
        raise SparringError(
            f"channel={channel} needs 2 to 26 symbols. Or choose a channel from: proposal, none."
        )

    def proposing(moves: Array) -> Array:
        return moves[:, 0] == 0

    def saying(moves: Array) -> Array:
        return proposing(moves) & talking

    accept, count, symbol = _ENTROPY[preset]
    longest = turns or rules.LONGEST
    return Game(
        name="negotiation",
        description="Split a pool of items, each side knowing only its own utilities.",
        state=[
            ("pool", np.int8, items),
            ("utilities", np.int8, (2, items)),
            ("limit", np.int8),  # of turns; 0 until it is drawn
            ("turn", np.int8),  # how many have been taken
            ("accepted", np.bool_),
            ("proposal", np.int8, items),  # the latest: what its proposer keeps
            ("message", np.int8, length),
            *((name, np.int8) for name in ("most", "utility", "symbols")),
            *((name, np.bool_) for name in ("shown", "talking", "prosocial", "paper")),
        ],
        initial={
            "limit": turns,
            "most": most,
            "utility": utility,
            "symbols": symbols,
            "shown": channel in ("proposal", "both"),
            "talking": talking,
            "prosocial": reward == "prosocial",
            "paper": preset == "paper",
        },
        hidden=True,
        actions=(
            Part("accept", 2, accept),
            *[Part("proposal", most + 1, count, proposing)] * items,
            *[Part("message", symbols, symbol, saying, spoken=True)] * length,
        ),
        observation={
            "context": (2 * items, max(most, utility) + 1),  # the pool, then my utilities
            "message": (length, symbols),
            "proposal": (items, most + 1),
            "turn": longest + 1,
        },
        outcomes=rules.LONGEST + 1,
        max_length=longest + 2,
        mover=rules.mover,
        deal=rules.deal,
        odds=rules.limit_odds,
        resolve=rules.set_limit,
        legal=rules.legal,
        play=rules.play,
        result=rules.result,
        observe=rules.observe,
        measures=rules.MEASURES,
        measure=rules.measure,
        settings=_PAPER if preset == "paper" else _DEFAULT,
        move_text=notation.move_text,
        outcome_text=lambda state, limit: str(limit),
        read_move=notation.read_move,
        draw=notation.draw,
        view=display.view(items, most, length, symbols, talking),
    )
