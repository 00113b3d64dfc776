"""Dice and exact odds, against known answers, the game itself, and sums done on paper."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from armada_figures import simulate
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring import load_game
from sparring.apps.armada.advice import advise
from sparring.apps.armada.effects import AttackGraph, dice_effects
from sparring.apps.armada.pools import pool_odds
from sparring.apps.armada.problem import TooBigError
from sparring.apps.armada.rolls import Reader, rolls_of
from sparring.apps.armada.scenario import Attack, Defender, Scenario, read_pool, read_tokens
from sparring.apps.armada.solver import Solver, solve
from sparring.apps.armada.tabletop import AttackValues, lay_out, with_pool
from sparring.apps.armada.upgrades import find_effect
from sparring.games.armada import layout
from sparring.games.armada.dice import CLOSE, EXTREME
from sparring.games.armada.sheets import built_in_ships
from sparring.games.armada.ships import Ship, find_ship
from sparring.learn.agent import find_player
from sparring.rules.compiled import rules_of

SHIPS = built_in_ships()


def scenario(defender, *attacks, zone="front", rounds=1, criticals=True, **state):
    read = tuple(Attack.read(SHIPS, text) for text in attacks)
    return Scenario(
        Defender.read(find_ship(SHIPS, defender), zone, **state), read, rounds, criticals
    )


def ship(hull=1, shields=(0, 0, 0, 0), tokens=(0,) * 6, dice=(0, 0, 0), size=0):
    return Ship("Test", "", size, hull, (*shields, 0, 0), tokens, (dice,) * 7)


def attack(dice, *upgrades, distance=0, obstructed=False, size=0):
    arc, targeting = ("special", CLOSE) if distance == EXTREME else ("front", None)
    made = Attack(ship(dice=dice, size=size), arc, distance, obstructed, targeting=targeting)
    return made.having(map(find_effect, upgrades))


def chance(defender, *attacks, rounds=1, criticals=False, **state):
    return solve(
        Scenario(Defender.read(defender, **state), attacks, rounds, criticals)
    ).kill_probability


@pytest.mark.parametrize(
    ("counts", "mean", "crit"),
    [
        ((2, 0, 0), 1.5, 0.4375),
        ((0, 0, 4), 4, 0.68359375),
        ((4, 4, 0), 6, 0.89988708),
        ((3, 2, 3), 6.75, 0.89988708),
    ],
)
def test_pools_have_their_known_means_and_crits(counts, mean, crit):
    odds = pool_odds(counts)
    assert (odds.mean, odds.crit, sum(odds.damage)) == pytest.approx((mean, crit, 1), abs=1e-8)


def test_a_pools_distribution_is_that_of_all_its_rolls():
    red, blue, black = [0, 0, 0, 1, 1, 1, 1, 2], [0, 0, 1, 1, 1, 1, 1, 1], [0, 0, 1, 1, 1, 1, 2, 2]
    counts = np.bincount(list(map(sum, product(red, red, blue, black))))
    assert pool_odds((2, 1, 1)).damage == pytest.approx(counts / 8**4)


@pytest.mark.parametrize(
    ("tokens", "distance", "mean"),
    [((1, 0, 0, 0, 0, 0), 0, 11 / 8), ((0, 0, 1, 0, 0, 0), 2, 249 / 256)],
)
def test_three_red_dice_braced_or_evaded_have_their_known_means(tokens, distance, mean):
    """Those figures ignore accuracies, so the defender has enough tokens to outlast any."""
    plenty, fire = tuple(4 * count for count in tokens), attack((3, 0, 0), distance=distance)
    assert sum(chance(ship(hull, tokens=plenty), fire) for hull in range(1, 7)) == pytest.approx(
        mean
    )


def test_ordnance_experts_reach_their_known_mean():
    fire = attack((0, 0, 4), "ordnance")
    graph = AttackGraph(fire, dice_effects(fire), Reader(0, True, 0))
    values = np.zeros((graph.size, 1))
    for leaf, node in graph.leaves.items():
        values[node] = leaf.meaning.choices[0][0].damage
    assert graph.value(values) == pytest.approx([633 / 128])


@pytest.mark.parametrize(
    ("defender", "fire", "rounds", "expected"),
    [
        (ship(), attack((0, 1, 0), "dial"), 1, 1 - 1 / 16),
        (ship(), attack((0, 1, 0), "token"), 1, 1 - 1 / 16),
        (ship(), attack((0, 1, 0), "dial", "token"), 1, 1 - 1 / 64),
        (ship(), attack((1, 0, 1), obstructed=True), 1, 6 / 8),  # the red die goes
        (ship(), attack((1, 0, 0), "external", obstructed=True), 1, 0),  # no dice, so no attack
        (ship(6), attack((0, 0, 1), "external"), 1, 1 / 64),
        (ship(8), attack((0, 0, 1), "external"), 2, 1 / 256),  # only once
        (ship(3), attack((1, 0, 0), "external", distance=1), 1, 0),  # only at close range
        (ship(), attack((1, 1, 0), "leading"), 1, 1 - 1 / 4 * (3 / 8) ** 2),
        # Without H9, the scatter is locked only by one accuracy beside one hit: 3/8.
        (ship(tokens=(0, 0, 0, 0, 1, 0)), attack((0, 2, 0), "h9"), 1, 1 - 1 / 16),
        (ship(tokens=(0, 0, 0, 0, 1, 0)), attack((0, 2, 0), "ecm"), 1, 0),
        (ship(tokens=(0, 0, 0, 0, 1, 0)), attack((0, 2, 0), "ecm"), 2, (3 / 8) ** 2),
        (ship(1, (0, 2, 2, 0), (0, 1, 0, 0, 0, 0)), attack((0, 0, 1)), 1, 0),
        (ship(1, (0, 2, 2, 0), (0, 1, 0, 0, 0, 0)), attack((0, 0, 1), "xi7"), 1, 1 / 4),
    ],
)
def test_effects_do_what_a_sum_on_paper_says(defender, fire, rounds, expected):
    assert chance(defender, fire, rounds=rounds) == pytest.approx(expected)


def test_speed_0_spends_nothing_and_structural_damage_finishes_a_ship():
    scattering = ship(tokens=(0, 0, 0, 0, 1, 0))
    assert chance(scattering, attack((0, 0, 1)), halted=True) == pytest.approx(3 / 4)
    assert chance(ship(2), attack((0, 1, 0)), criticals=True) == pytest.approx(1 / 4 * 8 / 52)
    assert chance(ship(2, tokens=(0, 0, 0, 1, 0, 0)), attack((0, 1, 0)), criticals=True) == 0


def test_the_published_answers(data):
    for case in json.loads((data / "armada/joust-answers.json").read_text()):
        question = scenario(
            case["defender"],
            *case["attacks"],
            zone=case["zone"],
            rounds=case["rounds"],
            criticals=False,
        )
        assert solve(question).kill_probability == pytest.approx(case["kill_probability"], abs=1e-9)


def test_each_round_adds_what_a_shorter_fight_lacks():
    question = scenario("cr90 a", "victory ii:front:medium", rounds=3)
    shorter = [solve(replace(question, rounds=n)).kill_probability for n in (1, 2, 3)]
    assert np.cumsum(solve(question).by_round) == pytest.approx(shorter)


def counts(size, most):
    return st.lists(st.integers(0, most), min_size=size, max_size=size).map(tuple)


@settings(max_examples=40)
@given(
    st.builds(ship, st.integers(1, 5), counts(4, 2), counts(6, 1), size=st.integers(0, 1)),
    counts(3, 1).filter(any),
    st.builds(dict, distance=st.integers(CLOSE, EXTREME), size=st.integers(0, 1)),
    st.sampled_from([(), ("xi7",), ("ecm",)]),
    st.integers(1, 2),
    st.booleans(),
)
def test_the_solver_agrees_with_a_search_of_the_game(
    defender, dice, how, upgrades, attacks, criticals
):
    """Every roll of the first attack goes through the game's own choices and chances."""
    fire = attack((dice[0] + 1, *dice[1:]), *upgrades, **how)
    question = Scenario(Defender.read(defender), (fire,) * attacks, 2, criticals)
    start, values = lay_out(replace(question, rounds=1), [fire]), AttackValues(Solver(question), 0)
    rolls = list(product(*(rolls_of(colour, n).items() for colour, n in enumerate(fire.gathered))))
    pools = [np.sum([pool for pool, _ in roll], axis=0).reshape(3, 6) for roll in rolls]
    found = values.of(np.array([with_pool(start, pool).state for pool in pools]))
    expected = found @ [np.prod([odds for _, odds in roll]) for roll in rolls]
    assert solve(question).kill_probability == pytest.approx(expected, abs=1e-9)


