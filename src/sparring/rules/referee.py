"""Holding rules to the contract as plain Python, where a breach can be traced to its line."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from sparring.errors import RulesError, is_users, users_line
from sparring.native import Array
from sparring.rules.adapters import ODDS_TOLERANCE, OVER
from sparring.rules.calls import DEAL_SEEDS, INSPECT, MEASURE, OBSERVE, STEP
from sparring.rules.compiling.guards import LOOP_SECONDS
from sparring.rules.game import CHANCE, DEAL, MAX_RESULT, Game
from sparring.rules.plain import (
    PlainState,
    failure,
    line_text,
    plain_action,
    run_rule,
    start_of,
    state_text,
)
from sparring.rules.secrets import EVERYONE
from sparring.rules.sequencing import choices_so_far
from sparring.rules.tracing import find_overflow
from sparring.rules.watchdog import PATIENCE, Overdue, time_limit

_LONGEST_TEXT = 600


class Ply(NamedTuple):
    """A state of a game, and what the rules say of it."""

    state: Array  # uint64 [words]
    mover: int  # a seat, CHANCE, DEAL or OVER
    answer: Array  # accordingly the legal mask, the odds, nothing, or the scores
    seen: Array  # float32 [seats, size] when a seat moves; otherwise no rows
    action: int = 0  # what is played next


class CompiledFaultError(RulesError):
    """A rule failed in compiled code, on `state`."""

    state: Array


@time_limit(PATIENCE)
def play_plainly(game: Game, seed: int, most: int, actions: Sequence[int] = ()) -> list[Ply]:
    """Play `actions`, then at random, to the end or for `most` plies. A breach is raised."""
    random, plies, state = np.random.default_rng(seed), list[Ply](), start_of(game)
    while True:
        with after_moves(game, plies):
            ply = _read(game, state)
            if ply.mover != OVER and len(plies) >= game.max_length and not game.endless:
                raise RulesError(
                    f"A game of {game.name} is still going after `max_length`, {game.max_length} "
                    "plies. Raise that, or set `endless=True` to have such games cut short."
                )
        if ply.mover == OVER or len(plies) >= min(most, game.max_length):
            return [*plies, ply]
        scripted = len(plies) < len(actions)
        action = actions[len(plies)] if scripted else _random_action(game, ply, random)
        plies.append(ply._replace(action=action))
        with after_moves(game, plies):
            state = _step(game, state, action)


@contextmanager
def after_moves(game: Game, plies: Sequence[Ply]) -> Iterator[None]:
    """Add to a breach the moves that led to it."""
    try:
        yield
    except RulesError as error:
        moves = moves_text(game, plies)
        where = f"After the moves: {moves}" if moves else "At the start."
        raise RulesError(f"{error}\n{where}{_unfinished_move(game, plies)}") from error


def _unfinished_move(game: Game, plies: Sequence[Ply]) -> str:
    """In a sequenced game, a move has no text until its last part."""
    if not game.whole or not plies or plies[-1].mover < 0:
        return ""
    earlier = choices_so_far(PlainState(game.dtype, plies[-1].state)).tolist()
    chosen = [*earlier, int(plies[-1].action - game.whole.bounds[len(earlier)])]
    return f"\nThe choices so far: {chosen}" if len(chosen) < len(game.whole.parts) else ""


def breach(game: Game, rule: str, text: str) -> RulesError:
    """The error for a rule that ran, but gave something wrong."""
    code = getattr(game.declared_rule(rule) or game.declared_rule("play"), "__code__", None)
    place = f"{code.co_filename}, line {code.co_firstlineno}: " if code else ""
    return RulesError(f"The rules of {game.name} break the contract. {place}`{rule}` {text}.")


def explain(game: Game, fault: Array, raised: BaseException | None) -> BaseException:
    """How the call that `Handle.fault` records broke the contract. Python may have `raised`."""
    if raised and not isinstance(raised, Exception | Overdue):  # such as Ctrl-C
        return raised
    function, argument, state = int(fault[0]), int(fault[1]), fault[2:].copy()
    if isinstance(raised, Overdue):
        cause = _endless(game, _rule_in(raised), raised)
    elif isinstance(raised, RulesError):
        cause = raised
    elif raised and users_line(raised):
        cause = failure(game.name, raised)
    else:
        cause = _repeat(game, function, argument, state, not raised) or _unrepeatable(game, raised)
    where = f"The state was: {_described(game, state)}"[:_LONGEST_TEXT]
    action = f"The action was {argument}. " * (function == STEP)
    explained = CompiledFaultError(f"{cause}\n{action}{where}")
    explained.state = state
    return explained


@time_limit(LOOP_SECONDS)
def _repeat(
    game: Game, function: int, argument: int, state: Array, was_compiled: bool
) -> RulesError | None:
    try:
        if function == INSPECT:
            _inspect(game, state)
        elif function == OBSERVE:
            _observe(game, state, argument)
        elif function == MEASURE:
            _ask(game, "measure", state, np.zeros(len(game.measures), np.float32))
        else:
            if was_compiled:
                _refuse_overflow(game, state, argument)
            _step(game, state, argument)
    except RulesError as error:
        return error
    return None


def _unrepeatable(game: Game, raised: BaseException | None) -> RulesError:
    if raised:
        return failure(game.name, raised)
    return RulesError(
        f"A rule of {game.name} fails when compiled, but not as plain Python. "
        "The usual cause is a number too large for the array that it is stored in."
    )


def _rule_in(stop: Overdue) -> str:
    """The name of the outermost function of the user's that it stopped."""
    frames = traceback.extract_tb(stop.__traceback__)
    return next((frame.name for frame in frames if is_users(frame.filename)), "a rule")


