"""Answering a controller's commands, in the protocol that suits the agent's game."""

from collections.abc import Iterable
from threading import Lock
from typing import TextIO

from sparring.apps.engine.gtp import GtpServer
from sparring.apps.engine.uci import UciServer
from sparring.learn.agent import Agent
from sparring.play.engines.dialects import protocol_of


def serve_engine(agent: Agent, commands: Iterable[str], output: TextIO) -> None:
    """Until `quit`, or the end of the commands."""
    writing = Lock()  # UCI's search answers from a thread of its own

    def say(line: str) -> None:
        with writing:
            print(line, file=output, flush=True)

    server = GtpServer if protocol_of(agent.game) == "gtp" else UciServer
    agent.with_simulations(min(agent.simulations, 2)).analyze()  # compiles, before a clock runs
    server(agent, say).serve(commands)
