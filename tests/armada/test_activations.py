"""Ignition attacks and a ship's one command, against a plain search that shares no code."""

import json
from collections import Counter
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import pytest

from sparring import SparringError
from sparring.apps.armada.advice import advise
from sparring.apps.armada.scenario import Scenario, read_pool
from sparring.apps.armada.solver import solve
from sparring.games.armada.sheets import built_in_ships

ACCURACY = -1
SIDES = {  # by their damage
    "r": [0, 0, 1, 1, 1, 1, 2, ACCURACY],
    "u": [1, 1, 1, 1, 1, 1, ACCURACY, ACCURACY],
    "k": [0, 0, 1, 1, 1, 1, 2, 2],
}


class Shot(NamedTuple):
    dice: str  # a letter each: red, blUe, blacK
    cancels: int = 0  # an evade's dice; with 0, it rerolls one
    larger: bool = False
    ship: int = 1
    offers: tuple[str, ...] = ()  # of "dial", "token" and "racks"


@cache
def rolls(colours, kept=()):
    pools = Counter(
        tuple(sorted([*kept, *zip(colours, faces, strict=True)]))
        for faces in product(*(SIDES[colour] for colour in colours))
    )
    return [(pool, count / 8 ** len(colours)) for pool, count in pools.items()]


def less(pool, places):
    return tuple(die for place, die in enumerate(pool) if place not in places)


def searched(health, *shots, rounds=1, evade="green"):
    """The chance to deal `health` damage to a ship that has nothing but one evade."""

    @cache
    def before(step, health, evade, gone):
        if health <= 0 or step == rounds * len(shots):
            return float(health <= 0)
        if step % len(shots) == 0:
            evade = evade and "green"
            gone = frozenset(entry for entry in gone if entry[1] == "racks")
        shot = shots[step % len(shots)]
        left = {each for each in shot.offers if (shot.ship, kind(each)) not in gone}
        return mean(attacking, rolls(shot.dice), frozenset(left), step, health, evade, gone)

    def kind(offer):
        return "racks" if offer == "racks" else "command"

    def mean(value, pools, *state):
        return sum(chance * value(pool, *state) for pool, chance in pools)

    @cache
    def attacking(pool, left, step, health, evade, gone):
        values = [defending(pool, step, health, evade, gone)]
        for offer in left:
            choices = {
                "dial": [rolls(colour, pool) for colour, _ in pool],
                "token": [rolls(die[0], less(pool, [n])) for n, die in enumerate(pool)],
                "racks": [rolls("kk", pool)],
            }[offer]
            spent = gone | {(shots[step % len(shots)].ship, kind(offer))}
            state = left - {offer}, step, health, evade, spent
            values += [mean(attacking, pools, *state) for pools in choices]
        return max(values)

    def suffering(pool, step, health, evade, gone):
        return before(step + 1, health - sum(max(face, 0) for _, face in pool), evade, gone)

    @cache
    def defending(pool, step, health, evade, gone):
        values, shot = [suffering(pool, step, health, evade, gone)], shots[step % len(shots)]
        if not evade or any(face == ACCURACY for _, face in pool):
            return values[0]
        usual = shot.cancels or 1
        ways = [(usual, "red" if evade == "green" else None)] + [(usual + 1, None)] * shot.larger
        for count, token in ways:
            for places in combinations(range(len(pool)), min(count, len(pool))):
                back = "" if shot.cancels else "".join(pool[place][0] for place in places)
                pools = rolls(back, less(pool, places))
                values.append(mean(suffering, pools, step, health, token, gone))
        return min(values)

    return before(0, health, evade, frozenset())


def question(*attacks, defender="cr90 a", damage=0, rounds=1, tokens="evade", criticals=False):
    """Against a bare zone."""
    state = {"damage": damage, "shields": "0", "tokens": tokens, "criticals": criticals}
    return Scenario.read(built_in_ships(), defender, attacks, rounds=rounds, **state)


