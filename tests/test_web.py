"""`sparring serve`, started as a user starts it, and asked as the pages ask it."""

import json
import mimetypes
import os
import random
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest
from fastapi.testclient import TestClient

from sparring import Agent, Position, load_game
from sparring.apps import prompt_agent
from sparring.apps.armada.scenario import Scenario
from sparring.apps.table import Table
from sparring.games.armada.sheets import load_ships
from sparring.rules.showing import things_of
from sparring.runs.folder import Run
from sparring.web import shelf
from sparring.web.application import _addresses, application
from sparring.web.catalogue import Catalogue

FIGHT = {"defender": "cr90 a", "attacks": ["isd ii:front:medium"], "criticals": False}
LONG_FIGHT = {"defender": "isd ii", "attacks": ["mc80 assault:left:medium"] * 3, "rounds": 6}


@pytest.fixture
def client(site):
    with httpx.Client(base_url=f"{site.address}/api", timeout=120, trust_env=False) as client:
        yield client


class Page:
    """One screen of a game. Without a `token`, it begins one."""

    def __init__(self, client, token=None, **choices):
        self.client, self.replies = client, []
        self.token = token or client.post("games", json=choices).raise_for_status().json()
        self.path = f"screens/{self.token}"
        self.scene = self.get()
        self.wait()

    def get(self, what="", **query):
        reply = self.client.get(self.path + what, params=query).raise_for_status()
        self.replies.append(reply.text)
        return reply.json()

    def send(self, action, **details):
        body = {"version": self.scene["version"], "seat": self.scene["seat"], **details}
        reply = self.client.post(f"{self.path}/{action}", json=body)
        self.replies.append(reply.text)
        return reply

    def act(self, action, **details):
        self.scene = self.send(action, **details).raise_for_status().json()
        self.wait()

    def wait(self):
        while self.scene["advancing"]:
            self.scene = self.send("advance").raise_for_status().json()

    @property
    def moves(self):
        return [move["text"] for move in self.scene.get("moves", [])]

    @property
    def sentences(self):
        return [line["sentence"] for line in self.scene["log"]]

    def finish(self, choose):
        while "result" not in self.scene:
            self.act("move", move=choose(self.moves))
        return self.get("/record")


def local_client(key=None):
    """Of a server in this process, which another call starts anew."""
    return TestClient(application(Catalogue([]), [], key=key), "http://localhost/api")


