"""Moves of several parts, against a plain enumeration of Amazons and the theory of Nim."""

import pickle
import tomllib
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import tomli_w

from sparring import CHANCE, Agent, Game, Position, check, match, record, square_symmetries, train
from sparring.errors import RulesError, SparringError
from sparring.play.by_parts import examples_by_part
from sparring.play.examples import examples_of
from sparring.rules import Grid, Part
from sparring.rules.board import steps_of
from sparring.rules.packing import pack_game
from sparring.rules.perft import perft
from sparring.rules.sequencing import sequenced

SIDE, ARROW = 4, 3
QUEENS = np.array([1, 0, 0, 2] + [0] * 8 + [2, 0, 0, 1])


def mover(state):
    return state.seat


def mark_reach(board, origin, vacated, mask):
    for down in range(-1, 2):
        for right in range(-1, 2):
            row, column = origin // SIDE + down, origin % SIDE + right
            while (down != 0 or right != 0) and 0 <= row < SIDE and 0 <= column < SIDE:
                cell = SIDE * row + column
                if board[cell] != 0 and cell != vacated:
                    break
                mask[cell] = True
                row, column = row + down, column + right


def is_free_queen(state, cell):
    reach = np.zeros(SIDE * SIDE, np.bool_)
    mark_reach(state.board, cell, -1, reach)
    return state.board[cell] == state.seat + 1 and reach.any()


def amazons_legal(state, mask, chosen):
    if len(chosen) > 0:
        mark_reach(state.board, chosen[-1], chosen[0], mask)
        return
    for cell in range(SIDE * SIDE):
        mask[cell] = is_free_queen(state, cell)


def amazons_play(state, move):
    state.board[move[0]], state.board[move[1]] = 0, state.seat + 1
    state.board[move[2]] = ARROW
    state.seat = 1 - state.seat


def amazons_result(state, scores):
    scores[state.seat], scores[1 - state.seat] = -1, 1
    free = False
    for cell in range(SIDE * SIDE):
        free |= is_free_queen(state, cell)
    return not free


