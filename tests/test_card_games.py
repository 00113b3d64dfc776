"""The built-in games of cards and dice, move by move beside OpenSpiel's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spiel import hearts_action, hearts_state

from sparring import Position, load_game

pyspiel = pytest.importorskip("pyspiel")
SEEDS = st.integers(0, 2**31 - 1)


def legal_actions(position):
    return np.flatnonzero(
        position.turn.odds[0] if position.mover < 0 else position.turn.legal[0]
    ).tolist()


@pytest.mark.parametrize(
    ("name", "options", "theirs"),
    [("leduc-poker", {}, "leduc_poker"), ("liars-dice", {}, "liars_dice"),
     ("liars-dice", {"dice": 3, "sides": 4}, "liars_dice(numdice=3,dice_sides=4)")],
)  # fmt: skip
@given(seed=SEEDS)
def test_a_game_in_turns_is_openspiels(name, options, theirs, seed):
    position, state = (
        Position.read(load_game(name, **options)),
        pyspiel.load_game(theirs).new_initial_state(),
    )
    random = np.random.default_rng(seed)
    while not state.is_terminal():
        assert (position.mover, legal_actions(position)) == (
            state.current_player(),
            state.legal_actions(),
        )
        state.apply_action(action := int(random.choice(state.legal_actions())))
        position = position.after(action)
    assert (position.over, position.scores) == (True, state.returns())


@given(SEEDS)
def test_goofspiel_is_openspiels(seed):
    position, random = Position.read(load_game("goofspiel")), np.random.default_rng(seed)
    state = pyspiel.load_game("goofspiel(num_cards=13)").new_initial_state()
    while not position.over:
        position = position.after(prize := int(random.choice(legal_actions(position))))
        bids = [int(random.choice(legal_actions(position)))]
        bids.append(int(random.choice(legal_actions(position.after(bids[0])))))
        position = position.after(*bids)
        if not state.is_terminal():  # it plays the last round by itself
            state.apply_action(prize)
            state.apply_actions(bids)
    assert position.scores == state.returns()


@given(SEEDS, st.booleans())
def test_hearts_is_openspiels(seed, greedy):
    position, random = Position.read(load_game("hearts")).after(seed), np.random.default_rng(seed)
    state = hearts_state(position)
    while not position.over:
        cards = legal_actions(position)
        assert position.mover == state.current_player()
        assert sorted(map(hearts_action, cards)) == state.legal_actions()
        # A seat that plays high while the others play low will sometimes shoot the moon.
        ranked = sorted(
            cards,
            key=lambda card: card % 13,
            reverse=(position.mover == 0) != position.plain().passing,
        )
        card = ranked[0] if greedy else int(random.choice(cards))
        state.apply_action(hearts_action(card))
        position = position.after(card)
    assert position.scores == [points - 26 for points in state.returns()]


@pytest.mark.parametrize("typed", ["2C", "2c", "c2", "2♣"])
def test_a_card_is_read_as_people_type_it(typed):
    assert Position.read(load_game("hearts", passing=False), "1").name(typed) == "2C"
