"""The `armada` game, and the models that learn it."""

import numpy as np
import pytest
import torch

from sparring import Position, SparringError, load_game, match, train
from sparring.apps.armada.episodes import SURVIVES, log_episodes, one_for_each_phase
from sparring.apps.armada.joust_task import train_lifetime
from sparring.apps.armada.lifetime import LifetimeModel
from sparring.apps.armada.scenario import Attack, Defender, Scenario, read_pool, read_tokens
from sparring.apps.armada.tabletop import lay_out, with_pool
from sparring.data import Batch
from sparring.games.armada import layout, rules
from sparring.games.armada.sheets import built_in_ships
from sparring.games.armada.ships import find_ship
from sparring.learn.agent import find_player
from sparring.nets.novelty import Novelty
from sparring.nets.optimizer import Optimizer
from sparring.rules.compiled import rules_of
from sparring.rules.plain import PlainState


def fields(position):
    return PlainState(position.game.dtype, position.state)


def duel(first, second, distance="close", **options):
    game = load_game("armada", first=first, second=second, range=distance, **{"arcs": 1} | options)
    return Position.read(game, "1")


def rolled(position, dice, *moves):
    position = with_pool(position, read_pool(dice))
    for move in moves:
        position = position.play(move)
    return position


def heuristic_plays(position):
    player, moves = find_player(position.game, "heuristic"), []
    while position.mover >= 0 and fields(position).phase != layout.FIRING:
        [action] = player.act(Batch(state=[position.state], ply=[0]))
        moves.append(position.text_of(action))
        position = position.after(action)
    return moves


def test_dice_are_gathered_by_range_and_obstruction_takes_one():
    for distance, dice in [("close", [3, 2, 3]), ("medium", [3, 2, 0]), ("long", [3, 0, 0])]:
        assert fields(duel("isd i:front", "cr90 a:front", distance)).unrolled.tolist() == dice
    blocked = duel("isd i:front", "cr90 a:front", "medium", obstructed=True)
    assert list(blocked.moves) == ["remove-red", "remove-blue"]
    assert fields(blocked.play("blue")).unrolled.tolist() == [3, 1, 0]


def test_an_accuracy_locks_one_particular_token():
    position = rolled(
        duel("isd ii:front", "isd ii:front"), "red accuracy, red hit", "lock redirect"
    )
    assert "spend-green-redirect" in position.moves
    position = rolled(duel("isd ii:front", "isd ii:front"), "red accuracy, red hit", "lock brace")
    assert "spend-green-brace" not in position.moves


def test_brace_comes_before_redirect_and_tokens_wear_and_ready():
    start = duel("isd ii:front", "victory ii:front", joust=True, arcs=2)
    moves = ("brace", "redirect", "done", "move 3 to left")
    after = rolled(start, "4 red double, blue hit", *moves)
    assert (fields(after).shields[1].tolist(), fields(after).hull[1]) == ([1, 3, 1, 0], 8)
    after = rolled(after, "red hit", "red brace", "done")
    assert (fields(after).round, fields(after).tokens[1, :2].tolist()) == (1, [[0, 0], [2, 0]])


def test_evading_a_second_die_of_a_larger_ship_costs_the_token():
    position = rolled(
        duel("isd ii:front", "cr90 a:front", "long"), "2 red double", "evade", "double"
    )
    assert fields(position.play("done")).tokens[1, rules.EVADE].tolist() == [1, 1]
    both = fields(position.play("double"))
    assert (both.tokens[1, rules.EVADE].tolist(), both.pool.sum()) == ([1, 0], 0)


def test_a_destroyed_ship_still_fires_its_salvo_and_that_cannot_be_answered():
    start = duel("venator i:front", "munificent comms:front")
    salvo = rolled(start, "5 red double", "salvo", "done")
    assert (fields(salvo).hull[1], salvo.mover, fields(salvo).unrolled.tolist()) == (
        0,
        1,
        [2, 0, 0],
    )
    answer = rolled(salvo, "red hit")
    assert "spend-green-salvo" not in answer.moves
    assert (answer.play("done").over, answer.play("done").scores) == (True, [1, -1])


