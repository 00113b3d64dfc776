"""`openspiel:NAME`, against OpenSpiel's own answers."""

import json

import numpy as np
import pyspiel
import pytest
from spiel import spiel_exploitability

from sparring import Agent, Position, SparringError, check, load_game, solve
from sparring.rules.perft import perft


def test_leduc_solves_to_the_known_value_and_openspiel_agrees_on_its_exploitability(tmp_path):
    solved = solve("openspiel:leduc_poker", tmp_path, settings={"target": 2e-4}, quiet=True)
    assert solved.evaluation["value"] == pytest.approx(-0.085606, abs=2e-4)
    theirs = spiel_exploitability(Agent.load(tmp_path))
    assert theirs == pytest.approx(solved.evaluation["exploitability"], abs=1e-6)


def test_parameters_are_options():
    assert perft(Position.read(load_game("OpenSpiel:connect_four", columns="5")), 3) == 125
    with pytest.raises(SparringError, match=r"Unknown option 'colums'. Did you mean 'columns'"):
        load_game("openspiel:connect_four", colums=5)


@pytest.mark.parametrize("name", ["pig", "goofspiel", "phantom_ttt", "catch"])
def test_a_game_passes_the_check_and_ends_as_in_openspiel(name):
    game, random = load_game(f"openspiel:{name}"), np.random.default_rng(0)
    check(game, 100, advice=False)
    position, theirs = (
        Position.read(game),
        pyspiel.load_game_as_turn_based(name).new_initial_state(),
    )
    while not position.over:
        assert [action for [action] in position.moves.values()] == sorted(theirs.legal_actions())
        move = random.choice(list(position.moves))
        theirs.apply_action(position.moves[move][0])
        position = position.play(move)
    assert position.scores == theirs.returns()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mfg_crowd_modelling", "mean-field"),
        ("negotiation", "draws its own luck"),
        ("conect_four", "Did you mean 'connect_four'"),
        ("turn_based_simultaneous_game", "cannot load"),
    ],
)
def test_one_that_cannot_be_played_is_refused_with_the_reason(sparring, name, cause):
    exit_code, _, errors = sparring("train", f"openspiel:{name}")
    assert exit_code == 2
    assert cause in " ".join(errors.split())


def test_its_run_opens_by_name(sparring):
    work = "--set", "iterations=1", "--set", "moves=100"
    assert sparring("train", "openspiel:tic_tac_toe", *work)[0] == 0
    output = sparring(
        "analyze",
        "runs/openspiel-tic_tac_toe",
        "x(0,0) o(1,0) x(0,1) o(1,1)".replace(",", "_"),
        "--json",
    )[1]
    assert json.loads(output)["move"] == "x(0_2)"
