"""A game between a person at the terminal and an agent."""

import secrets
from contextlib import nullcontext, suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.console import Console
from rich.text import Text

from sparring.apps.pdn import GAME_TYPES, game_text
from sparring.errors import SparringError
from sparring.learn.agent import Agent, Analysis
from sparring.native.streams import new_streams
from sparring.rules import CHANCE, Game, Position
from sparring.rules.compiled import rules_of

_MOST_LISTED = 20
_HELP = "Type a move, or hint, undo or quit."


class _Turn(NamedTuple):
    position: Position
    move: str = ""  # that led to it


def play_against(agent: Agent, seat: int, save: Path | None = None) -> None:
    game = agent.game
    if not 0 <= seat < game.seats:
        raise SparringError(f"{game.name} has seats 0 to {game.seats - 1}, not {seat}.")
    turns = [_Turn(Position.read(game))]
    # Opened first, so that a wrong path is known before the game and not after it.
    with save.expanduser().open("a", encoding="utf-8") if save else nullcontext() as file:
        with suppress(EOFError, KeyboardInterrupt):
            _play(agent, seat, turns)
        if file and turns[1:]:
            file.write("\n" * (file.tell() > 0))
            file.write(_record(game, seat, [turn.move for turn in turns[1:]]))
            print(f"The game is saved in {save}.")


def describe_analysis(analysis: Analysis) -> str:
    likeliest = sorted(analysis.policy.items(), key=lambda item: -item[1])[:5]
    shares = ", ".join(f"{move}: {share:.0%}" for move, share in likeliest if share >= 0.005)
    proven = ", proven" if analysis.proven else ""
    return f"play {analysis.move}, value {analysis.value:+.2f}{proven} ({shares})"


def _play(agent: Agent, seat: int, turns: list[_Turn]) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(f"You have seat {seat} in {agent.game.name}. {_HELP}")

    def announce(text: str | Text) -> None:
        if not agent.game.hidden:  # otherwise only the drawing knows what may be shown
            console.print(text)

    stream = new_streams(1, secrets.randbits(64))
    while not (position := turns[-1].position).over:
        if position.mover < 0:
            [outcome] = rules_of(agent.game).random_actions(position.state[None], stream)
            turns.append(turn := _Turn(position.after(outcome), position.text_of(int(outcome))))
            if position.mover == CHANCE:
                announce(f"Chance gives {turn.move}.")
            elif turn.position.mover != seat:  # otherwise it is about to be drawn
                announce(_drawing(turn.position))
        elif position.mover != seat:
            move = agent.move(position)
            announce(f"Seat {position.mover} plays {move}.")
            turns.append(_Turn(position.play(move), move))
        elif not _take_turn(console, agent, turns):
            return
    console.print(_drawing(position))
    if not agent.game.measures:  # such a game is not about winning, and its drawing says the rest
        console.print(_describe_result(position.scores, seat))


def _take_turn(console: Console, agent: Agent, turns: list[_Turn]) -> bool:
    """Ask until the person moves or takes a move back. False if they leave."""
    position = turns[-1].position
    earlier = [at for at, turn in enumerate(turns[:-1]) if turn.position.mover == position.mover]
    listed = position.moves if len(position.game.parts) == 1 else ()
    console.print(_drawing(position))
    if position.game.move_text and 0 < len(listed) <= _MOST_LISTED:
        console.print(f"You can play: {', '.join(listed)}")
    while True:
        try:
            text = console.input("Your move: ").strip()
        except UnicodeDecodeError:
            text = ""
        match "move" if text in listed else text.lower():
            case "quit" | "q" | "exit":
                return False
            case "hint":
                console.print(f"Hint: {describe_analysis(agent.analyze(position))}")
            case "undo" if earlier:
                del turns[earlier[-1] + 1 :]
                return True
            case "undo":
                console.print("There is nothing to undo.")
            case _:
                try:
                    turns.append(_Turn(position.play(text), position.name(text)))
                    return True
                except SparringError as error:
                    console.print(f"{error} {_HELP}")


def _record(game: Game, seat: int, moves: list[str]) -> str:
    if game.name not in GAME_TYPES:
        return game.separator.join(moves) + "\n"
    start = Position.read(game)
    colours = ["White", "Black"] if start.text.startswith("W") else ["Black", "White"]
    players = {colours[seat]: "Human", colours[1 - seat]: "Sparring"}
    return game_text(start, moves, {"Date": f"{date.today():%Y.%m.%d}", **players})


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