@pytest.mark.parametrize(
    ("card", "unrolled"), [(rules.MUNITIONS, 1), (rules.BLINDED, 0), (rules.STRUCTURAL, 0)]
)
def test_a_faceup_card_leaves_the_real_deck_and_hinders_its_ship(card, unrolled):
    hit = rolled(duel("isd ii:front", "victory ii:front"), "4 blue crit", "done")
    assert hit.turn.odds[0] == pytest.approx(np.divide(rules.COPIES, 52))
    answer = hit.after(card)
    assert fields(answer).picks == unrolled
    assert fields(answer).hull[1] == 7 - (card == rules.STRUCTURAL)
    back = rolled(answer, "5 blue crit, blue accuracy")
    assert (back.mover == 0) == (card == rules.BLINDED)
    back = back.play("done") if back.mover else back
    assert back.play("done").turn.odds[0, card] == pytest.approx((rules.COPIES[card] - 1) / 51)


def test_the_heuristic_keeps_a_red_token_unless_the_attack_would_kill():
    start = duel("isd ii:front", "mc80 battle:front", joust=True)
    fields(start).tokens[1] = read_tokens("red brace, redirect")
    moves = heuristic_plays(rolled(start, "4 red double"))
    assert moves == ["spend-green-redirect", "done", "move-2-to-right"]
    fields(start).hull[1] = 1
    assert heuristic_plays(rolled(start, "4 red double"))[0] == "spend-red-brace"
    locking = rolled(duel("isd ii:front", "isd ii:front"), "4 red double, blue accuracy")
    assert heuristic_plays(locking)[0] == "lock-green-brace"


def test_the_heuristic_beats_random_play():
    assert match("armada", ["heuristic", "random"], 2000).intervals[0][0] > 0.53


def test_the_encoding_is_read_by_name():
    position = rolled(
        duel("isd ii:front", "cr90 a:front"), "2 red crit, blue accuracy", "lock evade"
    )
    [seen] = position.game.by_section(rules_of(position.game).observe(position.state[None], 1))
    assert seen["hull"].sum(axis=1).tolist() == [4, 11]
    assert (seen["dice"][0, 2], seen["locked"][rules.EVADE, rules.GREEN]) == (2, 1)
    assert layout.PHASES[seen["phase"].argmax()] == "defend"
    assert position.turn.legal[0, layout.ACTIONS["token"]].sum() == 2


def test_held_out_pairs_are_never_trained_on():
    def pairs(which):
        compiled = rules_of(load_game("armada", pairs=which))
        states = compiled.step(compiled.starts(20_000), np.arange(20_000))
        return set(map(tuple, compiled.game.records(states)["ship"].tolist()))

    trained, held = pairs("training"), pairs("held-out")
    assert not trained & held
    assert {second for _, second in held} == {second for _, second in trained} == set(range(66))


def test_logs_have_the_chance_of_a_random_action_and_one_sample_for_each_phase():
    game = load_game("armada", joust=True)
    player = find_player(game, "heuristic")
    for randomness, least, most in [(0, 0, 0), (0.5, 0.1, 0.5)]:
        rows = log_episodes(game, player, 500, randomness, 0)
        assert (
            least
            <= (player.act(Batch(state=rows.state, ply=rows.episode * 0)) != rows.action).mean()
            <= most
        )
    assert set(rows.lifetime) == set(range(SURVIVES + 1))
    samples = one_for_each_phase(game, rows, np.random.default_rng(0))
    locking = game.records(samples.state)["phase"] == layout.LOCK
    assert len(set(zip(samples.episode, locking, strict=True))) == len(samples) > 500
    assert samples.weight[locking].sum() == (game.records(rows.state)["phase"] == layout.LOCK).sum()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lifetime")
    train_lifetime(out=folder, threads=2, settings={"iterations": 30, "moves": 1})
    return LifetimeModel.load(folder), folder


