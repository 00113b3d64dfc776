"""A PDN file as games to start training from."""

from pathlib import Path

from sparring.apps.pdn.review import read_text, review
from sparring.errors import SparringError
from sparring.learn.head_start import HeadStart
from sparring.play.examples import examples_of
from sparring.rules import Game


def start_from_pdn(file: Path, game: Game) -> HeadStart:
    """Games that start from a set-up position are problems, and are left out."""
    lines = {}
    for reviewed in review(game, read_text(file)):
        if reviewed.error:
            raise SparringError(f"{file}: {reviewed.error}")
        if reviewed.moves and "fen" not in reviewed.tags:
            lines[f"{file}, game {reviewed.number}"] = " ".join(reviewed.moves)
    return HeadStart(file, examples_of(game, lines, file))
