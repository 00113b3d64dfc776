"""Chess against published perft counts and python-chess."""

import dataclasses
import random
import re

import chess
import numpy as np
import pytest

from sparring import Position, SparringError
from sparring.games.chess import game, san
from sparring.rules.board import board_of, steps_of
from sparring.rules.perft import perft

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -"
PERFT = {
    chess.STARTING_FEN: [20, 400, 8902, 197281, 4865609],
    KIWIPETE: [48, 2039, 97862, 4085603],
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -": [14, 191, 2812, 43238, 674624],
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1": [6, 264, 9467, 422333],
    "r2q1rk1/pP1p2pp/Q4n2/bbp1p3/Np6/1B3NBn/pPPP1PPP/R3K2R b KQ - 0 1": [6, 264, 9467, 422333],
    "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8": [44, 1486, 62379, 2103487],
    "r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10": [46, 2079, 89890],
}
PAWN_OR_BISHOP = "4k3/8/8/8/8/2n5/1P1B4/4K3 w - -"
PROMOTION = "3rk3/4P3/8/8/8/8/8/4K3 w - -"


def read(text=""):
    return Position.read(game, text)


def scores_of(board):
    """None while the game goes on."""
    if board.is_checkmate():
        return [-1, 1] if board.turn == chess.WHITE else [1, -1]
    stuck = board.is_stalemate() or board.is_insufficient_material()
    return [0, 0] if stuck or board.halfmove_clock >= 100 or board.is_repetition(3) else None


def random_game(fen, seed, undoing=0.0):
    """Each position here and in python-chess, with the move played from it."""
    position, board, luck = read(fen), chess.Board(fen), random.Random(seed)
    while scores_of(board) is None:
        move = luck.choice(list(board.legal_moves))
        if len(board.move_stack) > 1 and luck.random() < undoing:
            last = board.move_stack[-2]
            back = chess.Move(last.to_square, last.from_square)
            move = back if board.is_legal(back) else move
        yield position, board, move
        position = position.play(move.uci())
        board.push(move)
    yield position, board, None


@pytest.mark.parametrize(("fen", "counts"), PERFT.items())
def test_published_perft(fen, counts):
    assert [perft(read(fen), depth + 1) for depth in range(len(counts))] == counts


@pytest.mark.parametrize("undoing", [0, 0.6])
@pytest.mark.parametrize(("seed", "fen"), list(enumerate(PERFT)))
def test_random_games_agree_with_python_chess(seed, fen, undoing):
    for position, board, move in random_game(fen, seed, undoing):
        assert position.text == board.fen() == read(board.fen(en_passant="fen")).text
        assert position.over == (move is None)
        if move:
            assert set(position.moves) == {legal.uci() for legal in board.legal_moves}
            assert san(position, move.uci()) == board.san(move)
            assert position.name(board.san(move)) == move.uci()
    assert position.scores == scores_of(board)


@pytest.mark.parametrize(
    "fen",
    [
        *PERFT,
        PAWN_OR_BISHOP,
        PROMOTION,
        "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - -",  # 218 moves
        "6k1/8/8/8/1Q1B4/8/3B4/4K3 w - -",  # B4c3 is not b4c3
        "8/8/8/2k5/3Pp3/8/8/4K3 b - d3",  # en passant takes the checking pawn
        "8/8/8/8/k2Pp2Q/8/8/4K3 b - d3",  # and here would uncover a check
    ],
)
def test_every_move_is_written_and_read(fen):
    position, board = read(fen), chess.Board(fen)
    assert len(position.moves) == board.legal_moves.count()
    for move in board.legal_moves:
        assert san(position, move.uci()) == board.san(move)
        assert position.name(board.san(move)) == position.name(board.lan(move)) == move.uci()


def test_a_whole_game_is_read_from_its_moves():
    *_, (position, board, _) = random_game(chess.STARTING_FEN, 11, undoing=0.5)
    numbered = chess.Board().variation_san(board.move_stack)
    for text in (numbered, numbered.replace(". ", "."), " ".join(map(str, board.move_stack))):
        assert np.array_equal(read(text).state, position.state)