@pytest.fixture
def local(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return local_client()


def seated(seat):
    return ["agent"] * seat + ["here"]


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("name", ["tic-tac-toe", "othello", "checkers", "russian-checkers"])
def test_a_game_is_played_to_its_end_and_downloaded(client, name, seat):
    page = Page(client, game=name, players=seated(seat), simulations=10)
    record = page.finish(random.Random(0).choice)
    if "checkers" in name:
        assert f'[{"Black" if (name == "checkers") != seat else "White"} "Human"]' in record
    else:
        replayed = Position.read(load_game(name), record)
        assert replayed.over
        assert replayed.scores[seat] == page.get("/outlook")[-1][1]


def test_twenty_games_at_once_are_each_the_game_that_would_be_played_alone(client, site):
    def play(seed):
        page = Page(client, run="runs/four", players=seated(seed % 2), simulations=600)
        return page.finish(random.Random(seed).choice).split()

    with ThreadPoolExecutor(20) as pool:
        games = list(pool.map(play, range(20)))
    agent = Agent.load(site.folder / "runs/four")
    for seed, moves in enumerate(games):
        theirs = range(1 - seed % 2, len(moves), 2)
        assert [agent.move("".join(moves[:ply])) for ply in theirs] == [moves[p] for p in theirs]
    assert len(set(map(tuple, games))) > 10


@pytest.mark.parametrize(("seconds", "simulations"), [(1e-5, 600), (1e-3, 120), (1, 16)])
def test_the_usual_opponent_searches_less_where_that_is_slow(monkeypatch, seconds, simulations):
    searches = []
    monkeypatch.setattr(Agent, "move", lambda agent, *_: searches.append(agent.simulations))
    clock = SimpleNamespace(perf_counter=lambda: seconds * sum(searches))
    monkeypatch.setattr(prompt_agent, "time", clock)
    agent = prompt_agent.PromptAgent(Agent("tic-tac-toe"))
    for _ in range(5):
        agent.move()
    assert searches[-3:] == pytest.approx([simulations] * 3, abs=1)


def test_a_hint_and_undo(local):
    page = Page(local, game="tic-tac-toe", simulations=0)  # which takes the first free cell
    start = page.scene
    for move in "78":
        page.act("move", move=move)
    hint = page.get("/hint")
    assert (hint["move"], hint["value"], hint["cells"]) == ("9", 1, [8])
    page.act("undo")
    page.act("undo")
    assert page.scene == start | {"version": 6, "stamp": "6.1"}
    assert "nothing to undo" in page.send("undo").json()["detail"]


def test_a_move_is_refused_on_another_position_of_as_many_turns(local):
    first = Page(local, game="tic-tac-toe", players=["here", "here"])
    first.act("move", move="1")
    second = Page(local, first.token)
    second.act("undo")
    second.act("move", move="2")
    assert first.send("move", move="5").status_code == 409
    answers = [second.send("move", move="5").json() for _ in ("sent", "and again")]
    assert [scene["turns"] for scene in answers] == [2, 2]


def test_a_review_names_the_move_that_lost_a_drawn_game(local):
    page = Page(local, game="tic-tac-toe", players=["here", "here"])
    assert local.get(f"{page.path}/review").status_code == 400
    for move in "521937":  # an edge loses to the centre, and 1 keeps the win
        page.act("move", move=move)
    page.finish(lambda moves: page.get("/hint")["move"])
    mistakes = [each for each in page.get("/review") if each["mistake"]]
    assert (mistakes[0]["step"], mistakes[0]["move"], mistakes[0]["value"]) == (1, "2", -1)
    assert mistakes[0]["best"] in "1379"
    assert "".join(page.get(step=2)["board"]["marks"]) == ".O..X...."


def test_games_outlast_the_server(local):
    page = Page(local, game="pig", simulations=0)
    for _ in range(5):
        page.act("move", move="roll")
    restarted = local_client()
    assert [game["token"] for game in restarted.get("games").json()] == [page.token]
    again = Page(restarted, page.token)
    assert again.scene == page.scene
    again.act("move", move="roll")
    restarted.post("games/delete", json={"token": page.token}).raise_for_status()
    assert local_client().get(page.path).status_code == 404


def test_only_a_finished_game_makes_room_for_a_new_one(local, monkeypatch):
    monkeypatch.setattr(shelf, "MAX_GAMES", 2)
    older, newer = (Page(local, game="tic-tac-toe", simulations=0) for _ in range(2))
    assert "Finish or delete one" in local.post("games", json={"game": "pig"}).text
    newer.finish(min)
    newest = Page(local, game="tic-tac-toe")
    listed = local_client().get("games").json()
    assert [game["token"] for game in listed] == [newest.token, older.token]


def test_a_game_whose_run_is_gone_is_kept_until_it_is_back(local, site):
    run = Path(shutil.copytree(site.folder / "runs/four", "runs/mine"))
    page = Page(local, run="runs/mine")
    page.act("move", move="5")
    run.rename("elsewhere")
    restarted = local_client()
    assert "no run 'runs/mine'" in restarted.get(page.path).text
    Path("elsewhere").rename(run)
    assert restarted.get(page.path).json() == page.scene


def invited(host, seat, client):
    return Page(client, host.get(f"/links/{seat}")["link"].partition("game=")[2])


def test_friends_see_only_their_own_cards_and_have_only_their_own_moves(local):
    host = Page(local, game="hearts", players=["here", "link", "link"], simulations=0)
    pages = [host, *(invited(host, seat, TestClient(local.app, local.base_url)) for seat in (1, 2))]
    host.replies.clear()  # of the links, while they were still to be sent
    for _ in range(6):
        for page in pages:
            page.scene = page.get()
            page.wait()
        [mover] = [page for page in pages if page.get().get("moves")]
        mover.scene = mover.get()
        other = pages[pages.index(mover) - 1]
        other.scene = other.get()
        assert "not your turn" in other.send("move", move=mover.moves[0]).text
        other.replies.pop()
        mover.act("move", move=mover.moves[0])
    hands = [[text for _, text in page.get()["things"][-1]["items"]] for page in pages]
    for page in pages:
        page.scene = page.get(seat=3)
        assert page.scene["seat"] == pages.index(page)
        assert (
            page.send("undo").status_code == page.client.get(f"{page.path}/hint").status_code == 400
        )
        heard = " ".join([*page.replies, page.client.get("games").text])
        for other, hand in zip(pages, hands, strict=True):
            secrets = [other.token, *(f'"{card}"' for card in hand)]
            assert [secret in heard for secret in secrets] == [other is page] * len(secrets)
    assert local.get(f"{host.path}/links/1").status_code == 404


def test_a_shared_screen_shows_no_secret_until_it_has_changed_hands(local):
    page = Page(local, game="leduc-poker", players=["here", "here"])
    for seat in (0, 1):
        assert (page.scene["handover"], "things" in page.scene) == (seat, False)
        page.scene = page.get(seat=seat)
        cards = [thing["items"] for thing in page.scene["things"] if thing["label"] == "Card"]
        assert [card is not None for [(_, card)] in cards] == [seat == 0, seat == 1]
        page.act("move", move="raise")


@pytest.mark.parametrize("channel", ["both", "linguistic"])
def test_a_negotiation_recalls_what_was_seen_and_no_more(channel):
    table = Table(Agent(load_game("negotiation", channel=channel), simulations=0), [0, 1])
    for move in ["1", "9", "keep 0 0 0 say ab", "keep 0 0 0 say c", "keep 0 0 0"]:
        table.add(move)
    first = table.sentence(1, 2, ["Blue", "you"])
    assert first.endswith("said “abaaaa”.")
    assert ("keep 0, 0, 0" in first) == (channel == "both")
    owners = {(thing.label, thing.seat) for thing in things_of(table.game, table.position.state, 1)}
    assert ("Points for one", 0) not in owners
    assert (("Would get", 0) in owners) == (channel == "both")


def test_a_move_of_several_parts_is_checked(client):
    page = Page(client, run="runs/deal", players=seated(1))
    assert client.get(f"{page.path}/record").status_code == 400
    assert page.send("move", move=[0, 99, *[0] * 8]).status_code == 400
    assert page.send("move", move=[]).status_code == 400
    page.act("move", move=[1, *[0] * 9])
    assert page.sentences[-1].startswith("You accepted. Together")


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("GAME/move", {"version": 0, "move": "8"}, 400, "the legal moves are"),
        ("GAME/move", {"version": 0, "move": "\ud800"}, 400, "cannot be"),
        ("GAME/move", {"version": 2, "move": "1"}, 409, "moved on"),
        ("GAME/move", {"move": "1"}, 422, "version"),
        ("GAME/advance", {"version": 0}, 400, "your turn"),
        ("screens/unknown/undo", {"version": 0}, 404, "no such game"),
        ("games", {"game": "connect-four", "simulations": 100_001}, 422, "100000"),
        ("games", {"game": "connect-four", "players": seated(2)}, 400, "seats 0 to 1"),
        ("games", {"game": "mine.py"}, 400, "Unknown game"),
        ("games", {"run": "private"}, 404, "no run"),
        ("games", {"run": "runs/../private"}, 404, "no run"),
        ("games", {"run": "x" * 70_000}, 413, "Too Large"),
        ("games", [1], 422, "body"),
        ("armada/odds", FIGHT | {"defender": "nothing"}, 400, "No ship"),
        ("armada/odds", FIGHT | {"rounds": 13}, 400, "12 rounds"),
        ("armada/odds", FIGHT | {"defender": "executor i"}, 400, "is huge"),
        ("armada/odds", FIGHT | {"ships": "private"}, 422, "ships"),
        ("armada/advice", {"fight": FIGHT, "dice": "blue blank"}, 400, "no blank face"),
    ],
)
def test_a_bad_request_gets_its_reason_and_changes_nothing(client, path, body, status, reason):
    page, headers = Page(client, run="runs/four"), {"Content-Type": "application/json"}
    answer = client.post(path.replace("GAME", page.path), content=json.dumps(body), headers=headers)
    assert (answer.status_code, reason in answer.text) == (status, True), answer.text
    assert page.get() == page.scene


