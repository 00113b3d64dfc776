"""A sensible player that looks no further than the attack under way."""

from sparring.games.armada import fight, rules
from sparring.games.armada.dice import ACCURACY, CRITS, DAMAGE, SIDES, icons
from sparring.games.armada.layout import (
    DEFEND,
    DIE,
    DISCARDING,
    DONE,
    EVADING,
    FAILING,
    FIRING,
    LOCK,
    REDIRECTING,
    SHIFT,
    TOKEN,
    ZONE,
)
from sparring.games.armada.rules import BRACE, CONTAIN, EVADE, GREEN, REDIRECT, SALVO, SCATTER
from sparring.games.armada.sheets import MAX_SHIELDS
from sparring.native import Array
from sparring.native.bits import count_bits
from sparring.rules import State

_MEAN = tuple((SIDES @ DAMAGE / 8).tolist())  # of a die's damage, by colour
_FACEUP = 0.25  # what a faceup card costs beyond its damage
_SPENDING_ORDER = (
    SCATTER,
    EVADE,
    BRACE,
    REDIRECT,
    CONTAIN,
)  # an evade's result can change the rest
_DISCARD_ORDER = (SALVO, CONTAIN, EVADE, REDIRECT, BRACE, SCATTER)


def _has(kinds: int, kind: int) -> bool:
    return kinds >> kind & 1 == 1


def _saving(state: State, die: int) -> float:
    """The mean damage that evading this die saves. A crit breaks ties."""
    colour, face = die // 6, die % 6
    again = _MEAN[colour] * rules.evade_rerolls(state.distance)
    return (DAMAGE[face] - again + CRITS[face] / 100) * (state.pool[colour, face] > 0)


def _best_die(state: State) -> int:
    best = 0
    for die in range(18):
        unusable = state.pool[best // 6, best % 6] == 0
        better = _saving(state, die) > _saving(state, best) and state.pool[die // 6, die % 6] > 0
        best = die if unusable or better else best
    return best


def _outcome(state: State, kinds: int, evaded: float) -> tuple[float, float]:
    """The hull damage and the total damage with these kinds spent, as bits, beside those so far."""
    for kind in range(6):
        kinds |= int(state.spent[kind]) << kind
    shields = state.shields[fight.defender(state)]
    damage, hull, total = icons(state.pool, DAMAGE), 0.0, 0.0
    # An evade's saving is a mean, so weigh the whole numbers on both sides of it.
    for fewer in (int(evaded), int(evaded) + 1):
        weight = 1 - abs(evaded - fewer)
        left = rules.total_of(max(damage - fewer, 0), _has(kinds, BRACE), _has(kinds, SCATTER))
        beside = max(shields[fight.adjacent_zone(state, 0)], shields[fight.adjacent_zone(state, 1)])
        moved = rules.most_redirected(left, beside, state.redirect_limit) * _has(kinds, REDIRECT)
        cards = rules.suffer(shields[fight.defending_zone(state)], left - moved)[1]
        faceup = rules.is_faceup(icons(state.pool, CRITS), _has(kinds, CONTAIN), cards)
        hull, total = hull + weight * (cards + _FACEUP * faceup), total + weight * left
    return hull, total


def _best_set(state: State, usable: int) -> tuple[int, float, float]:
    """The kinds to spend, for the least hull damage, then total damage, then tokens; and those."""
    evaded = max(0.0, _saving(state, _best_die(state))) if _has(usable, EVADE) else 0.0
    best, (least_hull, least_total) = 0, _outcome(state, 0, 0.0)
    for kinds in range(1, 1 << SALVO):
        if kinds & ~usable == 0:
            hull, total = _outcome(state, kinds, evaded * _has(kinds, EVADE))
            if (hull, total, count_bits(kinds)) < (least_hull, least_total, count_bits(best)):
                best, least_hull, least_total = kinds, hull, total
    return best, least_hull, least_total


def _usable(state: State, with_red: bool) -> int:
    kinds = 0
    for kind in range(6):
        red = with_red and fight.can_spend(state, kind, rules.EXHAUSTED)
        kinds |= int(red or fight.can_spend(state, kind, GREEN)) << kind
    return kinds


def _defend(state: State, mask: Array) -> int:
    kinds, hull, _ = _best_set(state, _usable(state, False))
    dying = hull >= state.hull[fight.defender(state)]
    if dying:
        kinds = _best_set(state, _usable(state, True))[0]
    for kind in _SPENDING_ORDER:
        if _has(kinds, kind):
            return TOKEN + 2 * kind + (not mask[TOKEN + 2 * kind])
    for colour in range(1 + dying):
        if mask[TOKEN + 2 * SALVO + colour]:
            return TOKEN + 2 * SALVO + colour
    return DONE


def _lock(state: State, mask: Array) -> int:
    """The token that saves the most by itself, shared between those of its kind."""
    best, most, (bare_hull, bare_total) = DONE, -1.0, _outcome(state, 0, 0.0)
    accuracies = state.pool[:, ACCURACY].sum()
    for token in range(12):
        if mask[TOKEN + token]:
            kind = token // 2
            _, hull, total = _best_set(state, 1 << kind)
            alike = state.tokens[fight.defender(state), kind].sum() - state.locked[kind].sum()
            saved = bare_hull - hull + bare_total - total - token % 2 / 100
            saved = saved / alike if alike <= accuracies else 0.0
            if saved > most:
                best, most = TOKEN + token, saved
    return best


def _zone(state: State, mask: Array) -> int:
    """The attacker weakens the zones beside the defending one, and the defender spares them."""
    for turn in (1, 3, 0, 2) if state.phase == FAILING else (2, 1, 3, 0):
        zone = (fight.defending_zone(state) + turn) % 4
        if mask[ZONE + zone]:
            return ZONE + zone
    return DONE


def heuristic(state: State, mask: Array) -> int:
    phase, seat = state.phase, fight.defender(state)
    if phase == FIRING:
        for colour in (1, 0, 2):
            if mask[DIE + 6 * colour]:
                return DIE + 6 * colour
        return DONE
    if phase == LOCK:
        return _lock(state, mask)
    if phase == DEFEND:
        return _defend(state, mask)
    if phase == EVADING:  # a second die costs the token
        dying = _best_set(state, _usable(state, True))[1] >= state.hull[seat]
        return DONE if mask[DONE] and not dying else DIE + _best_die(state)
    if phase == REDIRECTING:
        side = int(fight.redirectable(state, 1) > fight.redirectable(state, 0))
        return SHIFT + side * MAX_SHIELDS + fight.redirectable(state, side) - 1
    if phase == DISCARDING:
        for kind in _DISCARD_ORDER:
            if state.tokens[seat, kind].any():
                return TOKEN + 2 * kind + int(mask[TOKEN + 2 * kind + 1])
    return _zone(state, mask)
