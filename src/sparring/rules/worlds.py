"""Whole games that agree with all that one seat has seen, made without a look at the true one.

A world is a tape: the draws that decide each ply's luck, or a move that the seat was not told of.
A random tape is mended, a few draws at a time, until its game agrees with the evidence. A
Metropolis chain then wanders among those that do. So it needs nothing of a game but its rules.
"""

from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.bits import count_bits
from sparring.native.jit import inline, kernel
from sparring.native.streams import (
    BY_KEYS,
    DRAWN,
    FIRST_DRAW,
    random_below,
    random_bits,
    random_fraction,
    random_index,
)
from sparring.rules.adapters import OVER
from sparring.rules.calls import (
    Handle,
    copy_row,
    deal_by,
    inspect,
    is_legal,
    observe,
    random_move,
    step,
)
from sparring.rules.compiled import Rules
from sparring.rules.game import CHANCE, DEAL
from sparring.rules.knowledge import SECRET, Glimpses

_DRAWS = 256  # of one deal; any further ones follow from the last
_MENDING_PLIES = 20_000_000  # that may be replayed in search of a first world
_SLOW_MENDING_PLIES = 20_000  # where the rules run as Python
_STUCK = 200  # proposals for each draw in use, after which a worse tape is taken
_BURN_IN, _THINNING = 20, 4  # proposals for each draw in use: before the first world, and between
_SLOW_PACE = 0.1  # the share of those, where the rules run as Python
_EXCHANGES = 0.6  # of the proposals
_GLIMPSE = 1 << 32  # a fault this large is one more glimpse that is not reached
_PLIES_A_GLIMPSE = 32  # at the most, where the seat does not see every ply
_MOST_WORDS = 1 << 23  # of all the worlds' states


class _Trace(NamedTuple):
    """What a tape's game was, as far as it agreed."""

    states: Array  # uint64 [room + 1, words]
    actions: Array  # int64 [room]; at a deal, 0
    sites: Array  # int64: where on the tape the draws are that it used, in their order
    counts: Array  # int64 [2]: of its plies and its sites


class _Chain(NamedTuple):
    tape: Array  # uint64 [room, FIRST_DRAW + _DRAWS]: a script for each ply
    draws: Array  # the same memory, in one row
    changed: Array  # int64: the sites of the last proposal
    replaced: Array  # uint64: what they held
    stream: Array
    spare_stream: Array
    seen: Array  # uint64 [width]
    observation: Array  # float32: the start of that memory
    legal: Array  # bool: and what comes after it


@inline
def _difference(view: Array, expected: Array) -> int:
    """By bytes, and then by bits, so that a hand comes nearer card by card however it is held."""
    total = 0
    for word in range(len(view)):
        bits = view[word] ^ expected[word]
        if bits:
            total += count_bits(bits)
            for shift in range(0, 64, 8):
                total += 8 * ((bits >> np.uint64(shift)) & np.uint64(0xFF) != 0)
    return total


@inline
def _look(rules: Handle, evidence: Glimpses, chain: _Chain, state: Array) -> None:
    if evidence.sees_every_ply:
        for word in range(len(state)):
            chain.seen[word] = state[word] & evidence.visible[word]
    else:
        observe(rules, state, evidence.seat, chain.observation)
        for index in range(len(chain.observation)):
            chain.observation[index] += np.float32(0)  # without -0
        copy_row(rules.legal, chain.legal)


@inline
def _drawn_action(rules: Handle, mover: int, stream: Array) -> int:
    """By trial and error, so that it stays the same where only other choices have changed."""
    if mover == CHANCE:
        highest = 0.0
        for odds in rules.odds:
            highest = max(highest, odds)
        for _ in range(64):
            outcome = random_below(stream, len(rules.odds))
            if random_fraction(stream) * highest < rules.odds[outcome]:
                return int(outcome)
        return random_index(stream, rules.odds)
    for _ in range(64 * (len(rules.parts) == 1)):
        action = random_below(stream, len(rules.legal))
        if rules.legal[action]:
            return int(action)
    return random_move(rules, rules.legal, stream)


