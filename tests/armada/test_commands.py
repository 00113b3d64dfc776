"""Ships, spreadsheets, and the `armada` commands."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from sparring import SparringError
from sparring.apps.armada.scenario import read_pool, read_tokens
from sparring.games.armada import sheets
from sparring.games.armada.sheets import built_in_ships, load_ships
from sparring.games.armada.ships import find_ship

TABLE = Path(sheets.__file__).with_name("ships.csv").read_text()
SAMPLE = "".join(TABLE.splitlines(keepends=True)[:4])


def test_the_table_has_the_published_figures(data):
    ships = {(ship.name, ship.faction): ship.record() for ship in built_in_ships()}
    published = json.loads((data / "armada/ships.json").read_text())
    assert len(ships) == len(published) == 66
    for entry in published:
        ours = json.loads(
            json.dumps(ships[entry["name"], entry["faction"]]).replace("-aux", "_aux")
        )
        assert sorted(ours["tokens"]) == entry["defence_tokens"]
        assert all(ours[key] == entry[key] for key in ("size", "hull", "shields", "dice", "points"))


def test_real_spreadsheets_are_read(data):
    mine = find_ship(load_ships(data / "armada/armada-ship-stats.csv"), "isd ii")
    ours = find_ship(built_in_ships(), "isd ii")
    assert (mine.shields, mine.tokens, mine.dice) == (ours.shields, ours.tokens, ours.dice)
    assert find_ship(load_ships(data / "armada/test_ships.csv"), "attacker").tokens == (1,) * 6


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("isd ii", "Imperial II-class Star Destroyer"),
        ("ISD-1", "Imperial I-class Star Destroyer"),
        ("isdii", "Imperial II-class Star Destroyer"),
        ("cr90 a", "CR90 Corvette A"),
        ("CR90B", "CR90 Corvette B"),
        ("af mk2 b", "Assault Frigate Mark II B"),
        ("neb escort", "Nebulon-B Escort Frigate"),
        ("cymoon", "Imperial Star Destroyer Cymoon 1 Refit"),
        ("venator ii", "Venator II-class Star Destroyer"),
        ("victory i republic", "Victory I-class Star Destroyer"),
    ],
)
def test_names_match_loosely(text, name):
    assert find_ship(built_in_ships(), text).name == name


def test_every_ship_is_found_by_its_own_name():
    for ship in built_in_ships():
        assert find_ship(built_in_ships(), str(ship)).tokens == ship.tokens


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace(",", ";"),
        SAMPLE.replace("A", "\uff21"),  # a full-width letter
        SAMPLE.replace(",", "\t"),
        SAMPLE.replace(",", " , ").replace("Defense Token", "defence_token"),
        "My ships, 2025\n\n" + SAMPLE.replace("\n", "\n,,,\n") + "Checked in May",
        SAMPLE.replace(",4,", ",4.0,").replace(",,", ",0,"),
    ],
)
def test_a_spreadsheet_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "ships.csv").write_bytes(content.encode())
    assert load_ships(tmp_path / "ships.csv") == built_in_ships()[:3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SAMPLE.replace("Medium,64,7", "Medium,64,seven"), "Line 2: Hull must be a whole number"),
        (SAMPLE.replace("Medium,71", "Big,71"), "Line 3: Size must be one of"),
        (SAMPLE.replace("Shields Rear", "Rear"), "'Shields Rear' is missing"),
        (SAMPLE.replace("Points", "Hull"), "'hull' occurs twice"),
        (SAMPLE.splitlines()[0], "no ships"),
        ("a,b\n1,2", "No line has the headings"),
    ],
)
def test_a_fault_in_a_spreadsheet_is_named(tmp_path, content, cause):
    (tmp_path / "ships.csv").write_text(content)
    with pytest.raises(SparringError, match=cause):
        load_ships(tmp_path / "ships.csv")


def test_dice_and_odds_as_json(sparring):
    dice = json.loads(sparring("armada", "dice", "--red", 1, "--json")[1])
    assert (dice["damage"], dice["mean"], dice["crit"]) == ([3 / 8, 4 / 8, 1 / 8], 0.75, 0.25)
    flags = ("--defender=cr90 a", "--zone=Front", "--attack=ISD II:front:medium", "--no-criticals")
    odds = json.loads(sparring("armada", "odds", *flags, "--rounds=2", "--json")[1])
    assert odds["by_round"][0] == pytest.approx(0.2756539583206177)
    assert sum(odds["by_round"]) == pytest.approx(odds["kill_probability"])


def test_tokens_and_dice_are_read_in_any_order_of_words():
    assert read_tokens("Brace (red), 2 redirects; evade x1").T.tolist() == [
        [0, 2, 1, 0, 0, 0],
        [1, 0, 0, 0, 0, 0],
    ]
    pool = read_pool("black hit+crit x2, hit, Red double hit, 2 blue accuracies")
    assert pool.tolist() == [[0, 0, 0, 0, 1, 0], [0, 0, 0, 2, 0, 0], [0, 1, 0, 0, 0, 2]]


def test_a_kind_that_is_spent_is_not_advised_again(sparring):
    flags = ("--defender=cr90 a", "--attack=vsd ii:front:close", "--dice=3 red double")
    assert "evade" in sparring("armada", "advise", *flags)[1]
    assert "evade" not in sparring("armada", "advise", *flags, "--spent=evade")[1]


def test_roll_changes_only_the_chosen_dice(sparring):
    output = sparring("armada", "roll", "--red=30", "--seed=1", "--reroll=1,2,3,4,5,6", "--json")[1]
    before, after = (json.loads(line)["dice"] for line in output.splitlines())
    assert before[6:] == after[6:]
    assert before[:6] != after[:6]
    assert sparring("armada", "roll", "--blue=2", typed="7\n1\n\n")[1].count("damage") == 2


def test_a_table_keeps_names_as_text_in_a_spreadsheet(sparring, tmp_path):
    (tmp_path / "mine.csv").write_text(SAMPLE.replace("Acclamator I-class", "=Evil"))
    flags = ("--attacker=evil", "--defender=arquitens:left", "--ships=mine.csv", "--csv")
    _, row = csv.reader(io.StringIO(sparring("armada", "table", *flags)[1]))
    assert row[:2] == ["'=Evil Assault Ship", "front"]
    assert float(row[4]) > float(row[5]) > 0


ODDS = "odds --attack=isdii:front:close --defender="


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("dice", "1 to 100 dice"),
        ("dice --red=-1 --blue=3", "1 to 100 dice"),
        (ODDS + "cr90", "could be: CR90 Corvette A (rebel); CR90 Corvette B (rebel)"),
        (ODDS + "gladiater", "Candidates: Gladiator I-class"),
        (ODDS + "cr90a --zone=top", "front, left, rear, right"),
        (ODDS + "cr90a --damage=4", "0 to 3 damage"),
        (ODDS + "cr90a --shields=left=3", "at most 2 left shields"),
        (ODDS + "cr90a --shields=1,2", "Give shields like"),
        (ODDS + "cr90a --tokens=brace", "has 0 brace"),
        (ODDS + "cr90a --tokens=evade-red-evade", "Put commas between them"),
        (
            "advise --attack=cr90b:front:long --defender=cr90a --dice=red-hit",
            "no dice at its range",
        ),
        (ODDS + "cr90a --upgrade=torpedo", "Leading Shots"),
        (ODDS + "cr90a --rounds=0", "1 to 12 rounds"),
        (ODDS + "cr90a --attack=cr90a", "SHIP:ARC:RANGE"),
        (ODDS + "cr90a --attack=cr90a:front:far", "close, long, medium"),
        ("advise --attack=isdii:front:close --defender=cr90a --dice=blue-blank", "no blank face"),
        ("advise --attack=isdii:front:close --defender=cr90a --dice=hit", "Give a colour"),
        (
            "advise --attack=isdii:front:close --defender=cr90a --dice=red-hit --run=.",
            "train-lifetime",
        ),
    ],
)
def test_a_mistake_gets_one_message(sparring, command, cause):
    code, output, errors = sparring("armada", *command.split())
    assert (code, output, len(errors.splitlines())) == (2, "", 1)
    assert cause in errors


def test_odds_load_no_compiler():
    script = "import sys, sparring.apps.armada.solver; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