def chance(*attacks, **state):
    return solve(question(*attacks, **state)).kill_probability


@pytest.mark.parametrize(("targeting", "dice"), [("medium", "rrruu"), ("long", "rrr")])
@pytest.mark.parametrize(("distance", "cancels"), [("close", 0), ("long", 1), ("extreme", 2)])
@pytest.mark.parametrize(
    ("defender", "damage", "larger"), [("cr90 a", 1, True), ("recusant light", 5, False)]
)
def test_the_token_gives_the_dice_and_the_ship_gives_the_evade(
    targeting, dice, distance, cancels, defender, damage, larger
):
    attack = f"onager star:special:{distance}:targeting={targeting}"
    assert chance(attack, defender=defender, damage=damage, rounds=2) == pytest.approx(
        searched(3, Shot(dice, cancels, larger), rounds=2)
    )


def test_upgrades_go_by_the_range_from_the_ship():
    def ignition(ranges):
        return chance(f"onager star:special:{ranges}:external:dial")

    racks = Shot("rrr", 0, larger=True, offers=("racks", "dial"))
    assert ignition("close:targeting=long") == pytest.approx(searched(4, racks))
    no_racks = Shot("rrruu", 2, larger=True, offers=("dial",))
    assert ignition("extreme:targeting=medium") == pytest.approx(searched(4, no_racks))


def test_advice_at_extreme_range_cancels_two_dice_and_a_third_for_the_token():
    fight = question("onager star:special:extreme:targeting=long", damage=2, rounds=2)
    options = advise(fight, read_pool("2 red double, red hit")).options
    best = {len(option.steps[1:]): option.kill_probability for option in reversed(options)}
    shot = Shot("rrr", 2, larger=True)
    assert best == pytest.approx(  # by the dice cancelled
        {0: 1, 2: searched(1, shot), 3: searched(2, shot, evade=None)}
    )


DIAL, BOTH, RACKS = ("dial",), ("dial", "token"), ("racks",)


@pytest.mark.parametrize(
    ("attacks", "shots"),
    [
        (["left:close:dial", "rear:close:dial"], [("ru", 1, DIAL), ("r", 1, DIAL)]),
        (["left:close:token", "rear:close:token"], [("ru", 1, ("token",)), ("r", 1, ("token",))]),
        (["left:close:dial:token", "rear:close:dial:token"], [("ru", 1, BOTH), ("r", 1, BOTH)]),
        (["left:close:token", "rear:close:dial:token"], [("ru", 1, ("token",)), ("r", 1, BOTH)]),
        (["left:close:dial", "rear:close:dial:ship=2"], [("ru", 1, DIAL), ("r", 2, DIAL)]),
        (["rear:close:dial", "rear:close:dial"], [("r", 1, DIAL), ("r", 2, DIAL)]),
        (
            ["rear:close:dial", "rear:close:dial:ship=2", "left:close:dial:Ship 2"],
            [("r", 1, DIAL), ("r", 2, DIAL), ("ru", 2, DIAL)],
        ),
        (
            ["left:close:dial", "rear:close", "rear:close"],
            [("ru", 1, DIAL), ("r", 1, ()), ("r", 2, ())],
        ),
        (
            ["left:close:external:dial", "rear:close:external:dial"],
            [("ru", 1, RACKS + DIAL), ("r", 1, RACKS + DIAL)],
        ),
        (["rear:close:external", "rear:close:external"], [("r", 1, RACKS), ("r", 2, RACKS)]),
    ],
    ids=str,
)
def test_each_ship_concentrates_fire_once_a_round_and_has_its_own_racks(attacks, shots):
    texts = [f"cr90 a:{attack}" for attack in attacks]
    expected = [Shot(dice, ship=ship, offers=offers) for dice, ship, offers in shots]
    assert chance(*texts, defender="gladiator i", rounds=2) == pytest.approx(
        searched(5, *expected, rounds=2)
    )