def amazons_observe(state, seat, out):
    for cell in range(SIDE * SIDE):
        piece = state.board[cell]
        if piece:
            out[2 if piece == ARROW else int(piece != seat + 1), cell // SIDE, cell % SIDE] = 1


AMAZONS = Game(
    name="amazons",
    state=[("board", np.int8, SIDE * SIDE), ("seat", np.int8)],
    initial={"board": QUEENS},
    actions=(SIDE * SIDE,) * 3,
    observation=(3, SIDE, SIDE),
    max_length=12,
    mover=mover,
    legal=amazons_legal,
    play=amazons_play,
    result=amazons_result,
    observe=amazons_observe,
    symmetries=square_symmetries(3),
    grid=Grid(lambda state: state.board.reshape(SIDE, SIDE)),
)


def queen_moves(origin, taken):
    """By geometry: in line with the origin, and with nothing on the way."""
    for target in range(SIDE * SIDE):
        down, right = target // SIDE - origin // SIDE, target % SIDE - origin % SIDE
        if target != origin and (0 in (down, right) or abs(down) == abs(right)):
            step = (target - origin) // max(abs(down), abs(right))
            if taken.isdisjoint(range(target, origin, -step)):
                yield target


def amazons_moves(ours, theirs, arrows):
    for queen in ours:
        taken = ours - {queen} | theirs | arrows
        for target in queen_moves(queen, taken):
            for arrow in queen_moves(target, taken):
                yield (queen, target, arrow), (theirs, ours - {queen} | {target}, arrows | {arrow})


def count_lines(board, depth):
    return sum(count_lines(after, depth - 1) for _, after in amazons_moves(*board)) if depth else 1


def nim_play(state, move):
    state.heaps[move[0]] = max(0, state.heaps[move[0]] - move[1] - 1)
    state.seat = 1 - state.seat


def nim_result(state, scores):
    scores[state.seat], scores[1 - state.seat] = -1, 1
    return state.heaps.sum() == 0


def nim_observe(state, seat, out):
    for heap in range(3):
        out[5 * heap + state.heaps[heap]] = 1


def any_count(state, mask):
    """Too large a count takes the whole heap, so this is Nim too."""
    mask[:3] = state.heaps > 0
    mask[3:] = True


def count_within_heap(state, mask, chosen):
    if len(chosen) == 0:
        mask[:] = state.heaps > 0
    else:
        mask[: state.heaps[chosen[0]]] = True


NIM = Game(
    name="heaps",
    state=[("heaps", np.int8, 3), ("seat", np.int8)],
    initial={"heaps": (2, 3, 4)},
    actions=(3, 4),
    observation=15,
    max_length=9,
    mover=mover,
    legal=any_count,
    play=nim_play,
    result=nim_result,
    observe=nim_observe,
)
DEPENDENT_NIM = replace(NIM, legal=count_within_heap)
both_nims = pytest.mark.parametrize("game", [NIM, DEPENDENT_NIM], ids=["at once", "dependent"])


def nim_positions(game):
    for taken in product(range(3), range(4), range(5)):
        moves = [f"{heap}/{count}" for heap, count in enumerate(taken, 1) if count]
        if not (position := Position.read(game, "; ".join(moves))).over:
            yield position


def is_won(position):
    return bool(np.bitwise_xor.reduce(position.plain().heaps))


def test_amazons_has_the_moves_of_a_plain_enumeration():
    position, board = Position.read(AMAZONS), ({0, 15}, {3, 12}, set())
    assert [perft(position, depth) for depth in (1, 2)] == [count_lines(board, n) for n in (1, 2)]
    random, line = np.random.default_rng(0), []
    while moves := {"/".join(str(c + 1) for c in m): after for m, after in amazons_moves(*board)}:
        assert set(position.moves) == set(moves)
        line.append(random.choice(sorted(moves)))
        position, board = position.play(line[-1]), moves[line[-1]]
    assert position.over
    assert str(Position.read(AMAZONS, "; ".join(line))) == str(position)


def test_amazons_passes_the_check_with_its_symmetries():
    assert check(AMAZONS, 100).untested_symmetries == []
    with pytest.raises(RulesError, match="symmetry"):
        check(replace(AMAZONS.whole, symmetries=square_symmetries(2)), 100)


def test_earlier_choices_are_planes_and_parts_are_cells():
    start = Position.read(AMAZONS)
    seen = start.after(*start.actions("1/6/7")[:2]).observation
    assert np.array_equal(seen[:3], start.observation[:3])
    assert np.argwhere(seen[3:]).tolist() == [[0, 0, 0], [1, 1, 1]]
    assert AMAZONS.action_cells == (*range(16),) * 3
    assert steps_of(start, AMAZONS.grid, ["1/6/7"], (SIDE, SIDE))["1/6/7"] == [
        [(0, 0)],
        [(1, 1)],
        [(1, 2)],
    ]
    other = replace(AMAZONS.whole, actions=(17, 2, 5), symmetries=())
    assert other.observation_shape == (3 + 2 + 2, 4, 4)
    assert other.action_cells == (*range(16), *[-1] * 8)


def test_a_wide_position_is_analysed_along_its_best_line():
    board = [0, 1, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 2, 0, 1, 0]
    crowded = replace(AMAZONS.whole, initial={"board": board})
    analysis = Agent(crowded, simulations=20).analyze()
    assert analysis.move in analysis.policy
    assert len({move.rpartition("/")[0] for move in analysis.policy}) == 1


@both_nims
def test_search_proves_nim(game):
    positions = list(nim_positions(game))
    analyses = Agent(game, simulations=200_000, threads=1).analyze_all(positions)
    for position, analysis in zip(positions, analyses, strict=True):
        assert (analysis.proven, analysis.value) == (True, 1 if is_won(position) else -1)
        assert not (is_won(position) and is_won(position.play(analysis.move)))


def test_perft_counts_every_choice_of_every_part():
    assert perft(Position.read(NIM), 1) == 3 * 4
    assert perft(Position.read(DEPENDENT_NIM), 1) == 2 + 3 + 4


@both_nims
def test_alphazero_learns_nim_and_its_run_serves_everything(game, tmp_path):
    settings = {"iterations": 12, "moves": 2000, "batch_size": 128, "features": 128}
    training = train(game, out=tmp_path / "run", settings=settings, threads=1, quiet=True)
    agent, won = training.agent(0), list(filter(is_won, nim_positions(game)))
    right = [not is_won(position.play(agent.move(position))) for position in won]
    assert np.mean(right) > 0.9
    record(training.agent(8), [tmp_path / "games.txt", tmp_path / "games.npz"], games=20)
    lines = (tmp_path / "games.txt").read_text().splitlines()
    assert [Position.read(game, line).over for line in lines] == [True] * 20
    for source in ("games.npz", "run"):
        out, little = tmp_path / f"from {source}", {"iterations": 1, "moves": 256}
        again = train(game, out=out, settings=little, start_from=tmp_path / source, quiet=True)
        assert again.finished


def test_recorded_moves_become_examples_of_the_sequenced_game():
    examples = examples_by_part(NIM, examples_of(NIM, {"line": "3/2"}, Path()))
    stages = [start := Position.read(sequenced(NIM)), start.after(2)]
    assert examples.action.tolist() == examples.policy.argmax(axis=1).tolist() == [2, 3 + 1]
    assert np.array_equal(examples.observation, [stage.observation for stage in stages])
    assert np.array_equal(examples.legal, [stage.turn.legal[0] for stage in stages])


@both_nims
def test_a_run_that_ppo_began_by_default_goes_on_with_it(game, tmp_path):
    asked = {"iterations": 1, "episodes": 32}
    train(game, out=tmp_path, settings=asked | {"learner": "ppo"}, threads=1, quiet=True)
    stored = tomllib.loads((tmp_path / "run.toml").read_text())
    del stored["asked"]["learner"]
    (tmp_path / "run.toml").write_text(tomli_w.dumps(stored))
    training = train(game, out=tmp_path, settings=asked | {"iterations": 2}, threads=1, quiet=True)
    assert tomllib.loads((tmp_path / "run.toml").read_text())["settings"]["learner"] == "ppo"
    assert Position.read(game).play(training.agent().move()).mover == 1


def test_whole_moves_are_named_read_and_played_by_bots_and_agents():
    def first_choice(state, mask, chosen):
        return mask.argmax()

    game = replace(
        DEPENDENT_NIM.whole,
        move_text=lambda state, move: f"take {move[1] + 1} of {state.heaps[move[0]]}",
        read_move=lambda text, state: ["abc".index(text[0]), int(text[1:]) - 1],
    )
    position = Position.read(game, "take 3 of 4; b3")
    assert str(position) == "heaps=[2, 0, 1], seat=0"
    with pytest.raises(SparringError, match="the legal moves are take 1 of 2"):
        position.play("c2")
    game = replace(DEPENDENT_NIM.whole, agents={"first": first_choice})
    result = match(game, ["first", lambda position: next(iter(position.moves))], 10)
    assert result.scores == [0.5, 0.5]


def test_max_length_counts_whole_moves_and_chance_events():
    def odds(state, probabilities):
        probabilities[:] = 1

    def resolve(state, outcome):
        state.seat = 0

    def play(state, move):
        state.seat = CHANCE

    def never_over(state, scores):
        return False

    chance = {
        "outcomes": 1,
        "odds": odds,
        "resolve": resolve,
        "endless": True,
        "key": ["heaps", "seat"],
    }
    game = replace(DEPENDENT_NIM.whole, play=play, result=never_over, max_length=5, **chance)
    assert [perft(Position.read(game), depth) for depth in (5, 6)] == [9**3, 0]
    assert Position.read(game, "1/1; 1; 1/1; 1; 1/1").scores == [0, 0]
    short = replace(DEPENDENT_NIM.whole, max_length=2, endless=True)
    assert [Position.read(short, line).over for line in ("1/1", "1/1; 1/1")] == [False, True]


def test_a_sequenced_game_can_go_to_another_process():
    assert perft(Position.read(pickle.loads(pack_game(sequenced(NIM)))), 1) == 12


def test_a_choice_that_leads_nowhere_is_named():
    def legal(state, mask, chosen):
        mask[: 3 if len(chosen) == 0 else state.heaps[chosen[0]]] = True

    with pytest.raises(RulesError, match=r"(?s)test_parts.py.*no next part.*so far: \[\d\]"):
        check(replace(NIM, legal=legal))


@pytest.mark.parametrize(
    ("game", "changes", "message"),
    [
        (DEPENDENT_NIM.whole, {"actions": 7}, "tuple of several parts"),
        (DEPENDENT_NIM.whole, {"continuing": "seat"}, "no `continuing`"),
        (DEPENDENT_NIM.whole, {"actions": (3, Part("n", 4, spoken=True))}, "no `matters` or"),
        (NIM, {"action_cells": [0] * 7}, "rows and columns"),
        (AMAZONS, {"action_cells": [0] * 47}, "each of the 48 actions"),
        (AMAZONS, {"action_cells": [16] * 48}, "from 0 to 15"),
    ],
)
def test_a_wrong_declaration_is_refused(game, changes, message):
    with pytest.raises(RulesError, match=message):
        replace(game, **changes)


@both_nims
def test_search_under_hidden_information_makes_whole_moves(game):
    hidden = replace(game, hidden=True)
    assert match(hidden, ["mcts:60", "random"], 30).scores[0] > 0.6
