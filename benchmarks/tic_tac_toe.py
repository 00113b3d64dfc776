"""Train tic-tac-toe for 20 seconds, then try every line against it from both seats."""

import tempfile

from sparring import Agent, Position, train


def lost_lines(agent: Agent) -> tuple[int, int]:
    """How many games the agent loses, and how many there are."""

    def walk(moves: str, seat: int) -> tuple[int, int]:
        position = Position.read(agent.game, moves)
        if position.over:
            return position.scores[seat] < 0, 1
        options = [agent.move(position)] if position.mover == seat else position.moves
        lost, lines = zip(*(walk(moves + move, seat) for move in options), strict=True)
        return sum(lost), sum(lines)

    (lost_first, lines_first), (lost_second, lines_second) = walk("", 0), walk("", 1)
    return lost_first + lost_second, lines_first + lines_second


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        training = train("tic-tac-toe", 20 / 60, folder, quiet=True)
        for simulations in (600, 0):
            lost, lines = lost_lines(training.agent(simulations))
            print(f"{simulations} simulations: {lost} of {lines} lines lost")
