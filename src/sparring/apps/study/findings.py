"""From a variant's figures to plain sentences. docs/study.md gives each threshold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparring.apps.study.balance import Balance, balance_of, doubts_about
from sparring.apps.study.estimates import PooledMean
from sparring.apps.study.examination import STRONGEST, TRAINED, WEAK
from sparring.apps.study.experiments import pair_name
from sparring.apps.study.replays import STALLED, USUAL
from sparring.apps.study.variant import Variant, estimate_text, number_text
from sparring.rules import Position
from sparring.rules.sides import ORDINALS

_COSTLY_BAN, _FREE_BAN = 0.2, 0.05  # in spreads of a result
# Shares of games or of turns.
_NEARLY_ALL, _MOST, _STALLING, _ALWAYS = 0.9, 0.8, 0.05, 0.97
_NO_APPEAL = 0.15
_MOST_NAMED = 6


class Finding(NamedTuple):
    kind: str
    text: str
    replay: str | None = None  # the name of a game that shows it


def findings_of(variant: Variant, minutes: float) -> list[Finding]:
    """What a designer would want to change, and what is not known yet."""
    found = [*_outcome(variant), *_stalling(variant), *_one_line(variant)]
    found += [*_dominant_moves(variant), *_dead_moves(variant)]
    return [*found, *_doubts(variant, minutes)]


def summary_of(variant: Variant) -> list[str]:
    """What is worth saying of any game."""
    figures, balance, sentences = variant.figures, balance_of(variant), []
    results = variant.results(f"{STRONGEST} result")
    listed = "; ".join(f"{seat} {estimate_text(each, 'points')}" for seat, each in results.items())
    if variant.game.seats == 1:
        sentences.append(
            f"The strongest player scores {estimate_text(results['first'], 'points')}."
        )
    elif balance is Balance.EVEN:
        sentences.append(f"No seat has a clear edge between the strongest players: {listed}.")
    elif variant.game.seats > 2 or balance is Balance.OPEN or variant.exact:
        sentences.append(f"Between the strongest players the seats score: {listed}.")
    if variant.opens_by_choice and len(openings := list(variant.openings().items())) > 1:
        (best, worth), (second, next_worth) = openings[:2]
        if worth.least > next_worth.most:
            sentences.append(
                f"The best opening is “{best}”, which scores {estimate_text(worth, 'points')}; "
                f"“{second}” is next, with {number_text(next_worth)}."
            )
        elif usual := [
            name for name, share in figures["opened"].items() if share.least >= _NEARLY_ALL
        ]:
            sentences.append(f"Every seed opens with “{usual[0]}”.")
    moves, decisions = (figures[name][STRONGEST] for name in ("moves", "decisions"))
    sentences.append(
        f"A game takes {estimate_text(moves, 'moves')}, with {number_text(decisions)} real choices."
    )
    upsets = estimate_text(figures["upsets"][pair_name(TRAINED, WEAK)])
    return [*sentences, f"A weak player finishes ahead of a trained one in {upsets} of games."]


def _outcome(variant: Variant) -> Iterator[Finding]:
    """A proof counts before the games do."""
    game, exact, (seat, _) = variant.game, variant.exact, variant.favoured()
    is_plain = not (game.hidden or game.has_chance or variant.is_points)
    draws, has_edge = variant.figures["draws"][STRONGEST], balance_of(variant) is Balance.FAVOURED
    if exact and max(exact) == 1 and not variant.is_points:
        seat = ORDINALS[int(np.argmax(exact))]
        text = f"The {seat} seat has a forced win, which search has proved.{_way(variant, seat)}"
        yield Finding("forced win", text, seat)
    elif exact and is_plain and exact[0] == exact[1]:
        yield Finding("drawn", "With best play the game is a draw, which search has proved.", USUAL)
    elif is_plain and has_edge and variant.scores()[seat].value >= _MOST:
        score = estimate_text(variant.scores()[seat])
        text = f"The {seat} seat seems to have a forced win: it scores {score}."
        yield Finding("forced win", text + _way(variant, seat), seat)
    elif has_edge:
        yield Finding("unfair", _edge_text(variant, seat) + _way(variant, seat) * is_plain)
    elif draws.least >= _NEARLY_ALL and variant.figures["tension"] and not _stalls(variant):
        yield Finding("drawn", f"Good players draw {estimate_text(draws)} of their games.", USUAL)


def _edge_text(variant: Variant, seat: str) -> str:
    results = variant.results(f"{STRONGEST} result")
    worst = min(results, key=lambda each: results[each].value)
    ahead, behind = (estimate_text(results[each], "points") for each in (seat, worst))
    return f"The game is unfair: the {seat} seat scores {ahead}, and the {worst} {behind}."


def _way(variant: Variant, seat: str) -> str:
    """The opening that the favoured seat's strongest players choose, if it is the one to open."""
    start, opened = Position.read(variant.game), variant.figures["opened"]
    if not start.listed or ORDINALS[start.mover] != seat or len(opened) < 2:
        return ""
    return f" Its best opening is “{max(opened, key=lambda name: opened[name].value)}”."


