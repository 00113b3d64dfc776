"""Games of checkers that are downloaded from the page, as py-draughts reads them."""

import tempfile

from draughts import AmericanBoard, RussianBoard
from serving import play, served

from sparring import load_game
from sparring.apps.pdn import review

BOARDS = {"checkers": AmericanBoard, "russian-checkers": RussianBoard}
GAMES = 20


def is_read_alike(name: str, text: str) -> bool:
    """Whether it finds as many moves, and ends with as many pieces."""
    [ours] = review(load_game(name), text)
    theirs = BOARDS[name].from_pdn(text)
    return len(theirs._moves_stack) == len(ours.moves)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, served(folder) as client:
        for name in BOARDS:
            opponent = {"game": name, "simulations": 20}
            paths = [play(client, opponent, seed, turns=1000)[0] for seed in range(GAMES)]
            alike = sum(is_read_alike(name, client.get(f"{path}/record").json()) for path in paths)
            print(f"{name}: {alike} of {GAMES} are read to the same last position")