class Best:
    """Plays both sides of a joust by the solver's values."""

    def __init__(self, question):
        solver, self.attacks = Solver(question), len(question.attacks)
        self.values = [AttackValues(solver, step) for step in range(solver.problem.steps)]
        self.first, self.game = 6 - question.rounds, load_game("armada", joust=True)

    def act(self, roots):
        states, rows = np.unique(roots.state, axis=0, return_inverse=True)
        states = states.copy()
        records = self.game.records(states)
        records["deck"] = layout.REPLACED
        movers = rules_of(self.game).inspect(states).mover
        return np.array(list(map(self.choose, states, records, movers, strict=True)))[rows.ravel()]

    def choose(self, state, record, mover):
        if record["phase"] == layout.FIRING:
            return layout.DONE
        step = (record["round"] - self.first) * self.attacks + record["slot"]
        return np.nanargmax(self.values[step].of_actions(state) * (-1 if mover else 1))


def test_the_solvers_policy_earns_its_number_in_the_game():
    question = scenario("cr90 a", "cr90 b:front:medium", "cr90 b:left:medium", rounds=2, damage=2)
    exact = solve(question).kill_probability
    assert 0.1 < exact < 0.9
    assert simulate(question, Best(question), 5000, layout.REPLACED) == pytest.approx(
        exact, abs=0.02
    )


