"""Checkers and Othello against other engines, after training. Needs the `bench` extra.

    python benchmarks/opponents.py russian-checkers --minutes 10

The games start from different random openings of four plies, each played from both sides.
Sparring's rules decide when a game is over.
"""

import argparse
import random
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context

from sparring import Agent, Game, Position, train


def simple_engine(moves: list[str]) -> str:
    """py-draughts' alpha-beta search to depth 6, which sees the whole game so far."""
    from draughts import RussianBoard, SimpleEngine

    def names(move) -> list[str]:
        return [f"{'abcdefgh'[2 * (s % 4) + 1 - s // 4 % 2]}{8 - s // 4}" for s in move.square_list]

    def taken(squares: list[str]) -> tuple:
        """It keeps one of the routes that take the same pieces, so compare by those."""
        passed = set()
        for start, end in pairwise(squares):
            right, up = (ord(b) - ord(a) for a, b in zip(start, end, strict=True))
            for step in range(1, abs(up)):
                file = ord(start[0]) - ord("a") + step * right // abs(right)
                passed.add(4 * (8 - int(start[1]) - step * up // abs(up)) + file // 2)
        return (
            squares[0],
            squares[-1],
            {s for s in passed if board.position[s] * board.turn.value < 0},
        )

    board = RussianBoard()
    for text in moves:
        wanted = taken(text.replace("-", "x").split("x"))
        board.push(next(move for move in board.legal_moves if taken(names(move)) == wanted))
    return "-".join(names(SimpleEngine(depth_limit=6).get_best_move(board)))


def mcts_bot(moves: list[str]) -> str:
    """OpenSpiel's MCTS with 1,000 simulations of one rollout each, and its solver on."""
    import pyspiel

    game, seed = pyspiel.load_game("othello"), random.Random(" ".join(moves)).getrandbits(31)
    state = game.new_initial_state()
    for text in moves:
        state.apply_action(state.string_to_action(text))
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    bot = pyspiel.MCTSBot(game, rollouts, 2.0, 1000, 1000, True, seed, False)
    return state.action_to_string(bot.step(state))


OPPONENTS = {"russian-checkers": simple_engine, "othello": mcts_bot}


def openings(game: Game, count: int) -> list[list[str]]:
    found, generator = {}, random.Random(0)
    while len(found) < count:
        position, moves = Position.read(game), []
        for _ in range(4):
            moves.append(generator.choice(list(position.moves)))
            position = position.play(moves[-1])
        found[position.text] = moves
    return list(found.values())


def play(agent: Agent, count: int) -> Counter:
    """The agent's results, by how often."""
    starts = openings(agent.game, count // 2)
    games = [
        (seat, Position.read(agent.game, " ".join(moves)), moves)
        for moves in starts
        for seat in (0, 1)
    ]
    results = Counter()
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        while games:
            ours = [game for game in games if game[1].mover == game[0]]
            theirs = [game for game in games if game[1].mover != game[0]]
            replies = [analysis.move for analysis in agent.analyze_all(g[1] for g in ours)]
            replies += pool.map(OPPONENTS[agent.game.name], [moves for *_, moves in theirs])
            games = [
                (seat, position.play(reply), [*moves, position.name(reply)])
                for (seat, position, moves), reply in zip(ours + theirs, replies, strict=True)
            ]
            results.update(position.scores[seat] for seat, position, _ in games if position.over)
            games = [game for game in games if not game[1].over]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=OPPONENTS)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--run", help="a folder to keep the run in, or to take it from")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        training = train(arguments.game, arguments.minutes, arguments.run or folder, quiet=True)
        results = play(training.agent(simulations=800), arguments.games)
    score = (results[1] + results[0] / 2) / results.total()
    print(f"{training.games:,} games of training.", end=" ")
    print(f"Score {score:.1%}: {results[1]} won, {results[0]} drawn, {results[-1]} lost")


if __name__ == "__main__":
    main()
