"""The convolutional model: how it finds the board, and that its evaluators agree with torch."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from scipy.signal import correlate

from sparring import Agent, Game, SparringError, load_game, match, train
from sparring.native import products
from sparring.nets.model import Size
from sparring.nets.spatial import convolutions
from sparring.nets.spatial.convolutions import SpatialNetwork
from sparring.nets.spatial.geometry import NO_CELL, Geometry, geometry_of
from sparring.nets.spatial.spatial_model import SpatialModel
from sparring.nets.zoo import stored_model

ROWS, COLUMNS = 5, 7
AREA = ROWS * COLUMNS


def filling(observation, actions, observe, cell_of):
    """The seats fill empty cells in turn. `cell_of` has each action's cell, or -1 for a pass."""

    def legal(state, mask):
        for action in range(actions):
            mask[action] = cell_of[action] < 0 or state.board[cell_of[action]] == 0

    def play(state, action):
        if cell_of[action] >= 0:
            state.board[cell_of[action]] = 1 + state.turns % 2
        state.turns += 1

    return Game(
        name="filling",
        state=[("board", np.int8, AREA), ("turns", np.int8)],
        actions=actions,
        observation=observation,
        max_length=30,
        mover=lambda state: state.turns % 2,
        legal=legal,
        play=play,
        result=lambda state, scores: state.turns == 30,
        observe=observe,
    )


