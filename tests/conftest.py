import gc
import io
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import settings

from sparring import train
from sparring.cli import main
from sparring.games.loading import new_game

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run side by side, and torch's threads would spin
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

pytest_plugins = ["browsing"]

TINY = {"iterations": 2, "moves": 256, "width": 16, "features": 32, "blocks": 1, "batch_size": 64}
ODD_NAME = "<img src=x> & co"


def pytest_collection_modifyitems(items):
    """Two workers that began with Armada would both compile it, and the longest files come late."""
    first = ("test_cluster.py", "test_activations.py", "test_docs.py")
    items.sort(key=lambda item: item.path.name not in first)


def pytest_collection_finish():
    gc.freeze()  # or each collection would go through all the libraries that the tests import
    gc.set_threshold(50_000)  # compiling makes very many objects


def pytest_sessionfinish():
    gc.unfreeze()


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keep the notes of which rules file a run came from out of the real home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data-home")))
        yield


@pytest.fixture(scope="session")
def data():
    if "SPARRING_DATA" not in os.environ:
        pytest.skip("SPARRING_DATA does not name the folder of public test data")
    return Path(os.environ["SPARRING_DATA"])


def shared_run(tmp_path_factory, game):
    """The first worker to want it trains it, and each gets a copy of its own."""
    own, settings = tmp_path_factory.mktemp("runs") / game, {"iterations": 20}
    base = tmp_path_factory.getbasetemp()
    first = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / game
    with FileLock(first.with_suffix(".lock")):
        shutil.copytree(train(game, out=first, settings=settings, quiet=True).run, own)
    return train(game, out=own, settings=settings, quiet=True)


@pytest.fixture(scope="session")
def tic_tac_toe_run(tmp_path_factory):
    return shared_run(tmp_path_factory, "tic-tac-toe")


@pytest.fixture(scope="session")
def connect_four_run(tmp_path_factory):
    return shared_run(tmp_path_factory, "connect-four")


@pytest.fixture
def sparring(monkeypatch, capsys, tmp_path):
    """Runs a command in this process, and returns its exit code, output and errors."""

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["sparring", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A running `sparring serve`, in a folder that has runs under runs/ and one beside it."""
    folder = tmp_path_factory.mktemp("site")
    four = train("connect-four", out=folder / "runs/four", settings=TINY, quiet=True)
    shutil.copytree(four.run, folder / "private")
    train(
        "negotiation",
        out=folder / "runs/deal",
        settings={"iterations": 1, "moves": 500},
        quiet=True,
    )
    rules = new_game(str(folder / "mine.py"))
    source = rules.read_text().replace('"mine"', repr(ODD_NAME))
    rules.write_text(source.replace("grid=Grid(marks),", ""))
    train(rules, out=folder / "runs" / ODD_NAME, settings=TINY, quiet=True)
    with serving(folder) as site:
        yield site


@contextmanager
def serving(folder, port=0):
    command = [sys.executable, "-m", "sparring", "serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().split()[-1]
        try:
            yield SimpleNamespace(address=address, folder=folder, pid=server.pid)
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait() == 0