def _described(game: Game, state: Array) -> str:
    try:
        return state_text(game, state)
    except Exception:  # as the user's own `__repr__` may
        return "(it cannot be shown)"


def _read(game: Game, state: Array) -> Ply:
    mover, answer = _inspect(game, state)
    seen = [_observe(game, state, seat) for seat in range(game.seats * (mover >= 0))]
    return Ply(state, mover, answer, np.reshape(seen, (len(seen), game.observation_size)))


def run_named(game: Game, name: str, rule: Callable[..., Any], *arguments: Any) -> Any:
    """`run_rule`, for use under a `time_limit`."""
    try:
        return run_rule(game, rule, *arguments)
    except Overdue as stop:
        raise _endless(game, name, stop) from None


def _endless(game: Game, rule: str, stop: Overdue) -> RulesError:
    return RulesError(
        f"The rules of {game.name} failed. {users_line(stop)}`{rule}` does not return: "
        "it is in a loop that never ends."
    )


def _ask(game: Game, rule: str, state: Array, *arguments: Any) -> Any:
    """Call a rule that may only read the state."""
    scratch = state.copy()
    answer = run_named(game, rule, getattr(game, rule), PlainState(game.dtype, scratch), *arguments)
    if scratch.tobytes() != state.tobytes():
        raise breach(game, rule, "changes the state, which it may only read")
    if answer is not None and rule in ("legal", "odds", "observe"):
        raise breach(game, rule, "returns something, and must fill in its last argument instead")
    return answer


