"""The pages of runs and of Armada, in a headless browser."""

import re
import shutil
from urllib.parse import urlencode

import pytest
from browsing import look
from conftest import ODD_NAME
from playwright.sync_api import expect

from sparring.apps.armada.advice import advise
from sparring.apps.armada.scenario import Scenario, read_pool
from sparring.apps.armada.solver import solve
from sparring.games.armada.sheets import load_ships
from sparring.runs.folder import Run


@pytest.fixture
def copy(site):
    yield Run(shutil.copytree(site.folder / "runs/four", site.folder / "runs/live"))
    shutil.rmtree(site.folder / "runs/live")


def test_a_run_in_training_is_pointed_out_and_a_damaged_one_cannot_be_played(page, copy):
    with copy.writing():
        page.goto("/runs.html")
        entry = page.locator("#runs > div", has_text="runs/live")
        expect(entry).to_contain_text("training now")
        expect(entry.get_by_role("checkbox")).to_be_checked()
        entry.get_by_role("link", name="Play it").focus()
    expect(entry).to_contain_text("finished")
    expect(entry.get_by_role("link", name="Play it")).to_be_focused()
    for checkpoint in copy.checkpoints():
        (checkpoint / "network.safetensors").write_bytes(b"torn")
    expect(entry).to_contain_text("damaged")
    expect(entry).not_to_contain_text(re.compile("finished|Play it"))


def test_time_is_shared_out_over_the_whole_run_and_a_series_keeps_its_colour(page, copy):
    last = copy.rewind(1)[-1]
    for second, times in enumerate([{"zzz": 970, "aaa": 10}, {"zzz": 10, "aaa": 10}], 100):
        copy.append_metrics(last | {"seconds": second, "seconds_in": times, "a_loss": 1})
    spent = sum(last["seconds_in"].values())
    page.goto("/runs.html?run=runs/four&run=runs/live")
    expect(page.locator("#curves")).to_contain_text(f"aaa {20 / (1000 + spent):.0%}")
    copy.rewind(0)
    copy.append_metrics({"first_loss": 1} | last)
    keys = page.locator(".card", has_text="Losses").locator("li", has_text="value").locator("svg")
    expect(page.locator("#curves")).to_contain_text("first 1")
    assert len({key.get_attribute("class") for key in keys.all()}) == 1 < keys.count()


def test_runs_are_compared_and_followed_live(page, copy):
    page.goto("/runs.html?run=runs/live")
    expect(page.locator("#curves h2")).to_have_text(["Strength", "Losses", "Speed", "Time"])
    look(page, "run")
    page.get_by_label(f"runs/{ODD_NAME}").check()
    expect(page.locator("#curves h3").nth(1)).to_have_text(f"runs/{ODD_NAME}")
    expect(page.locator("img")).to_have_count(0)
    look(page, "runs")
    copy.append_metrics(copy.metrics()[-1] | {"seconds": 99, "value_loss": 0.125})
    expect(page.locator("#curves")).to_contain_text("value 0.125")


def test_armada_odds_and_advice_on_a_phone_and_by_a_shared_link(page):
    page.goto("/armada.html")
    ships = load_ships()
    fight = Scenario.read(
        ships, "vsd ii", ["isd ii:front:close:dial"], "left", 2, damage=1, shields="left=2",
        tokens="red brace, 2 redirect",
    )  # fmt: skip
    page.get_by_role("combobox", name="Ship").select_option(label=str(fight.defender.ship))
    page.get_by_label("Attacker 1").select_option(label=str(fight.attacks[0].ship))
    for fold in page.locator("summary").all():
        fold.click()
    fields = {"Zone hit": "left", "Damage": "1", "Rounds": "2", "Range": "close"}
    for label, option in (fields | {"Left shields": "2", "Brace": "exhausted"}).items():
        page.get_by_role("combobox", name=label).select_option(label=option)
    page.get_by_label("Concentrate fire dial").check()
    dice = ["red double", "red double", "red crit", "blue hit", "blue crit"]
    for die in dice:
        page.get_by_role("button", name=f"Add {die}").click()

    best = advise(fight, read_pool(", ".join(dice))).options[0]
    for _ in ("as entered", "as shared"):
        expect(page.locator("#odds strong")).to_have_text(f"{solve(fight).kill_probability:.1%}")
        expect(page.locator("#odds tbody tr")).to_have_count(2)
        expect(page.locator("#damage")).to_contain_text("4 red, 4 blue")
        expect(page.locator("#advice tbody tr").first).to_contain_text(
            f"{best.kill_probability:.1%}"
        )
        expect(page.locator("#advice b")).to_have_text(", ".join(best.steps).capitalize())
        look(page, "armada")
        page.goto(page.locator("#link").input_value())

    page.get_by_text("After an evade's reroll").click()
    # The questions that the reload and the click raised may still be on their way.
    with page.expect_request(lambda sent: '"spent":"' in (sent.post_data or "")) as asked:
        page.get_by_role("group", name="Already spent").get_by_label("Redirect").first.check()
    question = asked.value.post_data_json
    assert question["spent"] == "redirect"
    assert question["fight"]["tokens"] == "red brace, red redirect, green redirect"

    page.goto(f"/armada.html?{urlencode({'defender': ODD_NAME})}")
    expect(page.get_by_role("alert")).to_contain_text(ODD_NAME)


def choose(page, label, option):
    page.get_by_role("combobox", name=label).last.select_option(label=option)


def expect_odds(page, *attacks):
    odds = solve(Scenario.read(load_ships(), "cr90 a", attacks)).kill_probability
    expect(page.locator("#odds strong")).to_have_text(f"{odds:.1%}")


def open_armada(page, *attacks):
    link = {"defender": "CR90 Corvette A (rebel)", "rounds": 1, "attacks": attacks}
    page.goto(f"/armada.html?{urlencode(link, doseq=True)}")


def test_armada_asks_for_both_ranges_of_an_ignition_attack(page):
    open_armada(page, "Onager-class Testbed (empire):special:close")
    expect(page.locator("#odds")).to_contain_text("needs two ranges")
    choose(page, "From targeting token", "close")
    choose(page, "Range from ship", "extreme")
    expect_odds(page, "onager testbed:special:extreme:targeting=close")
    expect(page.locator("#damage")).to_contain_text("4 red, 3 black")
    look(page, "armada-ignition")
    page.get_by_role("combobox", name="Arc").select_option(index=0)
    expect(page.locator("#damage h3")).to_have_text("Attack 1: 1 red")


def test_armada_tells_ships_apart_and_asks_whether_the_dial_is_spent(page):
    attacks = [
        f"Gladiator I-class Star Destroyer (empire):{arc}:close:dial" for arc in ("front", "left")
    ]
    open_armada(page, *attacks)
    expect_odds(page, *attacks)
    fight = Scenario.read(load_ships(), "cr90 a", attacks)
    page.get_by_role("button", name="Add black hit,").click()
    for concentrated in (False, True):
        page.get_by_label("This ship has concentrated fire").set_checked(concentrated)
        best = advise(fight, read_pool("black hit"), concentrated=concentrated).options[0]
        expect(page.locator("#advice tbody tr").first).to_contain_text(
            f"{best.kill_probability:.1%}"
        )
    look(page, "armada-ships")
    choose(page, "Which one", "ship 2")
    expect_odds(page, attacks[0], f"{attacks[1]}:ship=2")