@pytest.mark.parametrize(
    ("fen", "typed", "meant"),
    [
        (PAWN_OR_BISHOP, "bxc3", ["b2c3"]),
        (PAWN_OR_BISHOP, "Bxc3", ["d2c3"]),
        (PAWN_OR_BISHOP, "be3", ["d2e3"]),
        (PAWN_OR_BISHOP, "B2B4", ["b2b4"]),
        (PAWN_OR_BISHOP, "B4", ["b2b4"]),
        (PAWN_OR_BISHOP, "c3", []),
        (PAWN_OR_BISHOP, "Bxe3", []),
        (PAWN_OR_BISHOP.replace("1P1B", "3B"), "bxc3", []),
        (PAWN_OR_BISHOP.replace("1P1B", "1P2"), "Bxc3", []),
        (KIWIPETE, "0-0", ["e1g1"]),
        (KIWIPETE, "o-o-o!?", ["e1c1"]),
        (KIWIPETE, "Kg1", []),
        (KIWIPETE, "NXF7", ["e5f7"]),
        (KIWIPETE, "", []),
        (PROMOTION, "exd8n", ["e7d8n"]),
        (PROMOTION, "exd8=K", []),
        (PROMOTION, "e7d8", ["e7d8b", "e7d8n", "e7d8q", "e7d8r"]),
    ],
)
def test_typed_moves(fen, typed, meant):
    assert sorted(read(fen).find(typed)) == meant


def test_an_ambiguous_move_names_the_choices():
    with pytest.raises(SparringError, match=r"Move 5 cannot be 'Nd2': it could be \w+d2 or \w+d2"):
        read("1. d4 d5 2. Nf3 Nf6 3. Nd2")


def test_find_actions_excludes_match_move():
    with pytest.raises(SparringError, match="in place of `match_move`"):
        dataclasses.replace(game, match_move=str.__eq__)


@pytest.mark.parametrize(
    ("fen", "moves", "scores"),
    [
        ("", "f3 e5 g4 Qh4#", [-1, 1]),
        ("7k/8/6K1/8/8/8/8/5Q2 w - -", "Qf7", [0, 0]),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 99 80", "Qf2", [0, 0]),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 99 80", "Qf8", [1, -1]),
        ("7k/8/8/8/8/8/1r6/KN6 w - -", "Kxb2", [0, 0]),
        ("5b1k/8/8/8/8/8/1r6/K1B5 w - -", "Kxb2", [0, 0]),
        ("4b2k/8/8/8/8/8/1r6/K1B5 w - -", "Kxb2", None),
        ("7k/8/8/8/8/8/1r6/KNN5 w - -", "Kxb2", None),
        ("", "Nf3 Nf6 Ng1 Ng8 " * 2, [0, 0]),
        # The first position had a right to castle, or to take en passant, so it is another one.
        ("r3k3/8/8/8/8/8/8/4K2R w K -", "Rh2 Ra7 Rh1 Ra8 " * 2 + "Rh2", [0, 0]),
        ("4k3/8/8/3pP3/8/8/8/4K3 w - d6", "Ke2 Ke7 Ke1 Ke8 " * 2 + "Ke2", [0, 0]),
        # A pinned pawn has no such right.
        ("3kr3/8/8/3pP3/8/8/8/4K3 w - d6", "Ke2 Kd7 Ke1 Kd8 " * 2, [0, 0]),
        # Two rooks that change places repeat a position. A rook and a queen do not.
        ("6k1/8/8/8/8/8/8/RR2K3 w - -", "a1a2 Kf8 b1a1 Kf7 a2b2 Kg7 b2b1 Kg8 " * 2, [0, 0]),
        ("3k4/8/8/8/8/8/8/RQ5K w - -", "a1a2 Ke8 b1a1 Ke7 a2b2 Kd7 b2b1 Kd8 " * 2, None),
    ],
)
def test_endings(fen, moves, scores):
    position = read(fen)
    for move in moves.split():
        position = position.play(move)
    assert (position.scores if position.over else None) == scores


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("4k3/8/8/8/8/8/8/4K3 w", "Give FEN"),
        ("4k3/8/8/8/8/8/4K3 w - -", "7 ranks"),
        ("4k3/8/8/8/8/8/7/4K3 w - -", "Rank 2 has 7 squares"),
        ("4k3/8/8/8/8/8/8/4K2X w - -", "'X' is neither"),
        ("4k3/8/8/8/8/8/8/4K3 x - -", "w or b"),
        ("8/8/8/8/8/8/8/4K3 w - -", "Black has 0 kings"),
        ("4k2P/8/8/8/8/8/8/4K3 w - -", "pawn cannot be on rank 8"),
        ("4k3/8/8/8/8/8/PPPPPPPP/QQ2K3 w - -", "White has over 8 pawns and promoted"),
        ("4k3/4R3/8/8/8/8/8/4K3 w - -", "Black is in check, but is not to move"),
        ("8/8/8/8/8/8/4k3/4K3 b - -", "White is in check, but is not to move"),
        ("4k3/8/3N1N2/8/8/8/8/4K3 b - -", "all the checks"),
        ("R3k2R/8/8/8/8/8/4Q3/4K3 b - -", "all the checks"),
        ("4k3/8/8/8/8/8/8/4K2R w Q -", "king on e1 and rook on a1"),
        ("4k3/8/8/8/8/8/8/4K2R w H -", "some of KQkq"),
        ("4k3/8/8/8/8/8/8/4K2R w - e3", "on rank 6"),
        ("4k3/8/8/8/8/8/8/4K2R w - e6", "No pawn can have just passed"),
        ("4k3/8/8/8/8/8/8/4K2R w - - -1 1", "halfmove clock and move number"),
        ("4k3/8/8/8/8/8/8/4K2R w - - 300 1", "at most 150"),
        ("4k3/8/8/8/8/8/8/4K2R w - - 0 40000", "at most 9999"),
    ],
)
def test_an_impossible_position_names_the_cause(fen, cause):
    with pytest.raises(SparringError, match=re.escape(cause)):
        read(fen)