@inline
def _play_ply(rules: Handle, chain: _Chain, trace: _Trace, ply: int, mover: int, told: int) -> None:
    script, state, following = chain.tape[ply], trace.states[ply], trace.states[ply + 1]
    action, used = told, 0
    if mover == DEAL:
        deal_by(rules, state, script, following)
        action, used = 0, min(int(np.int64(script[DRAWN])), _DRAWS)
    else:
        if told == SECRET:
            chain.spare_stream[0] = script[FIRST_DRAW]
            action, used = _drawn_action(rules, mover, chain.spare_stream), 1
        step(rules, state, action, following)
    for draw in range(used):
        trace.sites[trace.counts[1] + draw] = ply * len(script) + FIRST_DRAW + draw
    trace.actions[ply], trace.counts[0] = action, ply + 1
    trace.counts[1] += used


@inline
def _fault(rules: Handle, evidence: Glimpses, chain: _Chain, trace: _Trace) -> int:
    """Play the tape until it disagrees with the evidence. Returns by how much, or 0."""
    trace.counts[0] = trace.counts[1] = 0
    glimpse, glimpses = 0, len(evidence.movers)
    for ply in range(len(trace.states)):
        state, told = trace.states[ply], SECRET
        mover, unreached = inspect(rules, state, ply), (glimpses - glimpse - 1) * _GLIMPSE
        if mover == OVER:
            break
        if evidence.sees_every_ply or mover == evidence.seat:
            _look(rules, evidence, chain, state)
            wrong = _difference(chain.seen, evidence.views[glimpse])
            wrong += mover != evidence.movers[glimpse]
            if wrong:
                return unreached + 1 + wrong
            if glimpse == glimpses - 1:
                return 0
            told = evidence.actions[glimpse]
            if told != SECRET and not is_legal(rules, rules.legal, told):
                return unreached + 1
            glimpse += 1
        if ply < len(trace.actions):
            _play_ply(rules, chain, trace, ply, mover, told)
    return (glimpses - glimpse) * _GLIMPSE - 1


@inline
def _exchange(chain: _Chain, sites: Array) -> int:
    for index in range(2):
        site = sites[random_below(chain.stream, len(sites))]
        chain.changed[index], chain.replaced[index] = site, chain.draws[site]
    for index in range(2):
        chain.draws[chain.changed[index]] = chain.replaced[1 - index]
    return 2


@inline
def _propose(chain: _Chain, sites: Array) -> int:
    """Exchange two sites' draws, or draw a few anew, or now and then all. Returns how many."""
    if len(sites) > 2 and random_fraction(chain.stream) < _EXCHANGES:
        return _exchange(chain, sites)
    kind = random_below(chain.stream, 16)
    count = len(sites) if kind == 0 else min(1 + (kind < 5) + (kind < 2), len(sites))
    for index in range(count):
        site = sites[index if count == len(sites) else random_below(chain.stream, len(sites))]
        chain.changed[index], chain.replaced[index] = site, chain.draws[site]
        chain.draws[site] = random_bits(chain.stream)
    return count


@inline
def _withdraw(chain: _Chain, count: int) -> None:
    for index in range(count - 1, -1, -1):
        chain.draws[chain.changed[index]] = chain.replaced[index]


@inline
def _keep_sites(trace: _Trace, sites: Array) -> int:
    copy_row(trace.sites, sites[: trace.counts[1]])
    return int(trace.counts[1])


@kernel
def _mend(
    rules: Handle, evidence: Glimpses, chain: _Chain, trace: _Trace, sites: Array, patience: int
) -> bool:
    """Change the tape until it agrees. False if that takes too long."""
    fault, used, plies, idle = np.iinfo(np.int64).max, 0, 0, 0
    while fault and plies < patience:
        # The latest draws are the likeliest to be what is wrong.
        among = used if random_below(chain.stream, 4) else 1 + random_below(chain.stream, 8)
        count = _propose(chain, sites[max(used - among, 0) : used])
        new = _fault(rules, evidence, chain, trace)
        plies, idle = plies + 1 + trace.counts[0], 0 if new < fault else idle + 1
        setback = new // _GLIMPSE - fault // _GLIMPSE
        if new <= fault or idle > _STUCK * used * (1 + 10 * setback):
            fault, used, idle = new, _keep_sites(trace, sites), idle * (new == fault)
        else:
            _withdraw(chain, count)
    return bool(fault == 0)


