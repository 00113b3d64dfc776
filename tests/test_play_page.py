"""The page of play, in a headless browser as wide as a phone."""

import random
import re
import shutil
from pathlib import Path

import httpx
import pytest
from browsing import SCREENSHOTS, look
from conftest import ODD_NAME, serving
from playwright.sync_api import expect

from sparring import Position, load_game
from sparring.apps.pdn import review
from sparring.games.loading import BUILT_IN

HERE, LINK, AGENT = "A person here", "A friend, by link", "The agent"
CLICKABLE = ".legal, button.playing-card:enabled, #moves button:enabled"
WATCH_FOR_A_MOVE = """() => {
  window.plainFetch ??= fetch.bind(window);
  window.moved = false;
  window.fetch = (path, request) => ((moved ||= path.endsWith("/move")), plainFetch(path, request));
}"""


def begin(page, game, players=("here",)):
    """Without the first screen."""
    choices = {"game": game, "players": players, "simulations": 0}
    token = page.request.post("/api/games", data=choices).json()
    page.goto(f"/?game={token}")
    settle(page)


def start(page, opponent, players=(), strength="No search"):
    page.goto("/")
    page.locator(".offers").get_by_text(opponent, exact=True).last.click()
    expect(page.get_by_role("button", name="Start")).to_be_enabled()
    for seat, player in enumerate(players):
        page.locator("#players select").nth(seat).select_option(label=player)
    page.get_by_label("strength").select_option(label=strength)
    page.get_by_role("button", name="Start").click()
    page.wait_for_url(re.compile("game="))
    settle(page)


def settle(page):
    """Wait until it is a person's turn, or the end."""
    expect(page.locator("#status")).not_to_contain_text(re.compile("thinking|chance|Loading"))


def click(page, target):
    """And if that makes a move, wait for the replies."""
    stale = page.locator("#seats > *").first.element_handle()
    page.evaluate(WATCH_FOR_A_MOVE)
    target.click()
    if has_moved := page.evaluate("moved"):
        stale.wait_for_element_state("hidden")
        settle(page)
    return has_moved


def cell(page, number):
    return page.locator(f".cell[data-key='{number}']")


def played(page):
    return re.findall(r"played (\S+)\.", page.locator("#log").inner_text())


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_game_is_played_by_clicking(page, name):
    """To its end, if pictures are asked for."""
    begin(page, name, ["agent", "here"] if name in ("chess", "backgammon") else ["here"])
    chooser, moves = random.Random(0), 0
    while page.locator("#again").is_hidden() and (SCREENSHOTS or moves < 1):
        targets = page.locator(CLICKABLE)
        has_moved = click(page, targets.nth(chooser.randrange(targets.count())))
        moves += has_moved
        if has_moved and moves == 9:
            look(page, name)
    look(page, f"{name}-last")
    assert moves
    expect(page.locator(".seat.you")).to_be_in_viewport()
    expect(page.locator("#news")).to_be_in_viewport()
    expect(page.locator("#log")).to_contain_text(re.compile("You [a-z]"))
    expect(page.locator("#game")).not_to_contain_text(re.compile(r"[Ss]eat \d"))
    expect(page.locator("#error")).to_be_empty()


def test_a_whole_game_of_connect_four_by_mouse_and_keyboard_and_its_review(page):
    start(page, "runs/four", strength="Strong (10,000)")
    expect(page.locator(".seat.you")).to_contain_text("Red")
    click(page, cell(page, 3))  # the top of the column
    expect(cell(page, 38)).to_have_accessible_name(re.compile("Red piece"))
    expect(page.locator(".last")).to_have_accessible_name(re.compile("Yellow piece"))
    page.keyboard.press("ArrowLeft")
    cursor, last = (
        page.locator(each).evaluate("e => getComputedStyle(e).outlineStyle")
        for each in (":focus", ".last")
    )
    assert (cursor, last) == ("dashed", "none")
    page.keyboard.press("Enter")
    expect(page.locator("#log li")).to_have_count(4)
    assert played(page)[::2] == ["4", "3"]

    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#log li")).to_have_count(2)
    page.get_by_role("button", name="Hint").click()
    expect(page.locator("#advice")).to_contain_text("Win chance")
    expect(page.locator(".cell.hint")).to_have_count(1)
    look(page, "hint")
    while page.locator(".legal").count():
        click(page, page.locator(".legal").last)
    moves = played(page)
    assert Position.read(load_game("connect-four"), "".join(moves)).scores == [-1, 1]
    expect(page.locator("#status")).to_have_text("You lose.")
    expect(page.locator(".highlighted .light").nth(3)).to_be_visible()
    expect(page.locator("#outlook")).to_contain_text("half: 0%")

    page.get_by_role("button", name="Back").click()
    expect(page.locator(".piece")).to_have_count(len(moves) - 1)
    page.get_by_role("button", name="Review").click()
    expect(page.locator("#advice")).to_contain_text("Red goes wrong here")
    step = page.locator(".piece").count()
    expect(page.locator("#mistakes button").first).to_contain_text(
        f"Turn {step + 1}: {moves[step]}"
    )
    look(page, "review")


