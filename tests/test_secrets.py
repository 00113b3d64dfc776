"""Who sees what: the contract, the checker, and what a person is shown."""

from dataclasses import replace

import numpy as np
import pytest
from bluffs import FORGETFUL_KUHN, KUHN, ROCK_PAPER_SCISSORS, UNDECLARED_KUHN

from sparring import Agent, Position, Secrets, check, load_game
from sparring.apps.table import Table
from sparring.errors import RulesError
from sparring.rules.compiled import rules_of
from sparring.rules.recall import DECAYS, recalling


@pytest.mark.parametrize(
    ("secrets", "cause"),
    [
        (Secrets(private=["card"]), "no field 'card'"),
        (Secrets(private="bets"), "'bets' needs a row for each of the 2 seats"),
        (Secrets(private=["cards"], unseen=["cards"]), "both private and unseen"),
        (Secrets(private_moves="bets"), "one public number"),
        (Secrets(simultaneous=True), r"`legal` takes \(state, seat, mask\)"),
        (["cards"], "True, False or a `Secrets`"),
    ],
)
def test_a_wrong_declaration_is_named(secrets, cause):
    with pytest.raises(RulesError, match=cause):
        replace(KUHN, hidden=secrets)


def test_everyone_needs_declaring():
    with pytest.raises(RulesError, match="EVERYONE without"):
        check(replace(KUHN, mover=ROCK_PAPER_SCISSORS.declared_rule("mover")))


def test_the_default_drawing_shows_a_seat_its_own_secrets_until_the_end():
    position = Position.read(KUHN, "J K bet")
    assert str(position).startswith("cards[1]=2, bets=[1, 0, 0]")
    assert position.drawing(0).startswith("cards[0]=0, bets")
    assert "cards" not in str(Position.read(KUHN, "J"))
    assert str(position.play("pass")).startswith("cards=[0, 2]")


def _peeks(state, seat, out):
    out[state.cards[seat]] = 1
    out[8] = state.moves == 2 and state.cards[0] > state.cards[1]


@pytest.mark.parametrize(
    ("rule", "changes"),
    [
        ("observe", {"observe": _peeks}),
        ("draw", {"draw": lambda state: f"{state.cards}"}),
        ("draw", {"draw": lambda state, seat: f"{state.cards[state.moves % 2]}"}),
        ("move_text", {"move_text": lambda state, action: f"{action}{state.cards.sum()}"}),
    ],
)
def test_a_leak_is_named_with_its_rule_and_field(rule, changes):
    with pytest.raises(
        RulesError, match=rf"line \d+: `{rule}` shows seat . something of the field 'cards'"
    ):
        check(replace(KUHN, **changes), plies=400)


def test_what_a_seat_can_work_out_is_no_leak():
    def draw(state):
        return f"{state.cards[state.moves % 2]} {state.bets} {state.moves} {len(set(state.cards))}"

    assert check(replace(KUHN, draw=draw), plies=400).lapses == []


def test_what_is_forgotten_is_named_with_two_lines_that_show_it():
    [(rule, _, lines)] = check(FORGETFUL_KUHN, plies=400).lapses
    first, second = (Position.read(FORGETFUL_KUHN, line) for line in lines)
    assert (rule, first.mover) == ("observe", second.mover)
    assert (first.observation == second.observation).all()
    assert lines[0].split()[2:] != lines[1].split()[2:]
    terse = replace(KUHN, draw=lambda state, seat: str(state.cards[seat]))
    assert [lapse.rule for lapse in check(terse, plies=400).lapses] == ["draw"]


def test_the_memory_holds_a_seats_earlier_turns_and_no_secret():
    remembering = recalling(FORGETFUL_KUHN)
    seen = Position.read(remembering, "Q K pass bet").observation
    assert (seen == Position.read(remembering, "Q J pass bet").observation).all()
    for decay, memory in zip(DECAYS, seen[9:].reshape(2, -1), strict=True):
        # The queen; then my pass, and after it their bet.
        assert memory.tolist() == pytest.approx([0, 1, *[0] * 7, decay, 0, 0, 1])


def test_a_simultaneous_choice_is_secret_until_all_have_chosen():
    game = load_game("goofspiel", cards=4)
    assert len({str(Position.read(game, f"3 {bid}")) for bid in "1234"}) == 1
    assert "Hand (you): 2 3 4" in Position.read(game, "3 4 1").drawing(1)
    memories = [Position.read(recalling(game), f"3 {bid}").observation for bid in "12"]
    assert (memories[0] == memories[1]).all()
    table = Table(Agent(game, simulations=0), [1])
    prize, bid = table.advance().move, table.advance().move
    assert list(table.told(1)) == [(-1, prize)]
    table.play("2")
    assert list(table.told(1)) == [(-1, prize), (0, bid), (1, "2")]


def told(game, seat, turns):
    table = Table(Agent(game, simulations=0), [seat], seed=0)
    while len(table.turns) < turns:
        table.advance() if table.is_waiting else table.play(next(iter(table.position.moves)))
    return [table.is_told(seat, number) for number in range(turns)]


def test_a_seat_is_told_its_own_luck_and_the_public_moves():
    assert told(KUHN, 1, 3) == [False, True, True]
    assert told(UNDECLARED_KUHN, 1, 3) == [False, False, False]


def test_passed_cards_are_private_and_played_ones_public():
    game = load_game("hearts")
    table = next(
        table
        for table in (Table(Agent(game, simulations=0), [1], seed) for seed in range(9))
        if table.advance().position.plain().passing
    )
    while len(table.turns) < 17:
        table.advance() if table.is_waiting else table.play(next(iter(table.position.moves)))
    known = [table.is_told(1, number) for number in range(17)]
    assert known == [False] * 4 + [True] * 3 + [False] * 6 + [True] * 4


def test_a_history_replays_to_its_position():
    position = Position.read(KUHN, "Q K pass bet")
    replayed = rules_of(KUHN).replay(np.array([position.history]), np.array([position.ply]))
    assert position.history == (1, 2, 0, 1)
    assert (replayed[0] == position.state).all()
