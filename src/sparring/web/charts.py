"""What the page of runs asks for."""

from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import HTMLResponse

from sparring.errors import SparringError
from sparring.files import is_claimed
from sparring.runs.curves import curves
from sparring.runs.folder import Run
from sparring.web.catalogue import Catalogue

_MOST_POINTS = 400  # of a series: more than a chart has room for
# A study's folder may be anyone's, so its page can reach neither this server nor any other.
_APART = (
    "sandbox allow-scripts; default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; frame-ancestors 'none'"
)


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

    @routes.get("/studies")
    def list_studies() -> list[str]:
        return list(catalogue.studies())

    @routes.get("/study")
    def show_study(name: str) -> HTMLResponse:
        if not (page := catalogue.studies().get(name)):
            raise HTTPException(404, f"There is no study {name[:200]!r} here.")
        return HTMLResponse(page.read_bytes(), headers={"Content-Security-Policy": _APART})

    return routes


def _summary(run: Run) -> dict[str, Any]:
    """One damaged run does not hide the others."""
    try:
        record, is_saved = run.record(), bool(run.checkpoints())
        if is_saved:
            _require_weights(run.folder, _modified(run))
        state = "finished" if run.progress().finished else "stopped"
        return {
            "game": record.game.name,
            "learner": record.settings.get("learner"),
            "playable": record.is_of_a_game and is_saved,
            "state": "training" if is_claimed(run.folder) else state,
        }
    except (SparringError, OSError) as error:
        return {"error": str(error)}


def _modified(run: Run) -> frozenset[tuple[str, int]]:
    """One that is deleted meanwhile, by training, has no time."""
    found = set()
    for file in (file for checkpoint in run.checkpoints() for file in checkpoint.glob("*")):
        with suppress(FileNotFoundError):
            found.add((str(file), file.stat().st_mtime_ns))
    return frozenset(found)


@lru_cache(maxsize=4096)  # the page asks every two seconds
def _require_weights(folder: Path, _modified: object) -> None:
    Run(folder).weights()
