"""Players: a trained network with search, and fixed opponents to measure it by."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.games.loading import as_game
from sparring.learn.checkpoint import NETWORK
from sparring.learn.damage import reading
from sparring.learn.run import Run
from sparring.machine import thread_count
from sparring.native import Array
from sparring.native.streams import new_streams
from sparring.nets.direct import DirectNetwork
from sparring.nets.layers import layers_of
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of
from sparring.rules.reading import read_all
from sparring.rules.scripted import ScriptedPlayer
from sparring.search import Evaluator, obstacle, require_searchable, search, tuning_for

SIMULATIONS = 600
_POSITIONS_A_TASK = 128  # enough to fill the network's batch


class Player(Protocol):
    def act(self, roots: Batch) -> Array:
        """An action for each row of `state`, `ply` and `stream`, the only source of randomness."""


@dataclass(frozen=True)
class Analysis:
    move: str  # the best one
    value: float  # the mover's expected result, from -1 to 1
    policy: dict[str, float]  # the share of the search that each legal move earned
    proven: bool  # whether the value is exact

    def likeliest(self) -> dict[str, float]:
        """The few moves that are worth showing."""
        ranked = sorted(self.policy.items(), key=lambda item: -item[1])[:5]
        return {move: share for move, share in ranked if share >= 0.005}


class Agent:
    """Chooses moves by tree search, guided by a network or, without one, by random games."""

    def __init__(
        self,
        game: Game | str | Path,
        evaluator: Evaluator | None = None,
        simulations: int = SIMULATIONS,
        threads: int | None = None,
    ) -> None:
        self.game = as_game(game)
        require_searchable(self.game, simulations)
        self.evaluator = evaluator
        self.simulations = simulations  # for each move; 0 is the network alone
        self._threads = thread_count(threads)

    @staticmethod
    def load(
        run: str | Path, simulations: int = SIMULATIONS, game: Game | str | Path | None = None
    ) -> Agent:
        """A run's network. `game` gives the rules of a run that was trained elsewhere.

        Where search cannot use it, the network plays alone, whatever `simulations` is.
        """
        folder = Run(run)
        game, settings = folder.game(game), folder.record().settings
        if obstacle(game) or settings.get("network") == "lstm" or settings.get("shared") is False:
            from sparring.learn.ppo.agent import PolicyAgent  # which loads torch

            return PolicyAgent.of(folder, game)
        weights = folder.weights()
        with reading(folder.folder / NETWORK):
            layers_of(weights)
        evaluator = DirectNetwork(weights, game.seats)
        return Agent(game, evaluator, simulations)

    @property
    def deterministic(self) -> bool:
        return self.evaluator is not None

    def move(self, position: Position | str = "") -> str:
        return self.analyze(position).move

    def analyze(self, position: Position | str = "") -> Analysis:
        return next(self.analyze_all([position]))

    def analyze_all(self, positions: Iterable[Position | str]) -> Iterator[Analysis]:
        """Many positions at once, which is far faster than one by one. All are checked first."""
        given = list(positions)
        texts = read_all(self.game, [each for each in given if isinstance(each, str)])
        read = [
            self.checked(next(texts), each) if isinstance(each, str) else self.checked(each)
            for each in given
        ]
        stages = [_stages(position) for position in read]
        rows = [stage for some in stages for stage in some.values()]
        roots = Batch(
            state=np.array([stage.state for stage in rows], np.uint64),
            ply=np.array([stage.ply for stage in rows], np.int64),
            stream=new_streams(1, 0).repeat(len(rows), axis=0),  # so that its company is immaterial
        )
        verdicts = (verdict for piece in self._search(roots) for verdict in piece)
        return map(_analysis, read, ({key: next(verdicts) for key in some} for some in stages))

    def require_game(self, game: Game) -> None:
        if (game.name, game.options) != (self.game.name, self.game.options):
            raise SparringError(f"This agent plays {self.game!r}, not {game!r}.")

    def act(self, roots: Batch) -> Array:
        return np.concatenate([piece.action for piece in self._search(roots)])

    def _search(self, roots: Batch) -> Iterator[Batch]:
        rules = rules_of(self.game)
        tuning = tuning_for(rules, self.simulations if self.evaluator else 0)

        def work(piece: Batch) -> Batch:
            return search(rules, self.evaluator, piece, self.simulations, tuning)

        least = 1 if self.simulations else _POSITIONS_A_TASK  # that are worth a thread
        share = -(-len(roots) // self._threads)
        pieces = roots.split(int(np.clip(share, least, _POSITIONS_A_TASK)))
        if len(pieces) < 2:
            yield from map(work, pieces)
            return
        with ThreadPoolExecutor(self._threads) as pool:
            yield from pool.map(work, pieces)

    def checked(self, position: Position, text: str | None = None) -> Position:
        """The position, if it has a move to find. `text` is what it was read from."""
        self.require_game(position.game)
        if position.mover < 0:
            where = "this position" if text is None else repr(text)
            reason = "the game is over" if position.over else "chance moves next"
            raise SparringError(f"There is no move to find in {where}: {reason}.")
        return position


class RandomPlayer:
    def __init__(self, game: Game) -> None:
        self._rules = rules_of(game)

    def act(self, roots: Batch) -> Array:
        return self._rules.random_actions(roots.state, roots.stream)


def find_player(game: Game, name: str) -> Player:
    """`random`, `mcts:SIMULATIONS`, `RUN`, `RUN:SIMULATIONS`, or one of the game's own."""
    stem, colon, number = name.rpartition(":")
    if not colon or Run(name).exists():
        stem, number = name, ""
    if name.lower() == "random":
        return RandomPlayer(game)
    if name in game.agents or name.lower() in game.agents:
        return ScriptedPlayer(game, name if name in game.agents else name.lower())
    if stem.lower() != "mcts" and not Path(stem).expanduser().exists():
        known = ", ".join(["random", *game.agents, "mcts:1000"])
        raise SparringError(f"Unknown agent {name!r}. Give {known}, RUN or RUN:800.")
    if stem != name and not number.isdecimal():
        raise SparringError(f"In {name!r}, the colon must be followed by a number of simulations.")
    simulations = int(number or SIMULATIONS)
    return (
        Agent(game, None, simulations)
        if stem.lower() == "mcts"
        else Agent.load(stem, simulations, game)
    )


def _stages(position: Position) -> dict[tuple[int, ...], Position]:
    """The position, and those partway through its moves of several actions, by the actions."""
    if len(position.game.parts) > 1:
        return {(): position}
    begun = {actions[:end] for actions in position.moves.values() for end in range(len(actions))}
    return {actions: position.after(*actions) for actions in sorted(begun)}


def _analysis(position: Position, verdicts: dict[tuple[int, ...], Batch]) -> Analysis:
    """Put whole moves together from a verdict on each stage."""
    value, proven = float(verdicts[()].value[position.mover]), bool(verdicts[()].proven)
    if len(position.game.parts) > 1:  # too many to list
        move = position.text_of(int(verdicts[()].action))
        return Analysis(move, value, {move: float(verdicts[()].policy)}, proven)
    best: tuple[int, ...] = ()
    while best in verdicts:
        best = (*best, int(verdicts[best].action))
    shares = {stage: verdict.policy.tolist() for stage, verdict in verdicts.items()}
    return Analysis(
        move=next(text for text, actions in position.moves.items() if actions == best),
        value=value,
        policy={
            text: math.prod(shares[actions[:end]][action] for end, action in enumerate(actions))
            for text, actions in position.moves.items()
        },
        proven=proven,
    )
