"""From a variant's figures to plain sentences. docs/study.md gives each threshold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparring.apps.study.estimates import PooledMean
from sparring.apps.study.examination import HALFWAY, SEARCHING, STRONGEST, TRAINED, WEAK
from sparring.apps.study.experiments import pair_name
from sparring.apps.study.outcomes import SEATS
from sparring.apps.study.replays import STALLED, USUAL
from sparring.apps.study.variant import Variant, estimate_text, number_text
from sparring.rules import Position

# In spreads of a result. Between a win and a loss, 0.1 is five points of score.
_LEAST_EDGE, _LARGE_EDGE, _KNOWN_WITHIN = 0.015, 0.2, 0.12
_COSTLY_BAN, _FREE_BAN = 0.2, 0.05
# Shares of games or of turns, which every seed must reach.
_NEARLY_ALL, _MOST, _STALLING, _ALWAYS = 0.9, 0.8, 0.05, 0.97
_IMPROVING = 0.65  # the trained network's score against the half-trained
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
    figures, sentences = variant.figures, []
    results = variant.results(f"{STRONGEST} result")
    listed = "; ".join(f"{seat} {estimate_text(each, 'points')}" for seat, each in results.items())
    if variant.game.seats == 1:
        sentences.append(
            f"The strongest player scores {estimate_text(results['first'], 'points')}."
        )
    elif is_even(variant):
        sentences.append(f"No seat has a clear edge between the strongest players: {listed}.")
    elif variant.game.seats > 2 or not _has_edge(variant) or variant.exact:
        sentences.append(f"Between the strongest players the seats score: {listed}.")
    if variant.opens_by_choice and len(openings := list(variant.openings().items())) > 1:
        (best, worth), (second, next_worth) = openings[:2]
        if worth.least > next_worth.most:
            sentences.append(
                f"The best opening is “{best}”, which scores {estimate_text(worth, 'points')}; "
                f"“{second}” is next, with {number_text(next_worth)}."
            )
    moves, decisions = (figures[name][STRONGEST] for name in ("moves", "decisions"))
    sentences.append(
        f"A game takes {estimate_text(moves, 'moves')}, with {number_text(decisions)} real choices."
    )
    upsets = estimate_text(figures["upsets"][pair_name(TRAINED, WEAK)])
    return [*sentences, f"A weak player finishes ahead of a trained one in {upsets} of games."]


def is_even(variant: Variant) -> bool:
    _, edge = variant.favoured()
    is_slight = edge.low <= 0 or edge.value <= _LEAST_EDGE * variant.spread
    return is_slight and edge.radius <= _KNOWN_WITHIN * variant.spread


def _has_edge(variant: Variant) -> bool:
    """A small one may be only that the agents have learned one seat sooner."""
    _, edge = variant.favoured()
    least = _LARGE_EDGE if _improvement(variant) or _is_raw(variant) else _LEAST_EDGE
    return edge.low > 0 and edge.value > least * variant.spread


def _is_raw(variant: Variant) -> bool:
    """Whether the short search of a game with luck is far better than its network."""
    gain = variant.figures["beats"].get(pair_name(SEARCHING, TRAINED))
    return bool(variant.game.has_chance and gain and gain.value >= _IMPROVING)


def _improvement(variant: Variant) -> PooledMean | None:
    """The trained network's score against the half-trained, if that is high."""
    gain = variant.figures["beats"].get(pair_name(TRAINED, HALFWAY))
    return gain if gain and gain.value >= _IMPROVING else None


def _outcome(variant: Variant) -> Iterator[Finding]:
    """A proof counts before the games do."""
    game, exact, (seat, _) = variant.game, variant.exact, variant.favoured()
    is_plain = not (game.hidden or game.has_chance or variant.is_points)
    draws = variant.figures["draws"][STRONGEST]
    if exact and max(exact) == 1 and not variant.is_points:
        seat = SEATS[int(np.argmax(exact))]
        text = f"The {seat} seat has a forced win, which search has proved.{_way(variant, seat)}"
        yield Finding("forced win", text, seat)
    elif exact and is_plain and exact[0] == exact[1]:
        yield Finding("drawn", "With best play the game is a draw, which search has proved.", USUAL)
    elif is_plain and game.seats > 1 and _has_edge(variant) and _wins_most(variant, seat):
        score = estimate_text(variant.scores()[seat])
        text = f"The {seat} seat seems to have a forced win: it scores {score}."
        yield Finding("forced win", text + _way(variant, seat), seat)
    elif _has_edge(variant):
        yield Finding("unfair", _edge_text(variant, seat))
    elif draws.least >= _NEARLY_ALL and variant.figures["tension"] and not _stalls(variant):
        yield Finding("drawn", f"Good players draw {estimate_text(draws)} of their games.", USUAL)


def _wins_most(variant: Variant, seat: str) -> bool:
    return variant.scores()[seat].value >= _MOST


def _edge_text(variant: Variant, seat: str) -> str:
    results = variant.results(f"{STRONGEST} result")
    worst = min(results, key=lambda each: results[each].value)
    ahead, behind = (estimate_text(results[each], "points") for each in (seat, worst))
    return f"The game is unfair: the {seat} seat scores {ahead}, and the {worst} {behind}."


def _way(variant: Variant, seat: str) -> str:
    """The favoured seat's best opening, if it is the one to make it."""
    start = Position.read(variant.game)
    if not start.listed or SEATS[start.mover] != seat or len(openings := variant.openings()) < 2:
        return ""
    return f" Its best opening is “{next(iter(openings))}”."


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
    if variant.exact:
        return
    (seat, edge), reasons = variant.favoured(), []
    if gain := _improvement(variant):
        score = number_text(gain)
        reasons.append(
            f"the agents are still improving fast ({score} against themselves at halfway)"
        )
    elif _is_raw(variant) and not (_has_edge(variant) or is_even(variant)):
        reasons.append("the networks have much to learn, since a short search beats them easily")
    if len(variant.seeds) == 1:
        reasons.append("one seed cannot show how far another would differ")
    elif edge.low <= 0 and not is_even(variant):
        result = variant.results(f"{STRONGEST} result")[seat]
        least, most = (number_text(result, each) for each in (result.least, result.most))
        is_apart = edge.most - edge.least > _KNOWN_WITHIN * variant.spread
        disagreement = f"the seeds disagree, giving the {seat} seat from {least} to {most}"
        reasons.append(disagreement if is_apart else "too few games were played")
    if reasons:
        advice = f"Run the study for {4 * minutes:g} minutes" + " with more seeds" * (
            len(variant.seeds) == 1
        )
        text = f"It is not known yet how good players fare: {', and '.join(reasons)}. {advice}."
        yield Finding("unknown", text)
