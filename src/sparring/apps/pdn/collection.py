"""A PDN file as games to start training from."""

from pathlib import Path

from sparring.apps.pdn.review import read_text, review
from sparring.errors import SparringError
from sparring.learn.head_start import HeadStart
from sparring.play.examples import examples_of
from sparring.rules import Game, Position


def start_from_pdn(file: Path, game: Game) -> HeadStart:
    """Games that start from another position are problems, and are left out."""
    lines = {}
    for reviewed in review(game, read_text(file)):
        if reviewed.error:
            raise SparringError(f"{file}: {reviewed.error}")
        set_up = Position.read(game, reviewed.tags.get("fen", ""))
        if reviewed.moves and set_up.text == Position.read(game).text:
            lines[f"{file}, game {reviewed.number}"] = " ".join(reviewed.moves)
    return HeadStart(file, examples_of(game, lines, file))