def test_a_multiple_capture_in_checkers_and_its_pdn(page):
    game = load_game("checkers")
    begin(page, "checkers")  # whose reply is known: the first that is legal

    def reply(position):
        return position.after(*min(position.moves.values()))

    lines = [(Position.read(game), [])]
    for position, line in lines:
        if captures := [move for move in position.moves if move.count("x") > 1]:
            line = [*line, captures[0]]
            break
        lines += [(reply(position.play(move)), [*line, move]) for move in position.moves]
    for move in line:
        before = page.locator(".light").count()
        for square in re.findall(r"\d+", move):
            click(page, page.get_by_role("button", name=re.compile(f"^{square}, .*legal")))
    assert played(page)[::2] == line
    assert page.locator(".light").count() == before - line[-1].count("x") <= before - 2
    page.reload()
    expect(page.locator(".cell small").last).to_have_text("1")  # Black's own back row
    assert (
        page.locator(".cell small").last.evaluate("e => parseFloat(getComputedStyle(e).fontSize)")
        >= 12
    )
    with page.expect_download() as download:
        page.get_by_role("button", name="Download PDN").click()
    [saved] = review(game, Path(download.value.path()).read_text())
    assert (download.value.suggested_filename, len(saved.moves)) == ("checkers.pdn", 2 * len(line))


def test_backgammons_dice_are_played_in_either_order(page):
    begin(page, "backgammon", ["here", "here"])
    while page.get_by_role("img", name="1", exact=True).count():  # which is blocked from 13
        begin(page, "backgammon", ["here", "here"])
    for point in ("8", None, "13", None):  # the rules would have the higher point first
        named = (
            page.locator(f".cell[data-name='{point}']") if point else page.locator(".legal").last
        )
        has_moved = click(page, named)
    assert has_moved
    expect(page.locator("#log li").nth(1)).to_have_text(re.compile(r"played 13/\d+ 8/\d"))


def test_pig_shows_its_die_and_its_buttons_stay_put(page):
    begin(page, "pig")
    roll = page.get_by_role("button", name="roll")
    place = roll.bounding_box()
    for _ in range(5):
        click(page, roll)
        assert roll.bounding_box() == place
        [*_, face] = re.findall(r"rolled a (\d)", page.locator("#log").inner_text())
        expect(page.locator(".cube circle")).to_have_count(int(face))


def test_a_users_game_without_a_grid_has_buttons_and_its_names_stay_text(page):
    start(page, f"runs/{ODD_NAME}", [AGENT, HERE])
    expect(page.locator("#moves button")).to_have_count(24)
    expect(page.locator("#drawing")).to_contain_text("a b c d e")
    page.locator("#moves button").first.press("Enter")
    expect(page.locator("#moves button:enabled")).to_have_count(22)
    expect(page.locator("#moves button").first).to_be_focused()
    expect(page.locator("#about")).to_contain_text(ODD_NAME)
    expect(page.locator("img")).to_have_count(0)


def test_a_negotiation_states_its_terms_and_keeps_the_form(page):
    start(page, "runs/deal", [HERE, HERE])
    page.get_by_role("button", name="show my view").click()
    expect(page.locator("#middle")).to_contain_text("proposals and messages")
    expect(page.locator("#middle")).to_contain_text("Shared")
    expect(page.locator("#game")).not_to_contain_text(re.compile("accept", re.I))
    click(page, page.get_by_role("button", name="Propose"))
    page.get_by_role("button", name="show my view").click()
    expect(page.get_by_role("button", name="Accept their offer")).to_be_visible()

    start(page, "runs/deal", [HERE, LINK])
    page.get_by_label("Symbol 2").select_option(label="c")
    click(page, page.get_by_role("button", name="Propose"))
    expect(page.locator("#news")).to_contain_text("You offered to keep 0, 0, 0, and said “acaaaa”")
    friend = page.context.new_page()
    friend.goto(page.get_by_label("The link for Orange").input_value())
    for mover in (friend, page, friend):
        expect(mover.locator("#status")).to_have_text("Your move")
        click(mover, mover.get_by_role("button", name="Propose"))
    expect(
        friend.locator("#log li", has_text="Blue offered to keep 0, 0, 0, and said “acaaaa”")
    ).to_have_count(2)


