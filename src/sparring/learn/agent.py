"""Turning a name, a function or a run into a player; and `Agent`, which speaks the notation."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.games.loading import as_game, load_function
from sparring.native import Array
from sparring.play.analysis import Analysis, analyze_all, best_move, choose_move
from sparring.play.bots import Bot, BotPlayer
from sparring.play.engines.command import is_engine_name
from sparring.play.engines.outside import EnginePlayer
from sparring.play.inferring import InferringPlayer
from sparring.play.player import Player, RandomPlayer, as_player, seeded_stream
from sparring.play.sampling import as_played
from sparring.play.scripted import ScriptedPlayer
from sparring.play.searching import SearchPlayer
from sparring.play.trained import player_of
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of
from sparring.rules.reading import read_all
from sparring.runs.folder import Run, find_network
from sparring.search import Evaluator

__all__ = ["SIMULATIONS", "Agent", "AgentLike", "Player", "find_player"]

SIMULATIONS = 600
_SLOW_SIMULATIONS = 64  # where the rules run as Python
_ENGINES = ("gtp:COMMAND", "uci:COMMAND")
_Searching = SearchPlayer | InferringPlayer
type AgentLike = Player | Bot | str | Path


class Agent(Player):
    """Chooses moves by search, guided by a network or, without one, by random games.

    In place of an evaluator it may be given a player that judges positions, and speaks for that.
    Where something is hidden it draws its moves from its policy, and a `seed` repeats them.
    """

    def __init__(
        self,
        game: Game | str | Path,
        evaluator: Evaluator | Player | None = None,
        simulations: int | None = None,
        threads: int | None = None,
        seed: int | None = None,
    ) -> None:
        self.game = game = as_game(game)
        simulations = usual_simulations(game) if simulations is None else simulations
        if evaluator is None and game.hidden:
            evaluator = InferringPlayer(game, None, simulations, threads)
        elif not isinstance(evaluator, Player):
            evaluator = SearchPlayer(game, evaluator, simulations, threads)
        self.player, self.results = evaluator, evaluator.results
        self._playing = as_played(game, evaluator)
        self._seed, self._stream = seed, seeded_stream(seed)

    @staticmethod
    def load(
        run: str | Path,
        simulations: int | None = None,
        game: Game | str | Path | None = None,
        threads: int | None = None,
        seed: int | None = None,
    ) -> Agent:
        """The network of `RUN` or `RUN@N`. `game` gives the rules of a run trained elsewhere.

        Where search cannot use it, the network plays alone, whatever `simulations` is.
        """
        folder, iteration = find_network(run)
        game = folder.game(game)
        networks, results = folder.networks(game, iteration)
        simulations = usual_simulations(game) if simulations is None else simulations
        return Agent(game, player_of(networks, simulations, threads, results), seed=seed)

    @property
    def needs_history(self) -> bool:
        return self._playing.needs_history

    @property
    def deterministic(self) -> bool:
        return self._playing.deterministic

    @property
    def simulations(self) -> int:
        """For each move; 0 is the network alone."""
        return self.player.simulations if isinstance(self.player, _Searching) else 0

    def with_simulations(self, simulations: int) -> Agent:
        if isinstance(self.player, _Searching):
            return Agent(self.game, replace(self.player, simulations=simulations), seed=self._seed)
        return self

    def decide(self, roots: Batch) -> Batch:
        return self._playing.decide(roots)

    def move(self, position: Position | str = "", stream: Array | None = None) -> str:
        """The best move or, where something is hidden, a draw from the policy of `analyze`.

        Games that share the agent may each give a `stream` [1, 1] to draw from.
        """
        [read] = self._read([position])
        if not self.game.hidden:
            return best_move(self.player, read)
        return choose_move(self._playing, read, self._stream if stream is None else stream)

    def analyze(self, position: Position | str = "") -> Analysis:
        return next(self.analyze_all([position]))

    def analyze_all(self, positions: Iterable[Position | str]) -> Iterator[Analysis]:
        """Many positions at once, which is far faster than one by one. All are checked first."""
        return analyze_all(self.player, self._read(list(positions)))

    def _read(self, given: list[Position | str]) -> list[Position]:
        texts = read_all(self.game, [each for each in given if isinstance(each, str)])
        return [
            self.checked(next(texts), each) if isinstance(each, str) else self.checked(each)
            for each in given
        ]

    def require_game(self, game: Game) -> None:
        if (game.name, game.options) != (self.game.name, self.game.options):
            raise SparringError(f"This agent plays {self.game!r}, not {game!r}.")

    def checked(self, position: Position, text: str | None = None) -> Position:
        """The position, if it has a move to find. `text` is what it was read from."""
        self.require_game(position.game)
        if position.mover < 0:
            where = "this position" if text is None else repr(text)
            reason = "the game is over" if position.over else "chance moves next"
            raise SparringError(f"There is no move to find in {where}: {reason}.")
        return position


def usual_simulations(game: Game) -> int:
    return _SLOW_SIMULATIONS if rules_of(game).is_slow else SIMULATIONS


def find_player(game: Game, agent: AgentLike, threads: int | None = None) -> Player:
    """A player as it is, a bot, or a name.

    A name is `random`, `mcts:SIMULATIONS`, `FILE.py:FUNCTION`, `gtp:COMMAND`, `uci:COMMAND`, one
    of the game's own agents, or `RUN`, which `@ITERATION` and `:SIMULATIONS` may follow.
    """
    if isinstance(agent, str | Path):
        return _named_player(game, str(agent), threads)
    if isinstance(agent, Agent):
        agent.require_game(game)
    if hasattr(agent, "act"):
        return as_player(game, agent)
    if not callable(agent):
        raise SparringError(f"An agent is a name, a function or a player, not {agent!r:.80}.")
    return BotPlayer(game, agent)


def names_code(name: str) -> bool:
    """Whether this player would run a file or a command."""
    return is_engine_name(name) or names_a_bot(name)


def names_a_bot(name: str) -> bool:
    return name.rpartition(":")[0].lower().endswith(".py") and not Run(name).exists()


def _named_player(game: Game, name: str, threads: int | None) -> Player:
    stem, colon, ending = name.rpartition(":")
    if name.lower() == "random":
        return RandomPlayer(game)
    if name in game.agents or name.lower() in game.agents:
        return ScriptedPlayer(game, name if name in game.agents else name.lower())
    if is_engine_name(name):
        return EnginePlayer(game, name, threads)
    if names_a_bot(name):
        return BotPlayer(game, load_function(stem, ending), name)
    if not colon or find_network(name)[0].exists():
        stem, ending = name, ""
    if stem.lower().endswith(".py"):
        raise SparringError(f"Name the bot's function too, as in {stem}:choose.")
    if stem.lower() != "mcts" and not find_network(stem)[0].folder.exists():
        known = ", ".join(["random", *game.agents, "mcts:1000", "FILE.py:NAME", *_ENGINES])
        raise SparringError(f"Unknown agent {name!r}. Give {known}, RUN, RUN:800 or RUN@N.")
    if stem != name and not ending.isdecimal():
        raise SparringError(f"In {name!r}, the colon must be followed by a number of simulations.")
    simulations = int(ending) if ending else None
    if stem.lower() == "mcts":
        return Agent(game, None, simulations, threads)
    return Agent.load(stem, simulations, game, threads)
