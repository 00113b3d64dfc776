"""`sparring serve`, started as a user starts it, and asked as the pages ask it."""

import json
import mimetypes
import os
import random
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import psutil
import pytest
from fastapi.testclient import TestClient

from sparring import Agent, Grid, Position, SparringError, check, load_game
from sparring.apps.armada.scenario import Scenario
from sparring.games.armada.sheets import load_ships
from sparring.rules.board import board_of
from sparring.runs.folder import Run
from sparring.web.application import _addresses, application
from sparring.web.catalogue import Catalogue

FIGHT = {"defender": "cr90 a", "attacks": ["isd ii:front:medium"], "criticals": False}
LONG_FIGHT = {"defender": "isd ii", "attacks": ["mc80 assault:left:medium"] * 3, "rounds": 6}


@pytest.fixture
def client(site):
    with httpx.Client(base_url=f"{site.address}/api", timeout=120, trust_env=False) as client:
        yield client


class Sitting:
    def __init__(self, client, **choices):
        self.client, self.view = (
            client,
            client.post("games", json=choices).raise_for_status().json(),
        )
        self.path = f"games/{self.view['id']}"
        self.wait()

    def send(self, action, **details):
        body = {"turns": len(self.view["turns"]), **details}
        return self.client.post(f"{self.path}/{action}", json=body)

    def act(self, action, **details):
        self.view = self.send(action, **details).raise_for_status().json()
        self.wait()

    def wait(self):
        if self.view["waiting"]:
            self.act("advance")

    def finish(self, choose):
        while not self.view["result"]:
            self.act("move", move=choose(self.view["moves"]))
        return [move for _, move in self.view["turns"]]


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(
    "name", ["tic-tac-toe", "othello", "checkers", "russian-checkers", "pig", "armada"]
)
def test_every_game_can_be_played_to_its_end(client, name, seat):
    sitting = Sitting(client, game=name, seat=seat, simulations=10)
    sitting.finish(random.Random(0).choice)
    record = client.get(f"{sitting.path}/record").json()
    if "checkers" in name:
        assert f'[{"Black" if (name == "checkers") != seat else "White"} "Human"]' in record
    else:
        replayed = Position.read(load_game(name), record)
        assert replayed.over
        assert replayed.scores[seat] == sitting.view["values"][-1][1]


def test_twenty_games_at_once_are_each_the_game_that_would_be_played_alone(client, site):
    def play(seed):
        sitting = Sitting(client, run="runs/four", seat=seed % 2)
        return sitting.finish(random.Random(seed).choice)

    with ThreadPoolExecutor(20) as pool:
        games = list(pool.map(play, range(20)))
    agent = Agent.load(site.folder / "runs/four")
    for seed, moves in enumerate(games):
        theirs = range(1 - seed % 2, len(moves), 2)
        assert [agent.move("".join(moves[:ply])) for ply in theirs] == [moves[p] for p in theirs]
    assert len(set(map(tuple, games))) > 10


def test_a_hint_and_undo(client):
    sitting = Sitting(client, game="tic-tac-toe", simulations=0)  # which takes the first free cell
    start = sitting.view
    for move in "78":
        sitting.act("move", move=move)
    hint = client.get(f"{sitting.path}/hint").json()
    assert (hint["move"], hint["value"], hint["policy"]) == ("9", 1, [["9", 1]])
    sitting.act("undo")
    sitting.act("undo")
    assert {"id": start["id"]} | sitting.view == start
    assert "nothing to undo" in sitting.send("undo").json()["detail"]


def test_a_negotiation_keeps_its_secrets_until_the_end(client):
    sitting = Sitting(client, run="runs/deal", seat=1)
    assert {move for _, move in sitting.view["turns"]} == {""}
    assert "Your utilities" in sitting.view["drawing"]
    assert client.get(f"{sitting.path}/record").status_code == 400
    assert "drawing" not in client.post("games", json={"run": "runs/deal", "seat": 1}).json()
    assert sitting.send("move", move=[0, 99, *[0] * 8]).status_code == 400
    assert sitting.send("move", move=[]).status_code == 400
    sitting.act("move", move=[1, *[0] * 9])
    assert "Together" in sitting.view["drawing"]
    assert [move[:4] for _, move in sitting.view["turns"][-2:]] == ["keep", "acce"]


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("GAME/move", {"turns": 0, "move": "8"}, 400, "the legal moves are"),
        ("GAME/move", {"turns": 0, "move": "\ud800"}, 400, "cannot be"),
        ("GAME/move", {"turns": 2, "move": "1"}, 409, "moved on"),
        ("GAME/move", {"move": "1"}, 422, "turns"),
        ("GAME/advance", {"turns": 0}, 400, "your turn"),
        ("games/unknown/undo", {"turns": 0}, 404, "gone"),
        ("games", {"game": "connect-four", "simulations": 100_001}, 422, "100000"),
        ("games", {"game": "connect-four", "seat": 2}, 400, "seats 0 to 1"),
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
    sitting = Sitting(client, run="runs/four")
    headers = {"Content-Type": "application/json"}
    answer = client.post(
        path.replace("GAME", sitting.path), content=json.dumps(body), headers=headers
    )
    assert (answer.status_code, reason in answer.text) == (status, True), answer.text
    assert {"id": sitting.view["id"]} | client.get(sitting.path).json() == sitting.view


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
    assert runs["runs/four"]["finished"]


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
        assert Sitting(client, run="runs/four").finish(min)
        assert solving() == solvers
    assert not psutil.wait_procs(solvers, timeout=30)[1]
    assert os.waitpid(site.pid, os.WNOHANG) == (0, 0)


def test_every_ship_is_found_by_the_label_that_the_page_sends(client):
    ships = load_ships()
    for ship, listed in zip(ships, client.get("armada").json()["ships"], strict=True):
        found = Scenario.read(ships, listed["label"], [f"{listed['label']}:front:close"])
        assert found.defender.ship == found.attacks[0].ship == ship


@pytest.mark.parametrize("name", ["tic-tac-toe", "connect-four", "othello", "russian-checkers"])
def test_a_moves_last_click_is_where_its_piece_arrives(name):
    game, chooser = load_game(name), random.Random(0)
    position = Position.read(game)
    while not position.over:
        marks, clicks = board_of(position, game.grid)
        move = chooser.choice(list(clicks))
        position = position.play(move)
        for row, column in clicks[move][-1:]:
            assert marks[row][column] == "." or clicks[move][0] == (row, column)
            assert board_of(position, game.grid).marks[row][column] not in ". "
        assert clicks[move] or move == "pass"


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        (Grid(lambda state: ["...", ".."]), "rows of one length"),
        (Grid(lambda state: ["..."] * 3, lambda state, action: [(3, 0)]), "has no cell"),
        (Grid(lambda state: state.missing), "no field"),
    ],
)
def test_check_finds_a_mistake_in_a_grid(grid, cause):
    with pytest.raises(SparringError, match=cause):
        check(replace(load_game("tic-tac-toe"), grid=grid), 20)


def test_scripts_are_served_as_scripts_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")  # as some programs leave the registry of Windows
    client = TestClient(application(Catalogue([]), []), "http://localhost")
    assert client.get("/board.js").headers["content-type"].startswith("text/javascript")