def _inspect(game: Game, state: Array) -> tuple[int, Array]:
    scores = np.zeros(game.seats)
    over = _ask(game, "result", state, scores)
    if np.ndim(over):
        raise breach(game, "result", "must return whether the game is over, and fill in the scores")
    if over:
        if not (abs(scores) <= MAX_RESULT).all():
            raise breach(game, "result", f"gives {scores}, which is NaN or beyond ±{MAX_RESULT:g}")
        return OVER, scores
    seat = _ask(game, "mover", state)
    if not isinstance(seat, int | np.integer | np.bool_):
        raise breach(game, "mover", f"gives {seat!r}, which is not an integer")
    if seat == DEAL and game.deal:
        return DEAL, np.zeros(0)
    if seat == CHANCE and game.odds:
        odds = np.zeros(game.outcomes)
        _ask(game, "odds", state, odds)
        if not ((odds >= 0).all() and abs(odds.sum() - 1) <= ODDS_TOLERANCE):
            raise breach(game, "odds", f"gives {odds}, which are not probabilities that sum to 1")
        return CHANCE, odds
    if not 0 <= seat < game.seats:
        needs = {
            CHANCE: "CHANCE without `odds`",
            DEAL: "DEAL without `deal`",
            EVERYONE: "EVERYONE without `hidden=Secrets(simultaneous=True)`",
        }
        what = needs.get(int(seat), f"{seat}, which is not one of its seats")
        raise breach(game, "mover", f"gives {what}")
    mask = np.zeros(game.mask_size, bool)
    _ask(game, "legal", state, mask)
    if game.whole and not mask.any() and (state & game.continuing_mask).any():
        raise breach(game, "legal", "allows a choice that no next part can follow")
    if not all(map(np.any, _parts(game, mask))):
        raise breach(game, "legal", "says that an unfinished position has no legal move")
    return int(seat), mask


def _observe(game: Game, state: Array, seat: int) -> Array:
    seen = np.zeros(game.observation_shape, np.float32)
    sections = game.observation_dtype
    _ask(game, "observe", state, seat, PlainState(sections, seen) if sections else seen)
    if not np.isfinite(seen).all():
        raise breach(game, "observe", "gives NaN or infinity")
    return seen


def stepping_rule(mover: int) -> str:
    return {CHANCE: "resolve", DEAL: "deal"}.get(mover, "play")


def _stepping(game: Game, state: Array, action: int) -> tuple[str, Any]:
    """The rule that takes this state on, and the action as that rule wants it."""
    rule = stepping_rule(int(_ask(game, "mover", state)))
    if rule == "deal":
        return rule, np.array([action], np.uint64)
    return rule, plain_action(game, action) if rule == "play" else action


def _refuse_overflow(game: Game, state: Array, action: int) -> None:
    rule, argument = _stepping(game, state, action)
    try:
        overflow = find_overflow(game, getattr(game, rule), state, argument)
    except Overdue as stop:
        raise _endless(game, rule, stop) from None
    if overflow:
        raise RulesError(f"The rules of {game.name} failed. {overflow}.")


def _step(game: Game, state: Array, action: int) -> Array:
    (rule, argument), following = _stepping(game, state, action), state.copy()
    answer = run_named(game, rule, getattr(game, rule), PlainState(game.dtype, following), argument)
    if answer is not None and following.tobytes() == state.tobytes():
        raise breach(game, rule, "returns something, and must change the state in place instead")
    return following


def _parts(game: Game, mask: Array) -> list[Array]:
    return np.split(mask, np.cumsum(game.parts)[:-1]) if len(game.parts) > 1 else [mask]


def _random_action(game: Game, ply: Ply, random: np.random.Generator) -> int:
    if ply.mover == DEAL:
        return int(random.integers(DEAL_SEEDS))
    if ply.mover == CHANCE:
        return int(random.choice(game.outcomes, p=ply.answer / ply.answer.sum()))
    choices = [random.choice(np.flatnonzero(part)) for part in _parts(game, ply.answer)]
    return int(np.ravel_multi_index(choices, game.parts))


def moves_text(game: Game, plies: Sequence[Ply]) -> str:
    """As `Position.read` takes them, unless there are so many that only the last are shown."""
    text = line_text(game, ((ply.state, ply.mover, ply.action) for ply in plies))
    return text if len(text) <= _LONGEST_TEXT else f"...{text[-_LONGEST_TEXT:]}"