def test_with_a_key_nothing_is_open_without_a_link(local):
    host = local_client("secret")
    pages = ["http://localhost/", "http://localhost/style.css", "games"]
    private = ["runs", "built-in", "armada", "studies"]

    def open_to(client):
        return [path for path in pages + private if client.get(path).status_code != 403]

    for wrong in ("?key=secre", "?key=é", "?game=secret", "?key="):
        assert host.get(f"http://localhost/{wrong}").status_code == 403
    assert open_to(host) == []
    host.get("http://localhost/?key=secret").raise_for_status()
    assert open_to(host) == pages + private

    own, shared = Page(host, game="pig"), Page(host, game="pig", players=["here", "link"])
    guest = TestClient(host.app, host.base_url)
    guest.get(shared.get("/links/1")["link"]).raise_for_status()
    token = invited(shared, 1, guest).token
    assert open_to(guest) == pages
    assert [game["token"] for game in guest.get("games").json()] == [token]
    assert guest.post("games/delete", json={"token": own.token}).status_code == 403
    assert guest.post("games", json={"game": "pig"}).status_code == 403
    assert guest.get("screens/guess").status_code == 403


def test_only_this_machine_and_its_own_pages_are_served(client, site):
    [listening] = [c for c in psutil.Process(site.pid).net_connections() if c.status == "LISTEN"]
    assert listening.laddr.ip == "127.0.0.1"
    assert client.get("runs", headers={"Host": "sparring.example"}).status_code == 400
    assert client.get("runs", headers={"Host": "localhost:1"}).status_code == 200
    # What another site's form could send.
    form = client.post("games", content='{"game": "pig"}', headers={"Content-Type": "text/plain"})
    assert form.status_code == 422
    assert client.get(f"{site.address}/%2e%2e/server.py").status_code == 404


