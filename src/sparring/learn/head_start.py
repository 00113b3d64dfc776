"""What a new run starts from: another run's network, or recorded games."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.learn.game_learner import GameLearner
from sparring.nets.weights import Weights, join_seats, split_seats
from sparring.nets.zoo import stored_model
from sparring.play.by_parts import examples_by_part
from sparring.play.examples import read_examples
from sparring.rules import Game
from sparring.rules.recall import memory_size
from sparring.rules.sequencing import unsequenced
from sparring.runs.folder import find_network
from sparring.runs.record import learned_game


@dataclass(frozen=True)
class HeadStart:
    source: str | Path
    examples: Batch = field(default_factory=Batch)
    weights: Weights = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)  # those that the weights call for
    network_file: Path | None = None  # if they are of the user's own module, and that is known

    def give_to(self, learner: GameLearner[Any]) -> None:
        learner.examples, game = self.examples, unsequenced(learner.game)
        if self.examples and game.parts != learner.game.parts:
            learner.examples = examples_by_part(game, self.examples)
        if self.examples and learner.game.unaided:  # arrays hold nothing of earlier turns
            blank = [(0, 0), (0, memory_size(learner.game.unaided))]
            learner.examples = Batch(
                learner.examples, observation=np.pad(learner.examples.observation, blank)
            )
        if self.weights:
            try:
                learner.networks.load(self.weights)
            except ValueError as error:
                raise _misfit(self.source, error) from None


def find_start(game: Game, source: str | Path) -> HeadStart:
    """From `RUN`, `RUN@N` or a file of games. The rules may differ, if the sizes fit."""
    run, iteration = find_network(source)
    if not run.folder.is_dir():
        return HeadStart(source, read_examples(game, Path(source).expanduser()))
    record, weights = run.record(), run.weights(iteration)
    if not record.is_of_a_game:
        raise SparringError(f"{source} is a run of {record.game.name}, which is no game.")
    if record.settings.get("learner") == "cfr":
        raise _misfit(
            source, "it is solved, and has no network. Start from games that `record` saves"
        )
    seats = split_seats(weights)
    try:
        model = stored_model(learned_game(game, record.settings), seats[0])
    except ValueError as error:
        raise _misfit(source, error) from None
    if (record.game.name, record.game.options) != (game.name, game.options):
        weights = join_seats(seats)  # without the range of another game's results
    settings = {"network": record.settings.get("network", "mlp"), "shared": len(seats) == 1}
    settings["memory"] = record.settings.get("memory", False)
    if model.size.width:
        settings |= model.size._asdict()
    if model.sequential or len(seats) > 1 or len(game.parts) > 1:  # which no other can teach
        settings["learner"] = record.settings["learner"]
    return HeadStart(source, Batch(), weights, settings, record.noted("networks"))


def _misfit(source: str | Path, error: ValueError | str) -> SparringError:
    return SparringError(f"Training cannot start from {source}: {error}.")