def test_two_browsers_play_a_hidden_game_and_neither_is_sent_the_others_card(new_page):
    pages, replies = [new_page(), new_page()], [[], []]
    for page, heard in zip(pages, replies, strict=True):
        page.on("response", lambda reply, heard=heard: heard.append(reply))
    start(pages[0], "leduc-poker", [HERE, LINK])
    look(pages[0], "link")
    pages[1].goto(pages[0].get_by_label("The link for Orange").input_value())
    expect(pages[0].locator("#links")).to_be_hidden()
    for page in [*pages, pages[0]]:
        expect(page.locator("#status")).to_have_text("Your move")
        click(page, page.get_by_role("button", name="call"))
    scenes = [
        httpx.get(page.url.replace("?game=", "api/screens/"), trust_env=False) for page in pages
    ]
    cards = [
        scene.json()["things"][2 + 2 * seat]["items"][0][1] for seat, scene in enumerate(scenes)
    ]
    for seat, heard in enumerate(replies):
        text = " ".join(
            reply.text()
            for reply in list(heard)
            if re.search(r"screens/[^/]*(/(move|advance))?$", reply.url)
        )
        assert [bool(re.search(rf"\b{card}\b", text)) for card in cards] == [seat == 0, seat == 1]
    expect(pages[1].locator("#status")).to_have_text("Your move")
    click(pages[1], pages[1].get_by_role("button", name="call"))
    for page in pages:
        expect(page.locator("#status")).to_contain_text("Chips: ")
        expect(page.locator(".back")).to_have_count(0)


def test_a_game_goes_on_after_the_network_has_been_away(page):
    begin(page, "tic-tac-toe")
    page.route("**/advance", lambda route: route.abort())
    cell(page, 4).click()
    expect(page.get_by_role("alert")).to_contain_text("Trying again")
    page.unroute("**/advance")
    expect(page.locator("#news")).to_contain_text("O played 1.")
    expect(page.locator("#error")).to_be_empty()


def test_a_double_click_is_one_move_and_a_tab_that_is_behind_makes_none(page):
    begin(page, "connect-four", ["here", "here"])
    cell(page, 0).dblclick(delay=150)
    behind = page.context.new_page()
    behind.route(re.compile("unless="), lambda route: route.fulfill(json=None, body="null"))
    behind.goto(page.url)
    expect(behind.locator("#status")).to_have_text("Yellow to move")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".piece")).to_have_count(0)
    click(page, cell(page, 6))
    cell(behind, 3).click()
    expect(behind.get_by_role("alert")).to_contain_text("moved on")
    assert played(behind) == ["7"]


def test_a_game_outlasts_other_pages_a_new_game_and_a_restart(new_page, tmp_path):
    with serving(tmp_path) as site:
        page = new_page(site.address)
        start(page, "tic-tac-toe")
        click(page, cell(page, 4))
        page.get_by_role("link", name="Runs").click()
        page.get_by_role("link", name="Play", exact=True).click()
        expect(page.locator("#games a")).to_have_count(1)
        start(page, "tic-tac-toe", [HERE, HERE])
    with serving(tmp_path, site.address.rpartition(":")[2]):
        click(page, cell(page, 8))
        assert played(page) == ["9"]
        page.get_by_role("link", name="Play", exact=True).click()
        expect(page.locator("#games a")).to_have_count(2)
        look(page, "lobby")
        page.locator("#games a").last.click()
        expect(page.locator("#log")).to_have_text("You played 5.O played 1.")


@pytest.mark.parametrize(
    ("query", "reason"), [("run=runs/nope", "no run 'runs/nope'"), ("game=lost", "no such game")]
)
def test_what_is_not_there_is_said_and_starts_nothing(page, query, reason):
    page.goto(f"/?{query}")
    expect(page.locator(".offers").last).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text(reason)
    expect(page.locator("#table")).to_be_hidden()


def test_a_new_run_appears_with_all_its_seats_and_a_failed_start_says_why(page, site, request):
    page.goto("/")
    page.locator(".offers").get_by_text("hearts", exact=True).click()
    expect(page.locator("#players select")).to_have_count(4)
    page.get_by_role("button", name="Cancel").click()
    run = shutil.copytree(site.folder / "runs/four", site.folder / "runs/new")
    request.addfinalizer(lambda: shutil.rmtree(run, ignore_errors=True))
    page.get_by_text("runs/new").click()
    expect(page.get_by_label("Yellow")).to_be_visible()
    shutil.rmtree(run)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text("no run 'runs/new'")
    expect(page.get_by_text("Getting ready")).to_have_count(0)


def test_large_text_leaves_the_title_whole(page):
    begin(page, "tic-tac-toe")
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    assert page.locator("h1").bounding_box()["height"] < 2 * 40
    look(page, "large-text")
