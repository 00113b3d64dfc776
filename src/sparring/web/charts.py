"""What the page of runs asks for."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter

from sparring.errors import SparringError
from sparring.runs.curves import curves
from sparring.runs.folder import Run
from sparring.web.catalogue import Catalogue

_MOST_POINTS = 400  # of a series: more than a chart has room for


def router(catalogue: Catalogue) -> APIRouter:
    routes = APIRouter()

    @routes.get("/runs")
    def list_runs() -> list[dict[str, Any]]:
        return [{"name": name, **_summary(run)} for name, run in catalogue.runs().items()]

    @routes.get("/curves")
    def draw_run(run: str) -> dict[str, Any]:
        metrics = catalogue.run(run).metrics()
        totals = {name: line[name] for line in metrics[-1:] for name in ("seconds", "games")}
        drawn = [asdict(curve.thinned(_MOST_POINTS)) for curve in curves(metrics)]
        return {**totals, "curves": drawn}

    return routes


def _summary(run: Run) -> dict[str, Any]:
    """One damaged run does not hide the others."""
    try:
        record = run.record()
        return {
            "game": record.game.name,
            "learner": record.settings.get("learner"),
            "playable": record.is_of_a_game and bool(run.checkpoints()),
            "finished": run.progress().finished,
        }
    except (SparringError, OSError) as error:
        return {"error": str(error)}
