"""A game at the terminal."""

from contextlib import nullcontext, suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

from sparring.apps.table import Table, holds_games
from sparring.errors import SparringError
from sparring.learn.agent import Agent
from sparring.play.analysis import Analysis
from sparring.rules import DEAL
from sparring.rules.drawing import seat_names
from sparring.terminal.display import Display

_MOST_LISTED = 20
_HELP = "Type a move, or hint, undo or quit."


def play_against(
    agent: Agent, seat: int, save: Path | None = None, seed: int | None = None
) -> None:
    table = Table(agent, [seat], seed)
    if save and save.expanduser().is_file() and not holds_games(agent.game, save.expanduser()):
        raise SparringError(
            f"{save} holds something other than games of {agent.game.name}. Choose another --save."
        )
    # Opened first, so that a wrong path is known before the game and not after it.
    with save.expanduser().open("a", encoding="utf-8") if save else nullcontext() as file:
        with suppress(EOFError, KeyboardInterrupt):
            _play(table, seat)
        if file and table.turns:
            file.write("\n" * (file.tell() > 0) + table.record(save))
            print(f"The game is saved in {save}.")


def describe_analysis(analysis: Analysis) -> str:
    shares = ", ".join(f"{move}: {share:.0%}" for move, share in analysis.likeliest().items())
    proven = ", proven" if analysis.proven else ""
    return f"play {analysis.move}, value {analysis.value:+.2f}{proven} ({shares})"


def _play(table: Table, seat: int) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(f"You have seat {seat} in {table.game.name}. {_HELP}")
    untold: list[int] = []  # the turns of others that the person has yet to hear of
    while not table.position.over:
        if table.is_waiting:
            untold.append(len(table.turns))
            _advance(console, table, seat)
        elif not _take_turn(console, table, seat):
            return
        untold = _tell(console, table, seat, untold)
    console.print(_drawing(table, seat))
    console.print(table.result(seat_names(table.game, seat)))


def _advance(console: Console, table: Table, seat: int) -> None:
    with Display():
        mover = table.advance().mover
    if mover == DEAL and table.is_waiting and not table.game.hidden:  # or it is about to be drawn
        console.print(_drawing(table, seat))


def _tell(console: Console, table: Table, seat: int, untold: list[int]) -> list[int]:
    """Print those of these turns that the person may now know. Returns those that may yet be."""
    secrets, recent = table.game.secrets, len(table.turns) - table.game.seats
    if table.game.hidden and not secrets:  # only the drawing knows what may be shown
        return []
    waiting = []
    for number in untold:
        if not recent <= number < len(table.turns):
            continue
        mover, move, _ = table.turns[number]
        if table.is_told(seat, number):
            console.print(f"Seat {mover} plays {move}." if mover >= 0 else f"Chance gives {move}.")
        elif secrets and secrets.simultaneous:
            waiting.append(number)
    return waiting


def _take_turn(console: Console, table: Table, seat: int) -> bool:
    """Ask until the person moves or takes a move back. False if they leave."""
    position = table.position
    listed = position.moves if position.listed else ()
    console.print(_drawing(table, seat))
    if position.game.move_text and 0 < len(listed) <= _MOST_LISTED:
        console.print(f"You can play: {', '.join(listed)}")
    while True:
        try:
            text = console.input("Your move: ").strip()
        except UnicodeDecodeError:
            text = ""
        try:
            match "move" if text in listed else text.lower():
                case "quit" | "q" | "exit":
                    return False
                case "hint":
                    with Display():
                        analysis = table.agent.analyze(position)
                    console.print(f"Hint: {describe_analysis(analysis)}")
                case "undo":
                    table.undo()
                    return True
                case _:
                    table.play(text)
                    return True
        except SparringError as error:
            console.print(f"{error} {_HELP}")


def _drawing(table: Table, seat: int) -> Text:
    drawing = Text(f"\n{table.position.drawing(seat)}\n")
    for mark, style in table.game.colours.items():
        drawing.highlight_words([mark], style)
    return drawing
