"""Mistakes in a user's rules that raise nothing by themselves are named, each with its line."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import TINY

from sparring import (
    CHANCE,
    DEAL,
    Agent,
    Game,
    Position,
    SparringError,
    check,
    load_game,
    match,
    train,
)
from sparring.errors import RulesError
from sparring.games.loading import BUILT_IN
from sparring.rules import random_below, referee
from sparring.rules.compiled import rules_of
from sparring.rules.hiding import require_open
from sparring.runs.folder import Run

# Each seat has 20 turns to take a point in, which random play does once in 10.
RACE = """\
import random
import numpy as np
from sparring import Game

def start(state):
    state.gains[:] = 100

def legal(state, mask):
    mask[:] = True

def play(state, action):
    seat = state.turn % 2
    state.points[seat] += action == 0
    state.turn += 1

def result(state, scores):
    scores[0] = np.sign(int(state.points[0]) - int(state.points[1]))
    scores[1] = -scores[0]
    return state.turn == 40

def observe(state, seat, out):
    out[:] = state.points[seat] / 20, state.points[1 - seat] / 20, state.turn / 40

game = Game(
    name="race", actions=10, observation=3, max_length=40,
    state=[("points", "i1", 2), ("gains", "i1", 2), ("turn", "i1"), ("hash", "i4")],
    start=start, mover=lambda state: state.turn % 2,
    legal=legal, play=play, result=result, observe=observe,
)
"""
TURN = "    state.turn += 1"
LATE = "state.points[seat] >= 14"  # which only good play reaches
QUICKLY = TINY | {"iterations": 12, "moves": 2000, "batch_size": 256}


@pytest.fixture
def race(tmp_path):
    """Writes the race with one change. Gives its file, and the change's first line."""

    def change(old="", new=""):
        assert not old or RACE.count(old) == 1
        (path := tmp_path / "race.py").write_text(RACE.replace(old, new))
        return path, RACE[: RACE.index(old)].count("\n") + 1

    return change


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("= 100", "= __import__('secrets').randbelow(9)", "`start` has luck in it"),
        ("state.gains[:] = 100", "random.seed(); state.turn = random.randrange(2)", "`start` has"),
        (
            "start=start",
            "initial={'turn': random.randrange(30), 'points': np.random.randint(99)}",
            "they",
        ),
        (TURN, f"    state.gains[seat] += 50\n{TURN}", "150 does not fit the field 'gains'"),
        (TURN, f"    state.gains += state.gains\n{TURN}", "200 does not fit"),
        (TURN, f"    state.gains[:] = -state.gains - state.gains\n{TURN}", "-200 does not fit"),
        (
            TURN,
            f"    state.hash = 1000 * state.hash + 1\n{TURN}",
            r"\d+ does not fit the field 'hash'",
        ),
        ("out[:] =", "out =", r"`observe` fills in nothing.* `out\[:\] = ...`"),
        (
            "def observe(state, seat, out):",
            "def observe(state, seat, out): out[0] = 1\ndef no():",
            "`observe` fills in the same",
        ),
        ("scores[0] = np", "scores = np.zeros(2); scores[0] = np", "`result` fills in nothing"),
        ("start=start", "settings={'simulation': 9}", "In the .* Did you mean 'simulations'"),
        ("start=start", "settings=dict(noise=7)", "In the .* noise=7"),
        ("start=start", "settings={'learner': 'pop'}", "In the .* Unknown learner 'pop'"),
    ],
)
def test_an_oversight_is_named_with_its_line(race, old, new, cause):
    path, line = race(old, new)
    with pytest.raises(RulesError, match=rf"race\.py, line {line}: {cause}"):
        check(load_game(path), 200)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 100", "= np.random.default_rng(0).integers(9)"),
        ("= 100", "= np.random.default_rng().integers(9)"),
        (TURN, f"    state.hash = np.int32(np.int64(state.hash) * 1000 + 1)\n{TURN}"),
        ("start=start", "start=start, settings={'epochs': 2, 'noise': 0.1}"),
    ],
)
def test_what_only_looks_like_one_passes(race, old, new):
    assert check(load_game(race(old, new)[0]), 200).games