def test_epd_operations_are_skipped():
    assert read(f'{KIWIPETE} bm Bxa6; id "two";').text == f"{KIWIPETE} 0 1"


def test_both_colours_see_and_move_alike():
    for position, board, move in random_game(KIWIPETE, 3):
        if move and not board.is_repetition(2):
            mirrored = read(board.mirror().fen())
            assert np.array_equal(position.observation, mirrored.observation)
            assert sorted(position.moves.values()) == sorted(mirrored.moves.values())


def test_the_planes():
    board = chess.Board("r3k3/8/8/3pP3/8/8/8/4K2R w Kq d6")
    sides = chess.WHITE, chess.BLACK
    pieces = [board.pieces(kind, side) for side in sides for kind in chess.PIECE_TYPES]
    attacked = [[s for s in chess.SQUARES if board.is_attacked_by(side, s)] for side in sides]
    expected = [*map(list, pieces), *attacked, [chess.H1, chess.A8], [chess.D6], [], []]
    assert [np.flatnonzero(plane).tolist() for plane in read(board.fen()).observation] == expected
    quiet, repeats = read("Nf3 Nf6 Ng1 Ng8").observation[16:]
    assert np.allclose(quiet, 0.04)
    assert np.all(repeats == 1)


@pytest.mark.parametrize(
    ("fen", "move", "place"),
    [
        ("", "e4", (1, 1, 4)),
        ("e4", "Nf6", (63, 0, 6)),
        (KIWIPETE, "O-O", (15, 0, 4)),
        (PROMOTION, "exd8=Q", (49, 6, 4)),
        (PROMOTION, "exd8=R", (70, 6, 4)),
    ],
)
def test_an_action_is_a_plane_and_the_square_left(fen, move, place):
    [action] = read(fen).actions(move)
    assert np.unravel_index(action, (73, 8, 8)) == place


def test_the_grid():
    board = board_of(read("e4"), game.grid)
    assert steps_of(read("e4"), game.grid, ["g8f6"], board.shape) == {"g8f6": [[(0, 6), (2, 5)]]}
    assert (board.marks[0][6], game.grid.names[0][6]) == ("♞", "g8")
