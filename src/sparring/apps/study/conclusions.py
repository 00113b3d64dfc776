"""What a study comes to: an answer for each set of options, and a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sparring.apps.study import examination, replays
from sparring.apps.study.examination import STRONGEST
from sparring.apps.study.experiments import pair_name
from sparring.apps.study.findings import Finding, findings_of, summary_of
from sparring.apps.study.variant import Variant, interval_text, number_text
from sparring.files import replacing
from sparring.runs.folder import STUDY_PAGE


@dataclass(frozen=True)
class Conclusion:
    """Figures are of the strongest level, and intervals are 95%."""

    name: str  # the options that were varied, as KEY=VALUE
    options: dict[str, Any]
    seat_scores: list[float]  # from 0 to 1; where results are points, the share of first places
    seat_intervals: list[tuple[float, float]]
    seat_results: list[float]  # the game's own: from -1 to 1, or in points
    draws: float
    mean_length: float
    findings: list[str]
    kinds: list[str]  # of the findings, in the same order
    summary: list[str]
    measures: dict[str, float]
    fairest: bool


@dataclass(frozen=True)
class Study:
    page: Path
    variants: list[Conclusion]
    comparison: str  # which is the fairest, if there are several


def conclude(variants: Sequence[Variant], minutes: float, folder: Path) -> Study:
    fairest = min(variants, key=_unfairness)
    comparison = _comparison(variants, fairest)
    findings = {variant: findings_of(variant, minutes) for variant in variants}
    shown = {"minutes": minutes, "fairest": fairest, "comparison": comparison}
    page = (
        _environment()
        .get_template("study.html")
        .render(shown, variants=variants, findings=findings)
    )
    with replacing(folder / STUDY_PAGE) as file:
        file.write(page.encode(errors="replace"))
    conclusions = [_conclusion(each, findings[each], each is fairest) for each in variants]
    return Study(folder / STUDY_PAGE, conclusions, comparison)


def _conclusion(variant: Variant, findings: Sequence[Finding], is_fairest: bool) -> Conclusion:
    figures, scores = variant.figures, variant.scores().values()
    return Conclusion(
        name=variant.name,
        options=dict(variant.game.options),
        seat_scores=[each.value for each in scores],
        seat_intervals=[(each.low, each.high) for each in scores],
        seat_results=[each.value for each in figures[f"{STRONGEST} result"].values()],
        draws=figures["draws"][STRONGEST].value,
        mean_length=figures["moves"][STRONGEST].value,
        findings=[finding.text for finding in findings],
        kinds=[finding.kind for finding in findings],
        summary=summary_of(variant),
        measures={name: each.value for name, each in figures["measures"].items()},
        fairest=is_fairest,
    )


def _unfairness(variant: Variant) -> float:
    return variant.favoured()[1].value / variant.spread


def _comparison(variants: Sequence[Variant], fairest: Variant) -> str:
    if len(variants) < 2 or fairest.game.seats < 2:
        return ""
    most = fairest.favoured()[1].high / fairest.spread
    others = (each for each in variants if each is not fairest)
    alike = [each.name for each in others if each.favoured()[1].low / each.spread <= most]
    if len(alike) == len(variants) - 1:
        return f"The fairest is {fairest.name}, but no other is clearly less fair."
    rivals = f" It cannot be told apart from {'; '.join(alike)}." if alike else ""
    return f"The fairest is {fairest.name}.{rivals}"


def _environment() -> Environment:
    """It escapes every value, so a game's own names stay text."""
    environment = Environment(
        loader=PackageLoader("sparring.apps.study"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number_text, "interval": interval_text}
    environment.globals |= {
        "summary_of": summary_of,
        "pair_name": pair_name,
        "LEVELS": examination.LEVELS,
        "USUAL": replays.USUAL,
    }
    return environment