def lifetime(model, dice, move, fire="gladiator i:left:close", defender="victory ii", **state):
    """The expected round of destruction, with survival as a seventh."""
    ships = built_in_ships()
    attacks = (Attack.read(ships, fire),)
    start = lay_out(
        Scenario(Defender.read(find_ship(ships, defender), **state), attacks, 6), attacks
    )
    position = with_pool(start, read_pool(dice), read_tokens("none"))
    return model[0].predict(position.state[None], np.array(position.moves[position.name(move)]))[
        0
    ] @ np.arange(7)


@pytest.mark.slow
def test_the_model_knows_which_defence_saves_the_ship(model):
    dying = {"damage": 5, "shields": "0"}
    nothing = lifetime(model, "4 black hit", "done", **dying)
    assert lifetime(model, "4 black hit", "brace", **dying) > nothing
    assert lifetime(model, "4 black hit", "redirect", **dying) > nothing
    assert lifetime(model, "3 black hit", "done", **dying) < lifetime(
        model, "2 black hit", "done", **dying
    )


def test_the_model_orders_attacks_by_their_danger(model):
    rounds = [
        lifetime(model, "4 black hitcrit", "done", damage=7),
        lifetime(model, "4 black hitcrit", "done"),
        lifetime(model, "4 black blank", "done"),
        lifetime(model, "2 red blank", "done", fire="gladiator i:front:long"),
    ]
    assert rounds == sorted(rounds)


def test_advice_has_the_models_estimate_and_only_that_for_a_huge_ship(model, sparring):
    def advise(*arguments):
        flags = ("--attack=isd ii:front:close", "--dice=4 red double", "--run", model[1])
        code, output, errors = sparring("armada", "advise", *flags, *arguments)
        assert code == 0, errors
        return output.splitlines()[2].split()[:3]

    def kill_and_estimate(*arguments):
        return [float(cell[:-1]) for cell in advise("--defender=victory ii", *arguments)[::2]]

    # So far apart that no one estimate is near both, nor one that ignores the rounds.
    safe, doomed = kill_and_estimate("--rounds=1"), kill_and_estimate("--rounds=6")
    assert (safe[0], doomed[0]) == pytest.approx((0, 100), abs=1)
    assert (safe[1], doomed[1]) == pytest.approx((0, 100), abs=20)
    assert advise("--defender=executor i", "--rounds=3")[:2] == ["-", "-"]


def test_the_model_is_not_asked_about_an_ignition_attack(model, sparring):
    flags = ("--attack=onager testbed:special:extreme:targeting=long", "--dice=red hit")
    code, _, errors = sparring("armada", "advise", *flags, "--defender=cr90 a", "--run", model[1])
    assert (code, "Leave out --run" in errors) == (2, True)


def test_novelty_falls_on_what_has_been_seen():
    game = load_game("armada")
    rows = log_episodes(game, find_player(game, "random"), 40, 0, 0)
    everything = rules_of(game).observe(rows.state, 0)
    novelty = Novelty(everything)
    (seen, unseen) = (everything[rows.episode % 2 == n] for n in (0, 1))
    before, optimizer = novelty(torch.tensor(seen)).mean().item(), Optimizer(novelty)
    for _ in range(200):
        gradients = torch.autograd.grad(novelty(torch.tensor(seen)).mean(), optimizer.parameters)
        optimizer.step([gradients], 0.003)
    after, elsewhere = (novelty(torch.tensor(some)).mean().item() for some in (seen, unseen))
    assert after < before / 10
    assert after < elsewhere / 5


@pytest.mark.parametrize("settings", [{}, {"learner": "ppo", "novelty": 0.1}], ids=str)
def test_the_game_trains_and_can_be_played(settings, sparring, tmp_path):
    settings = {"iterations": 2, "moves": 2000, **settings}
    training = train("armada", out=tmp_path / "run", settings=settings, quiet=True)
    assert {"random", "heuristic"} <= set(training.evaluation)
    code, output, _ = sparring("play", training.run, "--simulations", 10, typed="fire\ndone\n" * 3)
    assert code == 0
    assert "Seat 1" in output


def test_a_first_ship_without_dice_is_refused():
    with pytest.raises(SparringError, match="no dice"):
        load_game("armada", first="gr-75 medium")
