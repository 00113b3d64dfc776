"""`match` and `record`: games between agents that are given by name, and kept if that is wanted."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from sparring.games.loading import as_game
from sparring.learn.agent import Agent, AgentLike, find_player
from sparring.play.engines.outside import EnginePlayer
from sparring.play.matches import MatchResult, play_match, play_seatings, require_playable
from sparring.play.recorder import Recorder
from sparring.play.sampling import sampling
from sparring.rules import Game

Files = str | Path | Sequence[str | Path]


def match(
    game: Game | str | Path,
    agents: Sequence[AgentLike],
    games: int = 100,
    seed: int = 0,
    on_progress: Callable[[float], None] = lambda fraction: None,
    *,
    threads: int | None = None,
    save: Files = (),
) -> MatchResult:
    """Every group of agents that fills the seats plays `games` games, from the same openings.

    `games` is rounded up so that they all take each seat as often. `save` names files for the
    games: arrays go to an .npz, Go to an .sgf, and lines of moves to any other.
    """
    game = as_game(game)
    require_playable(game, len(agents), games, seed)
    players = [find_player(game, agent, threads) for agent in agents]
    recorder = _recorder(game, save, games * math.comb(len(agents), game.seats), agents)
    with ExitStack() as engines:
        for player in players:
            if isinstance(player, EnginePlayer):
                engines.callback(player.close)
        result = play_match(game, players, games, seed, on_progress, recorder)
    if recorder:
        recorder.save()
    return result


def record(
    agent: Agent | str | Path,
    save: Files,
    games: int = 100,
    seed: int = 0,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> int:
    """Save games of an agent or a run against itself, as `match` does. Returns their moves.

    Each has an opening of its own, and then moves that are drawn from the agent's policy.
    """
    agent = agent if isinstance(agent, Agent) else Agent.load(agent)
    game, alone = agent.game, np.zeros((1, agent.game.seats), np.int64)
    require_playable(game, game.seats, games, seed)
    recorder = _recorder(game, save, games, [agent])
    players = [sampling(agent.player)]
    played = play_seatings(game, players, alone, games, seed, on_progress, recorder)
    if recorder:
        recorder.save()
    return int(played.length.sum())


def _recorder(game: Game, save: Files, games: int, agents: Sequence[AgentLike]) -> Recorder | None:
    files = [save] if isinstance(save, str | Path) else save
    return Recorder(game, files, games, list(map(_name, agents))) if files else None


def _name(agent: AgentLike) -> str:
    if isinstance(agent, str | Path):
        return str(agent)
    return (
        "Sparring" if isinstance(agent, Agent) else getattr(agent, "__name__", type(agent).__name__)
    )
