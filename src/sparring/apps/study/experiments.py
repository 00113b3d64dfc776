"""Games that are set up to answer a question: who beats whom, and what a move is worth."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from sparring.apps.study.estimates import Figures, Mean, means_by, share_of
from sparring.apps.study.levels import VariedPlayer, searches
from sparring.apps.study.move_kinds import MoveKinds
from sparring.apps.study.traces import Venue
from sparring.apps.study.usage import MOST_OPENINGS
from sparring.native import Array
from sparring.native.streams import new_streams
from sparring.play.analysis import roots_of
from sparring.play.player import Player
from sparring.play.ratings import elo_ratings
from sparring.rules import Position
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey


def pair_name(stronger: str, weaker: str) -> str:
    return f"{stronger} against {weaker}"


def climb_ladder(venue: Venue, rungs: Mapping[str, Player], seconds: float) -> Figures:
    """`rungs` are from the weakest up, and Elo counts from that one.

    Every two meet, but one that searches meets only the rung below, in fewer games.
    """
    names, players = list(rungs), list(rungs.values())
    cheap = [rung for rung, player in enumerate(players) if not searches(player)]
    groups = [list(combinations(cheap, 2))]
    groups += [[(rung - 1, rung)] for rung in range(len(players)) if rung not in cheap]
    points, beats, upsets = np.zeros((len(rungs), len(rungs))), {}, {}
    for pairs in groups:
        margins = _margins(venue, players, np.array(pairs), seconds / len(groups))
        for number, (weaker, stronger) in enumerate(pairs):
            signs, name = np.sign(margins[:, number]), pair_name(names[stronger], names[weaker])
            taken = (1 + signs.mean(axis=1)) / 2
            points[stronger, weaker], points[weaker, stronger] = taken.sum(), (1 - taken).sum()
            beats[name], upsets[name] = share_of(taken), share_of((signs < 0).mean(axis=1))
    ratings, errors = elo_ratings(points, anchor=0)
    elo = {name: Mean(float(ratings[n]), float(errors[n])) for n, name in enumerate(names) if n}
    return {"elo": elo, "beats": beats, "upsets": upsets}


def _margins(venue: Venue, players: list[Player], pairs: Array, seconds: float) -> Array:
    """What the stronger of each pair made beyond the weaker, [games, pairs, comparisons].

    It has each seat in turn among copies of the weaker. Where all seats share one result, each
    player has games of its own, with the same luck.
    """
    present, pairs = np.unique(pairs, return_inverse=True)
    players = [players[number] for number in present]
    seats, (weaker, stronger) = venue.game.seats, pairs.T
    if not survey(rules_of(venue.game)).seen.is_contest:
        seatings = np.arange(len(players))[:, None].repeat(seats, axis=1)
        results = venue.results(players, seatings, seconds)[..., :1]
        return results[:, stronger] - results[:, weaker]
    is_alone = np.eye(seats, dtype=bool)
    seatings = np.where(is_alone, stronger[:, None, None], weaker[:, None, None])
    results = venue.results(players, seatings.reshape(-1, seats), seconds)
    results = results.reshape(-1, len(pairs), seats, seats)  # by the stronger's seat, and by seat
    return (results[..., is_alone][..., None] - results)[..., ~is_alone]


def ban_costs(
    venue: Venue, player: VariedPlayer, kinds: MoveKinds, seconds: float
) -> dict[str, Mean]:
    """What one seat loses if it alone may not make a move, over the seats. Nobody learns anew."""
    count, is_alone = len(kinds.names), np.eye(venue.game.seats, dtype=np.int64)
    banned = [replace(player, banned=partial(kinds.are, number)) for number in range(count)]
    seatings = np.vstack([0 * is_alone[:1], *(is_alone * (1 + n) for n in range(count))])
    results = venue.results([player, *banned], seatings, seconds)
    theirs = results[:, 1:].reshape(-1, count, *is_alone.shape).diagonal(axis1=2, axis2=3)
    return means_by(kinds.names, (results[:, :1] - theirs).mean(axis=2))


def opening_values(venue: Venue, player: VariedPlayer, seconds: float) -> dict[str, Mean]:
    """The first mover's result after each of its likeliest actions. No luck may come before."""
    start = Position.read(venue.game)
    [policy] = player.player.decide(roots_of(player, [start], new_streams(1, 0))).policy
    legal = np.flatnonzero(start.turn.legal[0])
    actions = legal[np.argsort(-policy[legal], kind="stable")[:MOST_OPENINGS]]
    seatings = np.zeros((len(actions), venue.game.seats), np.int64)
    results = venue.results([player], seatings, seconds, actions[:, None])
    return means_by(list(map(start.text_of, actions.tolist())), results[..., start.mover])