@pytest.mark.parametrize(
    ("value", "gains"),
    [
        ("state.points[::-1].copy()", [0, 1]),
        ("state.points * 2 + 1", [3, 1]),
    ],
)
def test_a_whole_array_may_be_assigned_to_a_field(race, value, gains):
    game = load_game(race(TURN, f"    state.gains = {value}\n{TURN}")[0])
    assert Position.read(game, "1").plain().gains.tolist() == gains


def test_an_overflow_that_only_good_play_reaches_is_named_and_the_run_goes_on(race, tmp_path):
    path, line = race(TURN, f"    state.gains[seat] = 9 * state.points[seat] + 2\n{TURN}")
    with pytest.raises(RulesError, match=rf"(?s)line {line}: 128 does not fit.*The run is saved"):
        train(path, out=tmp_path / "run", settings=QUICKLY, quiet=True)
    run = Run(tmp_path / "run")
    assert run.progress().steps > 0
    path.write_text(path.read_text().replace('"gains", "i1"', '"gains", "i2"'))
    assert train(path, out=run.folder, quiet=True).finished
    assert [line["iteration"] for line in run.metrics()] == list(range(1, 13))


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        (TURN, f"    while {LATE}: state.hash ^= 1\n{TURN}", "play"),
        (
            "    mask[:]",
            "    for n in range(2**62 * (state.points[0] > 13)): mask[n % 7] ^= True\n    mask[:]",
            "legal",
        ),
    ],
    ids=["while", "for"],
)
def test_an_endless_loop_in_compiled_rules_is_stopped_and_named(race, old, new, rule):
    path, line = race(old, new)
    game = load_game(path)
    check(game, 200)
    cause = rf"line {line}: `{rule}` does not return.*\n.*points=\[1[34], 13\]"
    with pytest.raises(RulesError, match=cause):
        Position.read(game, " ".join("1" * 30))


def test_an_endless_loop_in_plain_play_is_stopped_and_named(race):
    path, line = race(TURN, f"    while state.turn == 2: pass\n{TURN}")
    with pytest.raises(RulesError, match=rf"line {line}: `play` .*\nAfter the moves:( \d+){{3}}$"):
        referee.play_plainly(load_game(path), 0, 10)


def test_rules_that_differ_only_in_good_play_do_not_take_over_a_run(race, tmp_path):
    run = train(race()[0], out=tmp_path / "run", settings=QUICKLY, quiet=True).run
    for old, new, difference in [
        (
            "    scores[1] =",
            "    scores[0] *= state.points.max() < 14\n    scores[1] =",
            "result was -?1, -?1, and is now 0, 0",
        ),
        (
            "== 40",
            "== 40 or state.points[0] == 14",
            "Next came seat 1's move, and now comes the end",
        ),
        (
            "    mask[:] = True",
            "    mask[: 10 - (state.points[0] == 14)] = True",
            "The legal moves",
        ),
        ("state.turn / 40", "state.turn / 40 + (state.points[0] == 14) / 100", "The observation"),
        ("max_length=40", "max_length=39, endless=True", "now comes the end"),
    ]:
        with pytest.raises(SparringError, match=f"other rules.*{difference}.*\nAfter the moves: "):
            train(race(old, new)[0], out=run, quiet=True)
    for old, new in [("max_length=40", "max_length=400"), ("action == 0", "1 - min(action, 1)")]:
        assert Agent.load(run, 0, race(old, new)[0]).move() == "1"


def test_a_difference_past_ply_1000_counts(race, tmp_path):
    def long_race(winning):
        source = RACE.replace("== 40", "== 1100").replace("max_length=40", "max_length=1100")
        source = source.replace('"i1"', '"i2"').replace("np.sign", f"{winning} * np.sign")
        (tmp_path / "long.py").write_text(source)
        return tmp_path / "long.py"

    settings = TINY | {"iterations": 1, "moves": 1200, "simulations": 1}
    run = train(long_race(1), out=tmp_path / "run", settings=settings, threads=1, quiet=True).run
    with pytest.raises(SparringError, match="The result was"):
        Agent.load(run, game=long_race(-1))