def test_drawing_with_replacement_is_close_to_a_real_deck():
    question = scenario("victory ii", "victory ii:front:medium", rounds=4)
    player = find_player(load_game("armada", joust=True), "heuristic")
    real, replaced, none = (simulate(question, player, 30_000, deck) for deck in range(3))
    assert real == pytest.approx(replaced, abs=0.005)
    assert none < replaced - 0.02


def test_advice_names_the_defence_that_saves_the_ship_and_the_lock_that_kills_it():
    question = scenario(
        "gladiator i", "isd ii:front:medium", damage=3, shields="0", tokens="brace, evade"
    )
    defence = advise(replace(question, criticals=False), read_pool("2 blue hit"))
    assert (defence.side, defence.options[0].kill_probability) == ("defender", 0)
    assert defence.options[0].steps == ["spend green brace"]
    assert [
        (o.kill_probability, o.cost) for o in defence.options if o.steps == ["spend nothing"]
    ] == [(1, 1)]
    locks = advise(question, read_pool("2 blue hit, blue accuracy"))
    assert (locks.side, locks.options[0].steps) == ("attacker", ["lock green brace"])
    assert locks.options[0].kill_probability == pytest.approx(
        (3 / 4) ** 2 + 2 * (1 / 4) * (1 / 4) * 8 / 52
    )
    held = advise(question, read_pool("2 blue hit"), read_tokens("brace"))
    assert held.options[0].kill_probability == locks.options[0].kill_probability


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        (scenario("executor i", "isd ii:front:close"), "Executor I-class Star Dreadnought is huge"),
        (
            scenario(
                "mc80 command", "starhawk mark i:front:close:leading:ordnance:h9:dial", rounds=6
            ),
            "fewer --rounds, or fewer upgrades that change dice",
        ),
    ],
)
def test_a_problem_out_of_reach_is_refused(question, cause):
    with pytest.raises(TooBigError, match=cause):
        solve(question)
