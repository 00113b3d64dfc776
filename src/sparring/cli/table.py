"""A game between a person at the terminal and an agent."""

import numpy as np
from rich.console import Console
from rich.text import Text

from sparring.errors import SparringError
from sparring.learn.agent import Agent, Analysis
from sparring.rules import CHANCE, Position
from sparring.rules.compiled import rules_of

_HELP = "Type a move, or hint, undo or quit."


def play_against(agent: Agent, seat: int) -> None:
    game = agent.game
    if not 0 <= seat < game.seats:
        raise SparringError(f"{game.name} has seats 0 to {game.seats - 1}, not {seat}.")
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(f"You have seat {seat} in {game.name}. {_HELP}")
    random = np.random.default_rng()
    position, earlier = Position.read(game), list[Position]()  # those in which the person moved
    while not position.over:
        if position.mover < 0:
            outcome = int(rules_of(game).random_actions(position.turn, random.random(1))[0])
            console.print(f"Chance gives {outcome + 1}." if position.mover == CHANCE else "A deal.")
            position = position.after(outcome)
        elif position.mover != seat:
            move = agent.move(position)
            console.print(f"Seat {position.mover} plays {move}.")
            position = position.play(move)
        elif following := _take_turn(console, agent, position, earlier):
            position = following
        else:
            return
    console.print(_drawing(position))
    console.print(_describe_result(position.scores, seat))


def describe_analysis(analysis: Analysis) -> str:
    likeliest = sorted(analysis.policy.items(), key=lambda item: -item[1])[:5]
    shares = ", ".join(f"{move}: {share:.0%}" for move, share in likeliest if share >= 0.005)
    proven = ", proven" if analysis.proven else ""
    return f"play {analysis.move}, value {analysis.value:+.2f}{proven} ({shares})"


def _take_turn(
    console: Console, agent: Agent, position: Position, earlier: list[Position]
) -> Position | None:
    """Ask until the person moves or takes a move back. None if they leave."""
    console.print(_drawing(position))
    while True:
        try:
            text = console.input("Your move: ").strip()
        except (EOFError, KeyboardInterrupt):
            console.print()
            return None
        except UnicodeDecodeError:
            text = ""
        match "move" if text in position.moves else text.lower():
            case "quit" | "q" | "exit":
                return None
            case "hint":
                console.print(f"Hint: {describe_analysis(agent.analyze(position))}")
            case "undo" if earlier:
                return earlier.pop()
            case "undo":
                console.print("There is nothing to undo.")
            case _:
                try:
                    following = position.play(text)
                except SparringError as error:
                    console.print(f"{error} {_HELP}")
                else:
                    earlier.append(position)
                    return following


def _drawing(position: Position) -> Text:
    drawing = Text(f"\n{position}\n")
    for mark, style in position.game.colours.items():
        drawing.highlight_words([mark], style)
    return drawing


def _describe_result(scores: list[float], seat: int) -> str:
    if len(scores) == 1:
        return f"The game is over. You score {scores[0]:g}."
    best_rival = max(scores[:seat] + scores[seat + 1 :])
    verdict = ("You lose", "A draw", "You win")[1 + int(np.sign(scores[seat] - best_rival))]
    return f"{verdict}. Results by seat: {', '.join(f'{score:g}' for score in scores)}."
