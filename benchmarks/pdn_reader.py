"""Games of checkers that are downloaded from the page, as py-draughts reads them."""

import tempfile

import httpx
from draughts import AmericanBoard, RussianBoard
from serving import play, served

from sparring import Position, load_game

BOARDS = {"checkers": AmericanBoard, "russian-checkers": RussianBoard}
# Its English board starts with White to move, where PDN and the rules have Black.
STARTS = {"checkers": f'[FEN "{Position.read(load_game("checkers")).text}"]\n'}
PIECES = {"◇": -2, "○": -1, ".": 0, "●": 1, "◆": 2}
GAMES = 10


def is_read_alike(client: httpx.Client, name: str, path: str) -> bool:
    """Whether it ends with the pieces that the page shows."""
    theirs = BOARDS[name].from_pdn(STARTS.get(name, "") + client.get(f"{path}/record").json())
    marks = client.get(path).json()["board"]["marks"]
    return [PIECES[mark] for mark in marks if mark != " "] == theirs.position.tolist()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, served(folder) as client:
        for name in BOARDS:
            opponent = {"game": name, "simulations": 20}
            paths = [play(client, opponent, seed, turns=1000)[0] for seed in range(GAMES)]
            alike = sum(is_read_alike(client, name, path) for path in paths)
            print(f"{name}: {alike} of {GAMES} are read to the same last position")