@kernel
def _wander(
    rules: Handle,
    evidence: Glimpses,
    chain: _Chain,
    trace: _Trace,
    sites: Array,
    out: tuple[Array, Array, Array],
    pace: float,
) -> None:
    """From a tape that agrees, and that `trace` is of."""
    states, actions, plies = out
    used = _keep_sites(trace, sites)
    for world in range(len(plies)):
        proposals = max(int(pace * (_THINNING if world else _BURN_IN) * used), 8)
        for proposal in range(proposals + 1):  # the last changes nothing, and restores the trace
            count = _propose(chain, sites[: used * (proposal < proposals)])
            agrees = _fault(rules, evidence, chain, trace) == 0
            # A tape with more draws in use is the less likely to have these chosen again.
            odds = ((used + 1e-9) / (trace.counts[1] + 1e-9)) ** (count * (count < used))
            if agrees and random_fraction(chain.stream) < odds:
                used = _keep_sites(trace, sites)
            else:
                _withdraw(chain, count)
        plies[world] = trace.counts[0]
        copy_row(trace.actions, actions[world, : plies[world]])
        for ply in range(plies[world] + 1):
            copy_row(trace.states[ply], states[world, ply])


def sample_worlds(
    rules: Rules, evidence: Glimpses, count: int, seed: int, patience: int = 0
) -> Batch:
    """Up to so many, or none if none is found. A move that was not told is any legal one.

    Each has its `ply`, `states` [plies + 1, words] up to now, and `actions` [plies].
    """
    game, glimpses = rules.game, len(evidence.movers)
    patience = patience or (_SLOW_MENDING_PLIES if rules.is_slow else _MENDING_PLIES)
    room = glimpses - 1 if evidence.sees_every_ply else glimpses * _PLIES_A_GLIMPSE
    room = min(room, game.max_length)
    chain, most_sites = _new_chain(rules, evidence, room, seed), room * _DRAWS
    trace = _Trace(
        states=rules.starts(room + 1),
        actions=np.zeros(room, np.int64),
        sites=np.empty(most_sites, np.int64),
        counts=np.zeros(2, np.int64),
    )
    count = max(1, min(count, _MOST_WORDS // trace.states.size))
    worlds = Batch(
        states=np.zeros((count, room + 1, game.words), np.uint64),
        actions=np.zeros((count, room), np.int64),
        ply=np.zeros(count, np.int64),
    )
    pace = _SLOW_PACE if rules.is_slow else 1.0
    with rules.handle() as handle:
        arguments = handle, evidence, chain, trace, np.empty(most_sites, np.int64)
        if not _mend(*arguments, patience):
            return worlds[:0]
        _wander(*arguments, (worlds.states, worlds.actions, worlds.ply), pace)
    return worlds


def _new_chain(rules: Rules, evidence: Glimpses, room: int, seed: int) -> _Chain:
    random, size = np.random.default_rng(seed), rules.game.observation_size
    tape = random.integers(2**64, size=(room, FIRST_DRAW + _DRAWS), dtype=np.uint64)
    tape[:, BY_KEYS] = True
    view = np.zeros(evidence.views.shape[1], np.uint64)
    return _Chain(
        tape=tape,
        draws=tape.ravel(),
        changed=np.empty(tape.size, np.int64),
        replaced=np.empty(tape.size, np.uint64),
        stream=random.integers(2**64, size=1, dtype=np.uint64),
        spare_stream=np.zeros(1, np.uint64),
        seen=view,
        observation=view.view(np.float32)[:size],
        legal=view.view(bool)[4 * size :][: rules.game.mask_size],
    )