def _stalls(variant: Variant) -> bool:
    return variant.figures["cut short"][STRONGEST].value >= _STALLING


def _stalling(variant: Variant) -> Iterator[Finding]:
    if _stalls(variant):
        share = estimate_text(variant.figures["cut short"][STRONGEST])
        text = f"There is a way to stall: {share} of the strongest players' games never end."
        yield Finding("stalling", text, STALLED)


def _one_line(variant: Variant) -> Iterator[Finding]:
    share = variant.figures["usual line"][STRONGEST]
    is_shared = len({seed.usual_line for seed in variant.seeds}) == 1
    if is_shared and share.least >= _MOST and not _stalls(variant):
        text = f"Every seed plays one and the same line, in {estimate_text(share)} of its games."
        yield Finding("one line", text, USUAL)


def _dominant_moves(variant: Variant) -> Iterator[Finding]:
    """The weak level's games count too, since they come to positions that good play avoids."""
    for name, cost in variant.figures["ban"].items():
        wanted = _at_both_levels(variant, "wanted", name)
        wins = variant.figures["wins"].get(name)
        is_preferred = wanted and all(each.least >= _ALWAYS for each in wanted)
        if cost.low <= 0:
            continue
        loss = f"To go without it costs {estimate_text(variant.shown_difference(cost), 'points')}."
        if wins and wins.low >= _ALWAYS:
            text = (
                f"“{name}” always wins: even a weak player who plays it wins {estimate_text(wins)}."
            )
            yield Finding("dominant", f"{text} {loss}", USUAL)
        elif is_preferred and cost.least >= _COSTLY_BAN * variant.spread:
            text = f"“{name}” is dominant: it is nearly always the best move where it is legal."
            yield Finding("dominant", f"{text} {loss}", USUAL)


def _dead_moves(variant: Variant) -> Iterator[Finding]:
    dead = [f"“{name}”" for name in variant.figures["ban"] if _is_dead(variant, name)]
    if dead:
        names = ", ".join(dead[:_MOST_NAMED])
        names += f" and {len(dead) - _MOST_NAMED} more" * (len(dead) > _MOST_NAMED)
        verb = "are" if dead[1:] else "is"
        text = f"{names} {verb} dead: hardly ever worth playing, and not missed when banned."
        yield Finding("dead", text)


def _is_dead(variant: Variant, name: str) -> bool:
    appeal, cost = _at_both_levels(variant, "appeal", name), variant.figures["ban"][name]
    is_unloved = appeal and all(each.most < _NO_APPEAL for each in appeal)
    is_often_met = any(each.high < 2 * _NO_APPEAL for each in appeal)
    return bool(is_unloved and is_often_met) and cost.value < _FREE_BAN * variant.spread


def _at_both_levels(variant: Variant, topic: str, name: str) -> list[PooledMean]:
    levels = (variant.figures[f"{level} {topic}"] for level in (WEAK, STRONGEST))
    return [level[name] for level in levels if name in level]


def _doubts(variant: Variant, minutes: float) -> Iterator[Finding]:
    if not variant.exact and (reasons := doubts_about(variant)):
        more_seeds = " with more seeds" if len(variant.seeds) == 1 else ""
        advice = f"Run the study for {4 * minutes:g} minutes{more_seeds}"
        text = f"It is not known yet how good players fare: {', and '.join(reasons)}. {advice}."
        yield Finding("unknown", text)