def planes_first(state, seat, out):
    for cell in range(AREA):
        if state.board[cell]:
            out[(state.board[cell] - 1) ^ seat, cell // COLUMNS, cell % COLUMNS] = 1


def planes_last(state, seat, out):
    for cell in range(AREA):
        if state.board[cell]:
            out[cell // COLUMNS, cell % COLUMNS, (state.board[cell] - 1) ^ seat] = 1


def in_sections(state, seat, out):
    out.turns[0] = state.turns
    for cell in range(AREA):
        out.board[cell // COLUMNS, cell % COLUMNS] = state.board[cell] != 0


def turned_for_the_second_seat(state, seat, out):
    for cell in range(AREA):
        shown = AREA - 1 - cell if seat else cell
        out[0, shown // COLUMNS, shown % COLUMNS] = state.board[cell] != 0


CELLS = np.arange(AREA)
BY_COLUMN = CELLS.reshape(ROWS, COLUMNS).T.ravel()


@pytest.mark.parametrize(
    ("observation", "observe", "cells"),
    [
        ((2, ROWS, COLUMNS), planes_first, np.concatenate([[-1], BY_COLUMN])),
        ((ROWS, COLUMNS, 2), planes_last, np.concatenate([CELLS.repeat(3), [-1]])),
        ({"turns": 1, "board": (ROWS, COLUMNS)}, in_sections, np.tile(CELLS, 2)),
    ],
)
def test_the_board_and_each_actions_cell_are_found_from_play(observation, observe, cells):
    geometry = geometry_of(filling(observation, len(cells), observe, cells))
    assert geometry.sources.shape == (ROWS, COLUMNS, 2)
    assert geometry.cells.tolist() == cells.tolist()


def test_actions_are_not_tied_to_cells_that_one_seat_sees_elsewhere():
    game = filling((1, ROWS, COLUMNS), AREA, turned_for_the_second_seat, CELLS)
    assert (geometry_of(game).cells == NO_CELL).all()


def test_moves_from_cell_to_cell_are_of_one_kind_if_they_go_the_same_way():
    game = replace(load_game("tic-tac-toe"), actions=81, action_cells=np.arange(81) // 9)
    kinds = geometry_of(game).kinds.reshape(9, 9)
    assert kinds[0, 4] == kinds[4, 8] == kinds[3, 7] != kinds[4, 0]
    assert len(np.unique(kinds)) == 25


def test_chess_has_73_kinds_of_move_from_each_square():
    geometry = geometry_of(load_game("chess"))
    assert (geometry.kind_count, geometry.loose_count) == (73, 0)


@pytest.mark.parametrize("name", products.available())
@pytest.mark.parametrize("channels", [16, 48])
def test_each_set_of_instructions_convolves_exactly(name, channels):
    using, random = products.INSTRUCTIONS[name], np.random.default_rng(0)
    convolve = products.tile_convolver(using)
    board = random.integers(0, 128, (6, 7, channels), np.uint8) * (
        random.random((6, 7, channels)) < 0.4
    )
    kernel = random.integers(-3, 4, (16, 3, 3, channels), np.int8)
    kernel[0], kernel[0, :, 0, :2], board[:, 0, :2] = 0, -127, 127
    weights = kernel.reshape(16, -1, 4).swapaxes(0, 1).copy()
    rows, columns = np.divmod(np.arange(using.cells) * 2, 5)
    corners = (7 * rows + columns).astype(np.int64) * channels
    sums = np.zeros((using.cells, channels), np.int32)
    addresses = [array.ctypes.data for array in (sums, board, corners, weights)]
    njit(lambda a, b, c, d: convolve(a, b, c, d, channels, 7 * channels))(*addresses)
    expected = [correlate(board.astype(int), each.astype(int), "valid") for each in kernel]
    assert sums[:, :16].tolist() == np.array(expected)[:, rows, columns, 0].T.tolist()


def test_int8_does_not_overflow_where_every_product_is_as_large_as_it_can_be():
    game, module, seen = random_model(5, 5, 1, 1, 0, 2, 48, 1)
    module.stem.weight.data[:], module.places.data[:] = 0, 1
    module.blocks[0].inner.weight.data[:] = 0.01
    weights = SpatialModel(game, Size(0, 48, 1)).weights(module)
    model = stored_model(game, weights)
    exact, rough = (model.batch_evaluator(weights, each)(seen)[0] for each in ("fp32", "int8"))
    assert rough == pytest.approx(exact, abs=0.2 * float(abs(exact).max()))


def random_model(height, width, planes, kinds, loose, seats, channels, blocks):
    random, area = np.random.default_rng(0), height * width
    size, order = area * planes, random.permutation(area * kinds + loose)
    cells = np.concatenate([np.tile(np.arange(area), kinds), np.full(loose, NO_CELL)])
    numbers = np.concatenate([np.arange(kinds).repeat(area), np.arange(loose)])
    sources = random.permutation(size).reshape(height, width, planes)
    game = replace(load_game("tic-tac-toe"), observation=size, actions=len(cells), seats=seats)
    geometry = Geometry(sources, cells[order], numbers[order])
    module = SpatialNetwork(geometry, seats, channels, blocks)
    seen = np.float32(random.normal(0, 3, (8, size)) * (random.random((8, size)) < 0.4))
    module.standardise(seen)
    module.places.data[:] = torch.tensor(random.normal(0, 0.2, module.places.shape))
    return game, module, seen


@settings(max_examples=15)
@given(
    st.tuples(st.integers(3, 9), st.integers(3, 9), st.integers(1, 40)),
    st.tuples(st.sampled_from([1, 2, 40]), st.integers(0, 3), st.integers(1, 3)),
    st.tuples(st.sampled_from([16, 32, 48]), st.integers(0, 2)),
)
def test_every_evaluator_computes_what_the_module_does(board, outputs, size):
    game, module, seen = random_model(*board, *outputs, *size)
    weights = SpatialModel(game, Size(0, *size)).weights(module)
    model, moves = stored_model(game, weights), torch.randint(game.mask_size, (len(seen), 5))
    with torch.no_grad():
        logits, values = module(torch.tensor(seen))
        rows = {"observation": torch.tensor(seen), "moves": moves, "later": torch.tensor(seen)}
        picked = model.for_moves(module, rows)[0]
    assert picked == pytest.approx(logits.gather(1, moves), abs=1e-5)
    for precision, tolerance in [("fp32", 1e-4), ("int8", 0.02 if size[1] else 1e-4)]:
        found = copy.deepcopy(model.batch_evaluator(weights, precision))(seen)
        assert found[0] == pytest.approx(logits.numpy(), abs=tolerance)
        assert found[1] == pytest.approx(values.tanh().numpy(), abs=tolerance)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("sources", lambda array: array + 1),
        ("cells", lambda array: array - 1),
        ("kinds", lambda array: array + 1),
        ("blocks.0.outer.weight", lambda array: array[:, :8]),
        ("places", lambda array: array[1:]),
    ],
)
def test_weights_that_would_lead_the_kernel_astray_are_refused(name, damage):
    game, module, _ = random_model(3, 4, 2, 1, 1, 2, 16, 1)
    weights = SpatialModel(game, Size(0, 16, 1)).weights(module)
    with pytest.raises(ValueError, match="tic-tac-toe"):
        stored_model(game, weights | {name: damage(weights[name])})


@pytest.mark.parametrize("name", ["blocks.0.inner.weight", "stem.weight"])
def test_a_weight_that_is_nan_is_reported(name):
    model = SpatialModel(load_game("tic-tac-toe"), Size(0, 16, 1))
    weights = model.weights(model.new_module(0))
    weights[name][3] = np.nan
    with pytest.raises(SparringError, match="NaN"):
        Agent(model.game, model.agent_evaluator(weights), 5).move("5")


@pytest.mark.parametrize(
    ("game", "chosen", "cause"),
    [("pig", {}, "needs an observation of up to"), ("othello", {"width": 20}, "multiple of 16")],
)
def test_a_spatial_network_that_cannot_be_made_says_why(game, chosen, cause, tmp_path):
    with pytest.raises(SparringError, match=cause):
        train(game, out=tmp_path, settings={"network": "spatial", **chosen}, quiet=True)


def test_learning_in_bfloat16_gives_nearly_the_same_gradients(monkeypatch):
    _, module, seen = random_model(4, 5, 3, 1, 1, 2, 16, 1)

    def gradient():
        observations, moves = torch.tensor(seen), torch.zeros((len(seen), 1), dtype=torch.int64)
        loss = sum(each.sum() for each in module.for_moves(observations, moves, observations))
        return torch.autograd.grad(loss, module.stem.weight)[0]

    found = []
    for rough in (False, True):
        monkeypatch.setattr(convolutions, "has_bfloat16", lambda rough=rough: rough)
        found.append(gradient())
    assert 0 < (found[0] - found[1]).norm() < 0.15 * found[0].norm()


@pytest.mark.slow
def test_a_small_go_is_learned_with_the_spatial_network(tmp_path):
    game = load_game("go", size=5, komi=12.5)
    work = {"network": "spatial", "iterations": 8, "moves": 3000, "blocks": 1, "batch_size": 128}
    agent = train(game, out=tmp_path, settings=work, threads=1, quiet=True).agent(simulations=32)
    assert match(game, [agent, "mcts:32"], games=100).scores[0] > 0.7
