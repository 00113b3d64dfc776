"""The examples that self-play makes, and the window that keeps them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import DRAW, LOSS, WIN, Choice, constant, endless, tree_game

from sparring import Position, load_game
from sparring.data import Batch, ReplayBuffer
from sparring.learn.alphazero.in_flight import GamesInFlight
from sparring.learn.alphazero.selfplay import SelfPlaySettings
from sparring.learn.alphazero.window import ReplayWindow
from sparring.learn.workers import WorkerPool
from sparring.play.deadlines import Deadline
from sparring.rules.compiled import rules_of
from sparring.search import Tuning

SETTINGS = SelfPlaySettings(simulations=32, noise=0.2, opening=0, wander=0.3, trace=0.8)


def play(game, moves, slots=1, threads=1, evaluator=None, settings=SETTINGS, self_play=None):
    self_play = self_play or GamesInFlight(rules_of(game), slots, seed=0)
    with WorkerPool(threads) as workers:
        return self_play.play(
            evaluator or constant(game), Tuning(), settings, moves, workers, Deadline()
        )


def test_both_positions_of_a_double_move_are_won_for_the_mover():
    examples, counts = play(tree_game(Choice(0, [DRAW, Choice(0, [LOSS, WIN])])), moves=2)
    assert counts["games"] == 1
    assert examples.value.tolist() == [[1, -1], [1, -1]]
    assert examples.policy.argmax(axis=1).tolist() == [1, 1]


def test_values_run_from_the_mover_on():
    game = tree_game(Choice(1, [Choice(2, [(0.25, 0.5, -1)])]), seats=3)
    assert play(game, moves=2)[0].value.tolist() == [[0.5, -1, 0.25], [-1, 0.25, 0.5]]


def test_every_target_of_a_drawn_game_is_zero():
    game = tree_game(Choice(0, [LOSS, Choice(1, [WIN, Choice(0, [DRAW, LOSS])])]))
    examples, _ = play(game, moves=30, evaluator=constant(game, value=0.7))
    assert len(examples) == 30
    assert not examples.value.any()


def test_a_target_mixes_the_search_value_with_what_followed():
    game = tree_game(Choice(0, [Choice(0, [Choice(0, [WIN])])]))
    examples, _ = play(game, moves=3, settings=SETTINGS._replace(simulations=1, trace=0.5))
    assert examples.value[:, 0].tolist() == [0.25, 0.5, 1]  # only the last search sees the win


def test_the_result_reaches_the_target_of_a_last_move_that_search_has_not_proven():
    game, settings = tree_game(Choice(0, [(-0.8,)] * 6), seats=1), SETTINGS._replace(wander=0.0)
    examples, _ = play(game, moves=1, settings=settings._replace(simulations=2, trace=0.75))
    assert examples.value.tolist() == [[pytest.approx(0.75 * -0.8 + 0.25 * 0)]]


def test_the_policy_target_leans_to_better_values_and_drops_lost_moves():
    going_on = Choice(1, [Choice(0, [DRAW] * 6)] * 6)
    game = tree_game(Choice(0, [LOSS, (0.1, -0.1), going_on]))
    examples, _ = play(
        game, moves=1, settings=SETTINGS._replace(simulations=8, noise=0.0, wander=0.0)
    )
    assert examples.policy[0, :3] == pytest.approx([0, np.e / (1 + np.e), 1 / (1 + np.e)])


def test_a_game_without_an_end_is_cut_short():
    examples, counts = play(endless(max_length=50), moves=120)
    assert (counts["games"], counts["cut_short"], len(examples)) == (2, 2, 100)


def test_unfinished_games_carry_over_without_losing_a_move():
    game = load_game("connect-four")
    self_play, made, played = GamesInFlight(rules_of(game), 16, seed=0), 0, 0
    for threads in (1, 2, 3, 2):
        examples, counts = play(game, 150, threads=threads, self_play=self_play)
        made, played = made + len(examples), played + counts["positions"]
    assert 0 < made == played - len(self_play.pending)


def test_a_game_is_the_same_on_any_thread_and_differs_from_the_others():
    def first_moves(threads):
        self_play = GamesInFlight(rules_of(game), 8, seed=0)
        play(
            game,
            8 * 12,
            threads=threads,
            settings=SETTINGS._replace(opening=30),
            self_play=self_play,
        )
        log = self_play.pending
        return [
            log.key[log.slot == slot][:4].tobytes() + log.policy[log.slot == slot][:4].tobytes()
            for slot in range(8)
        ]

    game = endless(max_length=1000)
    assert first_moves(1) == first_moves(2)
    assert len(set(first_moves(1))) == 8


def test_the_network_gets_full_batches_of_live_games():
    game, sizes = load_game("connect-four"), []

    def evaluator(observations):
        sizes.append(len(observations))
        return constant(game)(observations)

    _, counts = play(game, 4000, 64, evaluator=evaluator, settings=SETTINGS._replace(opening=10))
    assert counts["games"] > 128
    assert np.mean(sizes) >= 48


def examples_of(game, *rows):
    return Batch.stack(
        {
            "key": Position.read(game, text).state,
            "mover": np.int8(len(text) % 2),
            "moves": np.arange(7, dtype=np.uint16),
            "legal": np.ones(7, bool),
            "policy": np.eye(7, dtype=np.float32)[action],
            "value": np.float32([value, -value]),
        }
        for text, action, value in rows
    )


def test_the_window_averages_within_an_iteration_and_replaces_across_them():
    game = load_game("connect-four")
    window = ReplayWindow(rules_of(game), ReplayBuffer(10))
    window.add(examples_of(game, ("1", 0, 1), ("2", 0, 0.5), ("3", 0, 0.25)), keep=10)
    window.add(
        examples_of(game, ("123", 0, 1), ("321", 1, 1), ("123", 1, -1), ("2", 6, -1)), keep=3
    )
    stored = window.buffer.all()
    batch = window.batch(stored[stored.serial.argsort()][1:2])
    assert stored.value[stored.serial.argsort(), 0] == pytest.approx([0.25, 1 / 3, -1])
    assert batch.policy[0, :2] == pytest.approx([1 / 3, 2 / 3], abs=1e-4)


@given(st.lists(st.lists(st.sampled_from("1234567"), min_size=1), max_size=8), st.integers(1, 7))
def test_the_window_holds_the_newest_positions_as_a_dict_would(iterations, keep):
    game, model = load_game("connect-four"), {}
    window = ReplayWindow(rules_of(game), ReplayBuffer(keep))
    for number, texts in enumerate(iterations):
        window.add(examples_of(game, *((text, 0, number) for text in texts)), keep)
        model = {text: value for text, value in model.items() if text not in texts}
        model = dict([*model.items(), *dict.fromkeys(texts, number).items()][-keep:])
        stored = window.buffer.all()
        assert {row.key.tobytes(): row.value[0] for row in stored} == {
            Position.read(game, text).state.tobytes(): value for text, value in model.items()
        }


def test_a_batch_mirrors_the_board_and_the_policy_together():
    game = load_game("connect-four")
    window, examples = ReplayWindow(rules_of(game), ReplayBuffer(1)), examples_of(game, ("1", 1, 1))
    examples.legal[0, 2] = False
    window.add(examples, keep=1)
    batch = window.batch(window.sample(2))
    assert batch.moves[~batch.legal].tolist() == [2, 4]
    assert batch.observation.argmax(axis=1).tolist() == [42 + 0, 42 + 6]
    assert batch.moves[batch.policy == 1].tolist() == [1, 5]
