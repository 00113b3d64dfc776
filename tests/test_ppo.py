"""PPO's arithmetic against torch, and its training on games solved on paper."""

import os
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from test_training import after_iteration, learned
from toys import DRAW, LOSS, WIN, Choice, Die, dealt_nim, nim, tree_game

from sparring import Agent, SparringError, export, load_game, train
from sparring.learn.ppo import ppo
from sparring.learn.ppo.experience import play_episodes
from sparring.learn.ppo.held_out import holds_out_deals, new_games
from sparring.learn.ppo.hyperparameters import PpoSettings
from sparring.learn.ppo.objective import PolicyBatch, policy_gradient
from sparring.learn.training import Interrupted
from sparring.native.streams import new_streams
from sparring.play.choices import (
    choose,
    forcing_noise,
    greedy_noise,
    sampling_noise,
)
from sparring.play.network import NetworkPlayer
from sparring.rules.compiled import rules_of

BOUNDS = np.array([0, 2, 5, 9])


def untrained(game):
    model = PpoSettings.choose(game, 1, {"minutes": 1, "learner": "ppo"}).model(game)
    evaluator = model.learning_evaluator(model.new_module(0), "cpu")
    return NetworkPlayer(game, [evaluator], model.sequential, deterministic=False)


@given(st.integers(0, 2**32))
def test_the_gradient_is_that_of_the_clipped_loss(seed):
    random, rows, bonus = np.random.default_rng(seed), 20, np.float32([0.3, 0, 0.1])
    logits, legal = random.normal(size=(rows, 9)).astype(np.float32), random.random((rows, 9)) < 0.7
    legal[:, BOUNDS[:-1]] = True
    played = choose(logits, sampling_noise(legal, new_streams(rows, seed)), legal, BOUNDS)
    matters, advantage = random.random((rows, 3)) < 0.7, random.normal(size=rows).astype(np.float32)
    before = (played.log_probability * matters).sum(axis=1)
    logits += random.normal(scale=0.3, size=logits.shape)
    batch = PolicyBatch(legal, played.move, matters, before, advantage)
    slopes, loss = policy_gradient(logits, batch, BOUNDS, bonus, 0.2)

    tensor, counted = torch.tensor(logits, requires_grad=True), torch.tensor(matters).T
    masked = tensor.masked_fill(~torch.tensor(legal), -1e9).split([2, 3, 4], dim=1)
    parts = [torch.distributions.Categorical(logits=each) for each in masked]
    logs = torch.stack(
        [p.log_prob(torch.tensor(m)) for p, m in zip(parts, played.move.T, strict=True)]
    )
    ratio = ((logs * counted).sum(dim=0) - torch.tensor(before)).exp()
    gain = torch.tensor(advantage)
    expected = -torch.minimum(ratio * gain, ratio.clamp(0.8, 1.2) * gain).sum()
    entropy = torch.tensor(bonus) @ (torch.stack([part.entropy() for part in parts]) * counted)
    (expected - entropy.sum()).backward()
    assert loss == pytest.approx(expected.item(), abs=1e-3)
    assert slopes == pytest.approx(tensor.grad.numpy(), abs=1e-4)


def test_samples_follow_the_softmax_of_the_legal_logits():
    rows, odds = 40_000, np.array([1, 3, 1, 1e9, 4, 1, 2, 3, 4])
    logits, legal = np.tile(np.log(odds, dtype=np.float32), (rows, 1)), np.tile(odds < 9, (rows, 1))
    played = choose(logits, sampling_noise(legal, new_streams(rows, 0)), legal, BOUNDS)
    shares = np.bincount((played.move + BOUNDS[:-1]).ravel()) / rows
    assert shares == pytest.approx([0.25, 0.75, 0.2, 0, 0.8, 0.1, 0.2, 0.3, 0.4], abs=0.01)
    assert played.greedy.mean(axis=0) == pytest.approx([0.75, 0.8, 0.4], abs=0.01)
    assert choose(logits, greedy_noise(legal), legal, BOUNDS).move[0].tolist() == [1, 2, 3]


def test_a_decoded_message_has_the_same_probability_when_it_is_learned_from():
    game = load_game("negotiation", preset="paper")
    player, rules = untrained(game), rules_of(game)
    step = play_episodes(player, new_games(rules, 50, 0)).steps[1]
    seen, noise = rules.observe(step.state, step.mover), forcing_noise(step.move, game.bounds)
    logits = player.evaluators[0](seen, noise)[0]
    again = choose(logits, noise, step.legal, game.bounds)
    assert again.log_probability == pytest.approx(step.log_probability, abs=1e-5)


