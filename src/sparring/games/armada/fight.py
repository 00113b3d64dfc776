"""The course of a fight: who attacks, what each side may choose, and what follows."""

from sparring.games.armada import rules
from sparring.games.armada.dice import ACCURACY, CRITS, DAMAGE, LONG, SIDES, face_on, icons
from sparring.games.armada.layout import (
    CARD,
    DEFEND,
    DIE,
    DISCARDING,
    DONE,
    EVADING,
    FAILING,
    FIRING,
    LOCK,
    MISALIGNING,
    NO_CARDS,
    OVER,
    REAL_DECK,
    REDIRECTING,
    REROLL,
    ROLL,
    SALVO_BATTERY,
    SETUP,
    SHIFT,
    TOKEN,
    ZONE,
)
from sparring.games.armada.rules import BRACE, CONTAIN, EVADE, REDIRECT, SALVO, SCATTER
from sparring.games.armada.sheets import MAX_SHIELDS
from sparring.native import Array
from sparring.rules import CHANCE, DEAL, State, random_below


def attacker(state: State) -> int:
    return int(state.slot) // 2 ^ int(state.salvo)


def defender(state: State) -> int:
    return 1 - attacker(state)


def defending_zone(state: State) -> int:
    """A salvo hits the zone that attacked."""
    return int(state.slot) % 2 if state.salvo else 0


def adjacent_zone(state: State, side: int) -> int:
    return (defending_zone(state) + 1 + 2 * side) % 4


def mover(state: State) -> int:
    if state.phase in (SETUP, ROLL):
        return DEAL
    if state.phase in (REROLL, CARD):
        return CHANCE
    return attacker(state) if state.phase in (FIRING, LOCK, FAILING) else defender(state)


def result(state: State, scores: Array) -> bool:
    """In a joust, the defender wins by lasting. Otherwise only a sole survivor wins."""
    lead = int(state.hull[0] > 0) - int(state.hull[1] > 0)
    scores[0] = 2 * lead - 1 if state.joust else lead
    scores[1] = 0 - scores[0]
    return bool(state.phase == OVER)


def total(state: State) -> int:
    return rules.total_of(icons(state.pool, DAMAGE), state.spent[BRACE], state.spent[SCATTER])


def redirectable(state: State, side: int) -> int:
    shields = state.shields[defender(state), adjacent_zone(state, side)]
    return rules.most_redirected(total(state), shields, state.redirect_limit)


def may_evade_again(state: State) -> bool:
    return rules.may_evade_again(state.sizes[attacker(state)], state.sizes[defender(state)])


def is_extra_pick(state: State) -> bool:
    """Whether an evade has only the die left that is optional, and costs the token."""
    return bool(state.picks == 1 and may_evade_again(state))


def can_lock(state: State, kind: int, colour: int) -> bool:
    return bool(state.tokens[defender(state), kind, colour] > state.locked[kind, colour])


def can_spend(state: State, kind: int, colour: int) -> bool:
    seat = defender(state)
    unanswerable = kind == SALVO and (state.salvo or state.joust)
    if state.spent[kind] or unanswerable or (state.halted and seat == 1):
        return False
    free = can_lock(state, kind, colour)
    free = free or (state.tokens[seat, kind, colour] > 0 and state.unlocks > 0)
    shields = state.shields[seat, defending_zone(state)]
    return bool(free and rules.may_spend(kind, colour, shields, state.faceup[seat]))


