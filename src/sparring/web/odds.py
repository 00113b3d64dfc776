"""What the Armada page asks for."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import anyio
from anyio import to_process
from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from sparring.apps.armada import scenario
from sparring.apps.armada.advice import advise
from sparring.apps.armada.pools import pool_odds
from sparring.apps.armada.scenario import Scenario, read_pool, read_tokens
from sparring.apps.armada.solver import solve
from sparring.apps.armada.upgrades import EFFECTS
from sparring.games.armada import dice, rules
from sparring.games.armada.ships import Ship

MAX_PROBLEMS = 4  # being solved at once
_MOST_OPTIONS = 8


class Fight(BaseModel, extra="forbid"):
    """The arguments of `Scenario.read`."""

    defender: str = Field(max_length=500)
    attacks: list[str] = Field(max_length=scenario.MAX_ATTACKS)
    zone: str = "front"
    rounds: int = 1
    criticals: bool = True
    upgrades: list[str] = []
    damage: int = 0
    shields: str = Field("", max_length=500)
    tokens: str | None = None
    cards: list[str] = []
    speed: int = Field(1, ge=0)


class Roll(BaseModel, extra="forbid"):
    fight: Fight
    dice: str
    locked: str | None = None
    spent: str | None = None
    current: int = 1
    concentrated: bool | None = None


def router(ships: Sequence[Ship]) -> APIRouter:
    routes, solvers = APIRouter(prefix="/armada"), anyio.CapacityLimiter(MAX_PROBLEMS)

    async def read(fight: Fight) -> Scenario:
        return await anyio.to_thread.run_sync(lambda: Scenario.read(ships, **fight.model_dump()))

    @routes.get("")
    def components() -> dict[str, Any]:
        faces = ([f for f, n in zip(dice.FACES, row, strict=True) if n] for row in dice.SIDES)
        return {
            "ships": [ship.record() | {"label": str(ship)} for ship in ships],
            "upgrades": [effect.name for effect in EFFECTS],
            "cards": [list(rules.DECK)[card] for card in scenario.LASTING],
            "faces": dict(zip(dice.COLOURS, faces, strict=True)),
            "most_attacks": scenario.MAX_ATTACKS,
            "most_rounds": scenario.MAX_ROUNDS,
        }

    @routes.post("/dice")
    async def roll_each(fight: Fight) -> list[dict[str, Any]]:
        pools = [attack.gathered for attack in (await read(fight)).attacks]
        return [{"pool": pool, **(asdict(pool_odds(pool)) if any(pool) else {})} for pool in pools]

    @routes.post("/odds")
    async def odds(fight: Fight, request: Request) -> dict[str, Any]:
        return await _apart(request, solvers, solve, await read(fight))

    @routes.post("/advice")
    async def advice(roll: Roll, request: Request) -> dict[str, Any]:
        tokens = (None if text is None else read_tokens(text) for text in (roll.locked, roll.spent))
        question = await read(roll.fight), read_pool(roll.dice), *tokens, roll.current
        work = partial(advise, concentrated=roll.concentrated)
        found = await _apart(request, solvers, work, *question)
        return found | {"options": found["options"][:_MOST_OPTIONS]}

    return routes


async def _apart(
    request: Request, solvers: anyio.CapacityLimiter, work: Callable[..., Any], *arguments: Any
) -> dict[str, Any]:
    """Solve in another process, which holds up no game, and is stopped if the asker leaves."""
    if not solvers.available_tokens:
        raise HTTPException(429, f"{MAX_PROBLEMS} problems are being solved. Try again soon.")
    outcome: Any = HTTPException(499, "The question was withdrawn.")
    async with anyio.create_task_group() as group:

        async def stop_on_leaving() -> None:
            await request.receive()
            group.cancel_scope.cancel()

        group.start_soon(stop_on_leaving)
        try:
            outcome = await to_process.run_sync(
                _politely, work, *arguments, cancellable=True, limiter=solvers
            )
        except Exception as error:  # raised here, it would be wrapped in a group
            outcome = error
        group.cancel_scope.cancel()
    if isinstance(outcome, Exception):
        raise outcome
    return asdict(outcome)


def _politely(work: Callable[..., Any], *arguments: Any) -> Any:
    if hasattr(os, "nice"):
        os.nice(max(0, 10 - os.nice(0)))
    return work(*arguments)