def test_each_move_is_matched_with_its_own_game_as_the_batch_shrinks():
    game = dealt_nim()
    episodes = play_episodes(untrained(game), new_games(rules_of(game), 300, 0))
    sizes = list(map(len, episodes.steps))
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] == 300 > 10 * sizes[-1]
    for number in range(300):
        moves = [row for step in episodes.steps for row in step[step.game == number]]
        assert sum(row.move[0] + 1 for row in moves) == moves[0].state.view(np.int32)[0]
        assert episodes.scores[number, moves[-1].mover] == 1


def test_no_deal_is_both_trained_on_and_evaluated_on():
    rules = rules_of(load_game("negotiation", items=2, most=3))  # about 200,000 deals
    trained, tested = (
        {state.tobytes() for state in new_games(rules, 50_000, 1, held_out=held_out).state}
        for held_out in (False, True)
    )
    assert len(tested) > 5000
    assert not trained & tested
    assert not holds_out_deals(rules_of(dealt_nim()))


@pytest.mark.parametrize("settings", [{}, {"shared": False}, {"method": "reinforce"}], ids=str)
@pytest.mark.parametrize(
    ("root", "seats", "move"),
    [
        (Choice(0, [DRAW, Die([LOSS] * 5 + [WIN])]), 2, "1"),
        (Choice(0, [DRAW, Choice(0, [LOSS, WIN]), Choice(1, [LOSS, WIN])]), 2, "2"),
        (Choice(0, [Choice(1, [(1, 0, 0), (-1, 1, 0)]), (0.3, 0.3, 0.4)]), 3, "2"),
    ],
)
@pytest.mark.slow
def test_each_seat_learns_to_play_for_itself(tmp_path, root, seats, move, settings):
    settings = {"learner": "ppo", "iterations": 120, "moves": 300, "width": 16, **settings}
    training = train(tree_game(root, seats), out=tmp_path, settings=settings, quiet=True)
    analysis = training.agent(simulations=0).analyze()
    assert analysis.move == move
    assert sum(analysis.policy.values()) == pytest.approx(1)


@pytest.mark.slow
def test_ppo_learns_nim_with_a_critic(tmp_path):
    game = replace(nim(10), hidden=True)
    training = train(
        game,
        out=tmp_path,
        settings={"learner": "ppo", "iterations": 200, "moves": 1000},
        quiet=True,
    )
    assert list(training.evaluation) == ["random", "exploitability"]
    assert [training.agent().move(moves) for moves in ("", "21", "22", "23")] == [
        "2",
        "3",
        "2",
        "1",
    ]


def test_without_a_critic_the_value_loss_counts_once(tmp_path, monkeypatch):
    seen, losses = [], ppo.Ppo._losses
    monkeypatch.setattr(ppo, "policy_gradient", lambda logits, *_: (0 * logits, 0.0))
    monkeypatch.setattr(ppo.Ppo, "_losses", lambda *a: seen.append(losses(*a)) or seen[-1])
    settings = {"learner": "ppo", "iterations": 1, "moves": 100}
    train("tic-tac-toe", out=tmp_path, settings=settings, quiet=True)
    minimised, _, reported = seen[-1]
    assert minimised.item() == pytest.approx(reported)
    assert reported > 1


def test_search_can_use_a_network_that_ppo_trained(tmp_path):
    settings = {"learner": "ppo", "iterations": 2}
    train("tic-tac-toe", out=tmp_path, settings=settings, quiet=True)
    assert Agent.load(tmp_path).analyze("1425").proven


def test_a_run_that_is_stopped_and_resumed_gives_the_same_weights(tmp_path, monkeypatch):
    def run(name):
        settings = {"iterations": 4, "moves": 3000, "shared": False}
        return train("negotiation", out=tmp_path / name, settings=settings, threads=2, quiet=True)

    whole = learned(run("whole").run)
    after_iteration(monkeypatch, 2, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(Interrupted):
        run("stopped")
    assert learned(run("stopped").run) == whole
    assert set(whole[1][0]["parts"]) == {"accept", "proposal", "message"}

    with pytest.raises(SparringError, match="--seat 0 to 1"):
        export(tmp_path / "whole", tmp_path / "seat.onnx")
    export(tmp_path / "whole", tmp_path / "seat.onnx", seat=1)