def test_a_huge_ship_keeps_one_dial_for_three_attacks():
    attacks = [
        f"ssd command:{arc}" for arc in ("rear:long:dial", "left-aux:long", "left:long:dial")
    ]
    shots = Shot("r", 1, True, offers=DIAL), Shot("rr", 1, True), Shot("rrr", 1, True, offers=DIAL)
    assert chance(*attacks) == pytest.approx(searched(4, *shots))


def test_advice_knows_whether_the_dial_is_still_there():
    fight = question("cr90 a:left:close:dial", "cr90 a:rear:close:dial", tokens="none")

    def after(dice, concentrated=None):
        return advise(fight, read_pool(dice), concentrated=concentrated).options[0].kill_probability

    # Two more damage are needed: a double from one red die, or any two from two.
    assert after("red hit, blue hit", concentrated=True) == pytest.approx(1 / 8)
    assert after("red hit, blue hit, red blank") == pytest.approx(1 / 8)
    assert after("red hit, blue hit", concentrated=False) == pytest.approx(31 / 64)
    with pytest.raises(SparringError, match="--concentrated"):
        after("red hit, blue hit")


def test_advice_does_not_fire_racks_again_whose_dice_are_on_the_table():
    fight = question("cr90 a:rear:close:external", tokens="none", rounds=2)
    [option] = advise(fight, read_pool("red blank, 2 black hit")).options
    assert option.kill_probability == pytest.approx(1 / 8)


@pytest.mark.parametrize(
    ("attacks", "cause"),
    [
        (["special:close"], "needs two ranges"),
        (["special:close:long"], "needs two ranges"),
        (["special:close/long"], "needs two ranges"),
        (["special:long:targeting=extreme"], "like :targeting=long"),
        (["special:long:targeting=close:targeting=long"], "only one :targeting"),
        (["front:extreme"], "Only an ignition attack"),
        (["front:long:targeting=close"], "Only an ignition attack"),
        (["special:long:targeting=close", "front:long"], "the front zone's one attack"),
        (["left:long", "special:long:targeting=close"], "must be a ship's first"),
        (["left:long:ship=2", "left:long:ship=2"], "once a round from each zone"),
        (["left:long:dial", "front:long:dial", "left:long"], "Attacks 1, 2 and 3 .* add :ship=2"),
        (["left:close:external", "front:close", "rear:close:external"], "at most 2 attacks"),
        (["left:long", "left:long:ship=2", "front:long"], "one after the other"),
        (["left:long:dial", "front:long:token"], "cannot go to different attacks"),
        (["left:long:ship=0"], "like :ship=2"),
    ],
    ids=str,
)
def test_attacks_that_are_impossible_or_in_doubt_are_refused(attacks, cause):
    with pytest.raises(SparringError, match=cause):
        question(*(f"onager star:{attack}" for attack in attacks))


def test_the_commands_take_both_ranges_and_one_dial(sparring):
    def answers(command, *flags):
        output = sparring("armada", command, "--defender=cr90 a", "--rounds=1", "--json", *flags)[1]
        return [json.loads(line) for line in output.splitlines()]

    [odds] = answers("odds", "--attack=onager testbed:special:long:targeting=close")
    assert odds["kill_probability"] == pytest.approx(0.009, abs=5e-5)
    rows = {row["arc"]: row for row in answers("table", "--attacker=onager testbed:special")}
    assert rows["special at long range"]["close"] == odds["kill_probability"]
    assert rows["special at close range"]["close"] == pytest.approx(0.119, abs=5e-4)

    arcs = ("--attack=gladiator i:front:close", "--attack=gladiator i:left:close", "--upgrade=dial")
    assert answers("odds", *arcs)[0]["kill_probability"] == pytest.approx(0.2, abs=5e-4)
    spent, kept = (
        answers("advise", *arcs, "--dice=4 black hit", flag)[0]["options"][0]["kill_probability"]
        for flag in ("--concentrated", "--no-concentrated")
    )
    assert spent < kept