def legal(state: State, mask: Array) -> None:
    phase, seat = state.phase, defender(state)
    if phase in (LOCK, DEFEND, DISCARDING):
        mask[DONE] = phase != DISCARDING
        for token in range(12):
            kind, colour = token // 2, token % 2
            allowed = can_spend(state, kind, colour) if phase == DEFEND else True
            allowed = can_lock(state, kind, colour) if phase == LOCK else allowed
            mask[TOKEN + token] = allowed and state.tokens[seat, kind, colour] > 0
    elif phase == FIRING:
        mask[DONE] = state.picks == 0
        for colour in range(3):
            mask[DIE + 6 * colour] = state.picks > 0 and state.unrolled[colour] > 0
    elif phase == EVADING:
        mask[DONE] = is_extra_pick(state)
        for die in range(18):
            mask[DIE + die] = state.pool[die // 6, die % 6] > 0
    elif phase == REDIRECTING:
        mask[DONE] = True
        for side in range(2):
            for amount in range(redirectable(state, side)):
                mask[SHIFT + side * MAX_SHIELDS + amount] = True
    else:
        mask[DONE] = phase == FAILING
        for zone in range(4):
            weakened = state.shields[seat, zone] > 0 and zone > state.picked
            strongest = rules.is_strongest(state.shields[seat], zone)
            mask[ZONE + zone] = weakened if phase == FAILING else strongest


def play(state: State, action: int) -> None:
    phase, seat = state.phase, defender(state)
    kind, colour = (action - TOKEN) // 2, (action - TOKEN) % 2
    if phase == FIRING:
        if action != DONE:
            state.unrolled[(action - DIE) // 6] -= 1
            state.picks -= 1
        state.phase = FIRING if state.picks else ROLL
    elif phase == LOCK:
        if action != DONE:
            lock(state, kind, colour)
        state.phase = LOCK if action != DONE and has_lock(state) else DEFEND
    elif phase == EVADING:
        evade(state, action)
    elif phase == DEFEND and action != DONE:
        spend(state, kind, colour)
    elif (
        phase == DEFEND
        and state.spent[REDIRECT]
        and redirectable(state, 0) + redirectable(state, 1)
    ):
        state.phase = REDIRECTING
    else:
        if phase in (DEFEND, REDIRECTING):
            take_damage(state, action)
        elif phase == DISCARDING:
            state.tokens[seat, kind, colour] -= 1
            state.phase = FIRING
        else:
            weaken(state, action)
        if state.phase == FIRING:
            end_attack(state)


def has_lock(state: State) -> bool:
    accuracies = unlocked = 0
    for colour in range(3):
        accuracies += state.pool[colour, ACCURACY]
    for token in range(12):
        unlocked += can_lock(state, token // 2, token % 2)
    return accuracies > 0 and unlocked > 0 and state.faceup[attacker(state), rules.BLINDED] == 0


def lock(state: State, kind: int, colour: int) -> None:
    state.locked[kind, colour] += 1
    state.pool[0 if state.pool[0, ACCURACY] else 1, ACCURACY] -= 1


def spend(state: State, kind: int, colour: int) -> None:
    seat = defender(state)
    state.unlocks -= not can_lock(state, kind, colour)
    rules.spend(state.tokens[seat], kind, colour)
    state.spent[kind] = True
    if kind == SCATTER:
        state.pool[:] = 0
    if kind == EVADE and state.pool.any():
        state.picks = rules.evaded_dice(state.distance) + may_evade_again(state)
        state.phase, state.picked = EVADING, colour


def evade(state: State, action: int) -> None:
    """Both dice are picked before either is rerolled."""
    seat, colour = defender(state), (action - DIE) // 6
    if action != DONE:
        if is_extra_pick(state):
            rules.evade_again(state.tokens[seat], state.picked)
        state.pool[colour, (action - DIE) % 6] -= 1
        state.unrolled[colour] += rules.evade_rerolls(state.distance)
        state.picks -= 1
    if action == DONE or state.picks == 0 or not state.pool.any():
        state.phase = REROLL if state.unrolled.any() else DEFEND
        state.picks = state.picked = 0


def take_damage(state: State, action: int) -> None:
    """Leaves the phase at CARD, or at FIRING if the attack is over."""
    seat, zone, remaining = defender(state), defending_zone(state), total(state)
    if action != DONE:
        side, amount = (action - SHIFT) // MAX_SHIELDS, (action - SHIFT) % MAX_SHIELDS + 1
        state.shields[seat, adjacent_zone(state, side)] -= amount
        remaining -= amount
    state.shields[seat, zone], cards = rules.suffer(int(state.shields[seat, zone]), remaining)
    state.hull[seat] = max(0, state.hull[seat] - cards)
    faceup = rules.is_faceup(icons(state.pool, CRITS), state.spent[CONTAIN], cards)
    faceup = faceup and state.deck != NO_CARDS and state.faceup[1 - seat, rules.TARGETER] == 0
    state.phase = CARD if faceup and (state.hull[seat] > 0 or state.spent[SALVO]) else FIRING
    state.pool[:] = 0


def weaken(state: State, action: int) -> None:
    """Shield Failure's zones are picked in rising order, so that none is picked twice."""
    shields, zone = state.shields[defender(state)], action - ZONE
    if action != DONE:
        shields[zone] = 0 if state.phase == MISALIGNING else shields[zone] - 1
    state.picks, state.picked = state.picks - 1, zone
    if action == DONE or state.picks <= 0 or not shields[zone + 1 :].any():
        state.phase = FIRING


def roll(state: State, stream: Array) -> None:
    for colour in range(3):
        for _ in range(state.unrolled[colour]):
            state.pool[colour, face_on(colour, random_below(stream, 8))] += 1
        state.unrolled[colour] = 0
    state.phase = LOCK if has_lock(state) else DEFEND


def rerolling(state: State) -> int:
    """The colour of the next die to be rerolled."""
    return 0 if state.unrolled[0] else 1 if state.unrolled[1] else 2


def odds(state: State, probabilities: Array) -> None:
    """Of a die's faces, or of the cards. Nobody sees a facedown card, so it counts as undrawn."""
    if state.phase == REROLL:
        for face in range(6):
            probabilities[face] = SIDES[rerolling(state), face] / 8
        return
    left = 0
    for card in range(len(rules.COPIES)):
        drawn = state.faceup[0, card] + state.faceup[1, card] if state.deck == REAL_DECK else 0
        probabilities[card] = rules.COPIES[card] - drawn
        left += rules.COPIES[card] - drawn
    for card in range(len(rules.COPIES)):
        probabilities[card] /= left


def resolve(state: State, outcome: int) -> None:
    if state.phase == REROLL:
        state.pool[rerolling(state), outcome] += 1
        state.unrolled[rerolling(state)] -= 1
        state.phase = REROLL if state.unrolled.any() else DEFEND
        return
    seat = defender(state)
    state.faceup[seat, outcome] += 1
    state.hull[seat] -= outcome == rules.STRUCTURAL and state.hull[seat] > 0
    if outcome == rules.CREW and state.tokens[seat].any():
        state.phase = DISCARDING
    elif outcome == rules.PROJECTOR and state.shields[seat].any():
        state.phase, state.picks = MISALIGNING, 1
    elif outcome == rules.FAILURE and state.shields[seat].any():
        state.phase, state.picks, state.picked = FAILING, rules.FAILING_ZONES, -1
    else:
        end_attack(state)


def declare(state: State) -> bool:
    """Gather the dice of the attack that `slot` and `salvo` name. False if it cannot be made."""
    seat = attacker(state)
    faceup, battery = state.faceup[seat], SALVO_BATTERY if state.salvo else state.slot % 2
    gathered, removed = state.batteries[seat, battery], state.obstructed + faceup[rules.MUNITIONS]
    barred = faceup[rules.DEPOWERED] > 0 and state.distance == LONG
    barred = barred or (faceup[rules.DISENGAGED] > 0 and state.obstructed)
    barred = barred or (faceup[rules.COOLANT] > 0 and state.fired[seat] > 0)
    if barred or gathered[0] + gathered[1] + gathered[2] <= removed:
        return False
    for colour in range(3):
        state.unrolled[colour] = gathered[colour]
    state.fired[seat] += 1
    state.phase, state.picks = FIRING, removed
    return True


def end_attack(state: State) -> None:
    """Go on to a salvo, which even a destroyed ship fires; to the next attack; or to the end."""
    state.salvo = state.spent[SALVO]
    state.spent[:] = False
    state.locked[:] = 0
    state.picks = state.picked = 0
    if state.salvo and declare(state):
        return
    state.salvo = False
    while next_slot(state):
        if declare(state):
            return
    state.phase = OVER


def next_slot(state: State) -> bool:
    """False if the fight is over."""
    last = state.slot == 3 and state.round == rules.ROUNDS - 1
    if last or state.hull[0] == 0 or state.hull[1] == 0:
        return False
    state.slot = (state.slot + 1) % 4
    if state.slot == 0:
        state.round += 1
        for seat in range(2):
            state.fired[seat] = 0
            rules.ready(state.tokens[seat], state.faceup[seat])
    return True
