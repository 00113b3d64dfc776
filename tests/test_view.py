"""What a game's `view` and `grid` show people, and the mistakes in them that `check` finds."""

import random
from dataclasses import replace

import pytest
from bluffs import KUHN

from sparring import Agent, Grid, Position, SparringError, View, check, load_game
from sparring.apps.table import Table
from sparring.games.loading import new_game
from sparring.rules import Control, Counters, Hand, Pile, Side, winning_lines
from sparring.rules.board import board_of, steps_of
from sparring.rules.showing import things_of
from sparring.rules.sides import sides_of

NAMES = ["you", "Orange", "Green", "Purple"]


def table_after(name, moves, **options):
    game = load_game(name, **options)
    table = Table(Agent(game, simulations=0), range(game.seats))
    for move in moves.split():
        table.add(move)
    return table


def story(table, seat=0, names=NAMES):
    return " ".join(filter(None, (table.sentence(seat, n, names) for n in table.recent)))


def test_pig_tells_what_a_one_has_cost_and_shows_the_die():
    table = table_after("pig", "roll 6 roll 4 roll 1 roll 3 hold")
    assert story(table) == (
        "You rolled a 6. You rolled a 4. You rolled a 1, and lost 10. "
        "Orange rolled a 3. Orange held, and banked 3."
    )
    [die, *_] = things_of(table.game, table.position.state, 0, table.told(0))
    assert (die.kind, die.items, table.score(table.position)) == ("dice", [("", "3")], [0, 3])


def test_chance_outcomes_of_one_name_are_played_and_replayed():
    game = replace(load_game("pig"), outcome_text=lambda state, roll: "odd" if roll % 2 else "even")
    table, again = (Table(Agent(game, simulations=0), [], seed=0) for _ in range(2))
    for _ in range(20):
        table.advance()
    for actions in table.actions():
        again.add_actions(actions)
    assert again.position.history == table.position.history
    with pytest.raises(SparringError, match="Move 21 is not legal"):
        again.add_actions([7])


def test_a_bid_is_told_once_both_are_made():
    assert (
        story(table_after("goofspiel", "3 2", cards=4), 1, NAMES[1::-1])
        == "Orange moved in secret."
    )
    told = story(table_after("goofspiel", "3 2 4", cards=4), 1, NAMES[1::-1])
    assert told == "Orange bid 2. You bid 4. You took the 3."


def test_a_pass_is_told_and_the_result_has_the_games_own_points():
    table = table_after("go", "B2 pass pass", size=3, komi=0.5)
    assert story(table) == "You played B2. Orange passed. You passed."
    assert table.result(NAMES[:2]) == "You win. Points: you 9, Orange 0.5."
    wiped_out = table_after("othello", "e6 f4 e3 f6 g5 d6 e7 f5 c5")
    assert wiped_out.result(["Black", "you"]) == "You lose. Discs: Black 13, you 0."
    assert wiped_out.result(["Black", "White"]) == "Black wins. Discs: Black 13, White 0."


def test_luck_within_a_move_is_told_with_the_move(tmp_path):
    table = table_after(new_game(str(tmp_path / "dice.py"), "dice"), "one")
    assert story(table) == "You played one."
    table.advance()
    rolled = table.position.plain().rolled
    assert story(table) == (f"You rolled {rolled}." if rolled else "You rolled a 1, and lost 0.")


def test_the_winning_line_and_a_king_in_check_are_marked():
    four, chess = table_after("connect-four", "1 1 2 2 4 4 3"), table_after("chess", "f3 e5 g4 Qh4")
    assert board_of(four.position, four.game.grid).highlights == [(5, n) for n in range(4)]
    assert board_of(four.before(6), four.game.grid).highlights == []
    assert board_of(chess.position, chess.game.grid).highlights == [(7, 4)]
    assert story(chess).endswith("Orange played d8h4: checkmate.")
    assert winning_lines(["..X", "OX.", "XOO"], 3) == [(0, 2), (1, 1), (2, 0)]


@pytest.mark.parametrize("name", ["checkers", "russian-checkers", "chess"])
def test_each_seat_has_its_own_pieces_before_it(name):
    game = load_game(name)
    marks = board_of(Position.read(game), game.grid).marks
    for seat, side in enumerate(game.view.sides):
        nearest = marks[0 if seat in game.grid.turned else -1]
        assert set(nearest) - {" "} <= set(side.marks)


@pytest.mark.parametrize(
    "name", ["tic-tac-toe", "connect-four", "othello", "russian-checkers", "backgammon"]
)
def test_a_moves_last_click_is_where_the_movers_piece_arrives(name):
    game, chooser = load_game(name), random.Random(0)
    position = Position.read(game)
    while not position.over and position.ply < 150:
        before, move = position, chooser.choice(list(position.moves))
        position = before.play(move)
        if before.mover >= 0 and move != "pass":
            board = board_of(position, game.grid)
            row, column = steps_of(before, game.grid, [move], board.shape)[move][-1][-1]
            assert board.marks[row][column][0] in game.view.sides[before.mover].marks


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("othello", ["Black", "White"]),
        ("russian-checkers", ["White", "Black"]),
        ("tic-tac-toe", ["X", "O"]),
    ],
)
def test_undeclared_sides_are_found_from_the_pieces(name, names):
    assert [side.name for side in sides_of(replace(load_game(name), view=View()))] == names


def test_a_seat_without_a_side_gets_a_colour():
    game = replace(load_game("pig"), view=View(sides=[Side("Sun", "gold")]))
    assert [side.name for side in sides_of(game)] == ["Sun", "Orange"]


def test_a_pile_gives_away_only_its_top():
    game = replace(KUHN, view=View(lambda state, seat: [Pile("Deck", ["J", "K"])]))
    assert things_of(game, Position.read(game).state, 0)[0].items == [("", None), ("", "K")]
    assert str(Position.read(game, "J K")) == "Deck: K on top of 1"


@pytest.mark.parametrize(
    ("looks", "cause"),
    [
        ({"grid": Grid(lambda state: ["...", ".."])}, "rows of one length"),
        ({"grid": Grid(lambda state: ["..."] * 3, lambda state, action: [(3, 0)])}, "has no cell"),
        ({"grid": Grid(lambda state: state.missing)}, "no field"),
        ({"grid": Grid(lambda state: ["..."], style="marble")}, "one of plain, felt"),
        ({"view": lambda state, seat: []}, "must be a `View`"),
        ({"view": View(form=[Control("ab")])}, "a name for each choice"),
        ({"view": View(lambda state, seat: ["a card"])}, "no Hand, Pile"),
        ({"view": View(lambda state, seat: [Counters("Pot", 1, seat=2)])}, "does not have"),
        ({"view": View(score=lambda state: [0])}, "`score` of 2 numbers"),
        ({"view": View(tell=lambda event: event.after.missing)}, "no field"),
    ],
)
def test_a_mistake_in_the_looks_is_named(looks, cause):
    with pytest.raises(SparringError, match=cause):
        check(replace(load_game("tic-tac-toe"), **looks), 20)


@pytest.mark.parametrize(
    "looks",
    [
        {"view": View(lambda state, seat: [Hand("Theirs", state.cards[1 - seat])])},
        {"view": View(score=lambda state: state.cards)},
        {"view": View(tell=lambda event: f"Now {event.after.cards}")},
        {"grid": Grid(lambda state, seat: [[state.cards[1 - seat]]])},
    ],
)
def test_check_finds_a_secret_in_the_looks(looks):
    with pytest.raises(SparringError, match="cannot know"):
        check(replace(KUHN, **looks), 200)
