"""The pages in headless Chromium. SPARRING_SCREENSHOTS names a folder to keep pictures in."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlencode

import pytest
from conftest import ODD_NAME
from playwright.sync_api import expect, sync_playwright

from sparring import Position, load_game
from sparring.apps.armada.advice import advise
from sparring.apps.armada.scenario import Scenario, read_pool
from sparring.apps.armada.solver import solve
from sparring.apps.pdn import review
from sparring.games.armada.sheets import load_ships
from sparring.runs.folder import Run

DESKTOP, PHONE = {"width": 1200, "height": 860}, {"width": 375, "height": 740}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser, site):
    """Any error in a script, and any request to another place, fails the test."""
    faults = []
    with browser.new_context(base_url=site.address, viewport=DESKTOP) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.on("request", lambda sent: site.address in sent.url or faults.append(sent.url))
        yield page
    assert not faults


def look(page, name):
    """Nothing sticks out sideways, on a phone or at a desk."""
    for size, scheme in [(PHONE, "dark"), (DESKTOP, "light")]:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        if folder := os.environ.get("SPARRING_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{size['width']}.png"), full_page=True)


def start(page, opponent, seat="First", strength="Normal (600)"):
    page.goto("/?run=runs/four")
    expect(page.locator("#status")).to_have_text("Your move")
    page.get_by_label("Opponent").select_option(label=opponent)
    page.get_by_label("Your seat").select_option(label=seat)
    page.get_by_label("Strength").select_option(label=strength)
    with page.expect_response("**/api/games"):
        page.get_by_role("button", name="New game").click()
    page.wait_for_url(lambda _: True)
    settle(page, 0)


def moves(page):
    return page.locator("#turns li").evaluate_all("all => all.map(li => li.lastChild.textContent)")


def settle(page, before):
    """Wait until it is the person's turn again, after more than `before` moves."""
    if before:
        expect(page.locator("#turns li").nth(before - 1)).to_be_attached()
    expect(page.locator("#status")).not_to_contain_text("…")


def test_a_whole_game_of_connect_four_by_mouse_and_keyboard(page):
    start(page, "runs/four (connect-four)")
    page.locator(".cell").nth(3).click()  # the top of the column
    settle(page, 2)
    expect(page.locator(".cell").nth(38)).to_have_accessible_name(re.compile("dark piece"))
    expect(page.locator(".last .light")).to_have_count(1)
    expect(page.locator(".legal")).to_have_count(7)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    settle(page, 4)
    assert moves(page)[::2] == ["4", "3"]

    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#turns li")).to_have_count(2)
    page.reload()
    expect(page.locator(".piece")).to_have_count(2)
    while page.locator(".legal").count():
        if (played := len(moves(page))) < 12:
            page.get_by_role("button", name="Hint").click()
            expect(page.locator("#advice")).to_contain_text("Win chance")
        if played == 10:
            look(page, "connect-four")
        page.locator(".hint" if played < 12 else ".legal").first.click()
        settle(page, played + 1)
    final = Position.read(load_game("connect-four"), "".join(moves(page)))
    assert final.over
    verdict = ("A draw", "You win", "You lose")[int(final.scores[0])]
    expect(page.locator("#status")).to_contain_text(verdict)
    expect(page.locator("#graph")).to_contain_text(f"{(1 + final.scores[0]) / 2:.0%}")


def test_a_multiple_capture_in_checkers_and_its_pdn(page):
    game = load_game("checkers")
    start(page, "checkers", strength="No search")  # whose reply is known: the first that is legal

    def reply(position):
        return position.after(*min(position.moves.values()))

    lines = [(Position.read(game), [])]
    for position, line in lines:
        if captures := [move for move in position.moves if move.count("x") > 1]:
            line = [*line, captures[0]]
            break
        lines += [(reply(position.play(move)), [*line, move]) for move in position.moves]
    for number, move in enumerate(line):
        before = page.locator(".light").count()
        for square in re.findall(r"\d+", move):
            if move == line[-1] and square == move.rpartition("x")[2]:
                look(page, "checkers")
            page.get_by_role("button", name=re.compile(f"^{square}, .*legal")).click()
        settle(page, 2 * number + 2)
    assert moves(page)[::2] == line
    assert page.locator(".light").count() == before - line[-1].count("x") <= before - 2
    with page.expect_download() as download:
        page.get_by_role("button", name="Download PDN").click()
    [saved] = review(game, Path(download.value.path()).read_text())
    assert (download.value.suggested_filename, len(saved.moves)) == ("checkers.pdn", 2 * len(line))


def test_a_users_game_without_a_grid_has_buttons_and_its_names_stay_text(page):
    start(page, f"runs/{ODD_NAME} ({ODD_NAME})", seat="Second")
    settle(page, 1)
    expect(page.locator("#moves button")).to_have_count(24)
    expect(page.locator("#drawing")).to_contain_text("a b c d e")
    page.locator("#moves button").first.press("Enter")
    settle(page, 3)
    expect(page.locator("#moves button").first).to_be_focused()
    expect(page.locator("#about")).to_contain_text(ODD_NAME)
    expect(page.locator("img")).to_have_count(0)


def test_a_negotiation(page):
    start(page, "runs/deal (negotiation)")
    page.get_by_label("Symbol 2").select_option(label="c")
    look(page, "negotiation")
    page.get_by_role("button", name="Propose").click()
    settle(page, 4)
    assert "keep 0 0 0 say acaaaa" in moves(page)


def test_runs_are_compared_and_followed_live(page, site, request):
    copy = Run(shutil.copytree(site.folder / "runs/four", site.folder / "runs/live"))
    request.addfinalizer(lambda: shutil.rmtree(copy.folder))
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
    page.set_viewport_size(PHONE)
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