def cards(deal, observe, size=3, **more):
    """Each seat guesses a card: the one that the other holds, or else the top of the deck."""

    def play(state, guess):
        state.right[state.step - 1] = guess == state.cards[2 - state.step] % 3
        state.step += 1

    def result(state, scores):
        scores[:] = state.right[0] - state.right[1], state.right[1] - state.right[0]
        return state.step == 3

    def legal(state, mask):
        mask[:] = True

    return Game(
        name="cards",
        state=[("cards", np.int8, size), ("right", np.int8, 2), ("step", np.int8)],
        actions=3,
        observation=size,
        max_length=3,
        mover=lambda state: state.step - 1 if state.step else DEAL,
        deal=deal,
        legal=legal,
        play=play,
        result=result,
        observe=observe,
        **more,
    )


def any_cards(state, stream):
    for place in range(len(state.cards)):
        state.cards[place] = 50 + random_below(stream, 3 if len(state.cards) == 3 else 40)
    state.step = 1


def shuffled(state, stream):
    for place in range(len(state.cards)):
        other = random_below(stream, place + 1)
        state.cards[place], state.cards[other] = state.cards[other], place
    state.step = 1


def own_hand(state, seat, out):
    out[seat::2] = state.cards[seat::2]


def all_but_the_top(state, seat, out):
    out[6:] = state.cards[6:]


def everything(state, seat, out):
    out[:] = state.cards


@pytest.mark.parametrize(
    ("deal", "observe", "size"),
    [(any_cards, own_hand, 3), (any_cards, own_hand, 26), (shuffled, all_but_the_top, 20)],
)
def test_a_secret_without_hidden_is_named_before_search_can_read_it(deal, observe, size):
    game = cards(deal, observe, size)
    for use in (check, lambda game: match(game, ["mcts:50", "random"])):
        with pytest.raises(RulesError, match=r"field 'cards' from the seat .* `hidden=True`"):
            use(game)
    assert match(replace(game, hidden=False), ["mcts:50", "random"]).scores[0] > 0.7
    assert check(cards(deal, everything, size), 200).games


def test_a_deck_that_anyone_could_count_is_no_secret():
    def odds(state, probabilities):
        probabilities[:] = (1 - state.drawn) / (1 - state.drawn).sum()

    def resolve(state, card):  # of two suits, which make no difference
        state.drawn[card], state.total, state.phase = 1, state.total + card % 6 + 1, 1

    def legal(state, mask):
        mask[:] = True

    def play(state, stand):
        state.phase = 2 * stand

    def result(state, scores):
        scores[0] = state.total / 15 if state.total <= 15 else -1
        return state.phase == 2 or state.total > 15

    def observe(state, seat, out):
        out[state.total] = 1

    game = Game(
        name="fifteen",
        seats=1,
        actions=2,
        observation=16,
        outcomes=12,
        max_length=24,
        state=[("drawn", np.int8, 12), ("total", np.int8), ("phase", np.int8)],
        mover=lambda state: 0 if state.phase else CHANCE,
        odds=odds,
        resolve=resolve,
        legal=legal,
        play=play,
        result=result,
        observe=observe,
    )
    assert check(game, 200).games


@pytest.mark.parametrize("name", BUILT_IN)
def test_only_the_built_in_games_that_hide_something_are_seen_to(name):
    rules = rules_of(replace(load_game(name), hidden=None))
    if load_game(name).hidden and name != "goofspiel":  # whose bids no observation has
        with pytest.raises(RulesError, match="hidden=True"):
            require_open(rules)
    else:
        assert require_open(rules) is None


def test_a_hidden_game_without_a_drawing_shows_only_what_the_mover_sees():
    game = cards(any_cards, own_hand, 4, hidden=True)
    dealt = Position.read(game, "7")
    first, second, third, fourth = dealt.plain().cards
    assert str(dealt) == f"You see:\nobservation=[{first}, 0, {third}, 0]"
    assert str(dealt.play("1")) == f"You see:\nobservation=[0, {second}, 0, {fourth}]"
    assert str(dealt.play("1").play("1")) == "No seat is to move."