def test_listening_everywhere_names_the_addresses_for_a_phone(monkeypatch):
    class Everywhere:
        family = socket.AF_INET

        def getsockname(self):
            return "0.0.0.0", 8000

    [card] = [each for each in psutil.net_if_addrs()["lo"] if each.family == socket.AF_INET]
    cards = {"lo": [card], "wifi": [card._replace(address="192.0.2.7")]}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: cards)
    assert _addresses(Everywhere()) == ["127.0.0.1", "192.0.2.7"]


def test_mistakes_in_starting_it(sparring, site):
    assert "is not a run" in sparring("serve", "nowhere")[2]
    code, _, errors = sparring("serve", "--port", site.address.rpartition(":")[2])
    assert (code, "Cannot listen" in errors) == (2, True)


def test_curves_follow_the_metrics_and_a_damaged_run_hides_no_other(client, site, request):
    copy = shutil.copytree(site.folder / "runs/four", site.folder / "runs/later/copy")
    request.addfinalizer(lambda: shutil.rmtree(copy.parent))
    last = Run(copy).metrics()[-1]
    for second in range(1000, 2000):
        Run(copy).append_metrics(last | {"seconds": second, "value_loss": second / 2})
    curves = client.get("curves", params={"run": "runs/later/copy"}).json()["curves"]
    series = next(curve for curve in curves if curve["title"] == "Losses")["series"]["value"]
    assert (series["seconds"][-1], series["values"][-1]) == (1999, 999.5)
    assert 200 <= len(series["values"]) <= 400
    (copy / "run.toml").write_text("[")
    runs = {run["name"]: run for run in client.get("runs").json()}
    assert "damaged" in runs["runs/later/copy"]["error"]
    assert runs["runs/four"]["state"] == "finished"


def test_games_go_on_during_a_long_problem_which_stops_when_it_is_withdrawn(client, site):
    odds = client.post("armada/odds", json=FIGHT).json()
    assert odds["kill_probability"] == pytest.approx(0.2757, abs=5e-5)

    def solving():
        return [p for p in psutil.Process(site.pid).children() if p.status() == "running"]

    body = json.dumps(LONG_FIGHT)
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as asking:
        headers = (
            f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        )
        asking.sendall(f"POST /api/armada/odds HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        while not (solvers := solving()):
            time.sleep(0.01)
        assert Page(client, run="runs/four").finish(min)
        assert solving() == solvers
    assert not psutil.wait_procs(solvers, timeout=30)[1]
    assert os.waitpid(site.pid, os.WNOHANG) == (0, 0)


def test_every_ship_is_found_by_the_label_that_the_page_sends(client):
    ships = load_ships()
    for ship, listed in zip(ships, client.get("armada").json()["ships"], strict=True):
        found = Scenario.read(ships, listed["label"], [f"{listed['label']}:front:close"])
        assert found.defender.ship == found.attacks[0].ship == ship


def test_scripts_are_served_as_scripts_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")  # as some programs leave the registry of Windows
    client = TestClient(application(Catalogue([]), []), "http://localhost")
    assert client.get("/board.js").headers["content-type"].startswith("text/javascript")
