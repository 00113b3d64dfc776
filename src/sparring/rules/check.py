"""Finding the mistakes in a game's rules, by random play."""

from dataclasses import dataclass

import numpy as np

from sparring.data import Batch
from sparring.errors import RulesError, SparringError
from sparring.native import Array
from sparring.rules.adapters import OVER
from sparring.rules.board import board_of, names_of, steps_of
from sparring.rules.compiled import Rules, rules_of
from sparring.rules.compiling.obstacles import Obstacle, find_obstacles
from sparring.rules.drawing import seat_names
from sparring.rules.forgetting import Lapse, forgetful_drawing, forgetful_observation
from sparring.rules.game import CHANCE, DEAL, Game
from sparring.rules.grid import Grid
from sparring.rules.hiding import require_open
from sparring.rules.leaks import check_for_leaks
from sparring.rules.oversights import HOW_TO_DRAW, check_that_rules_fill_in
from sparring.rules.plain import PlainState
from sparring.rules.position import Position
from sparring.rules.random_games import RandomGames
from sparring.rules.referee import (
    CompiledFaultError,
    Ply,
    after_moves,
    breach,
    play_plainly,
    stepping_rule,
)
from sparring.rules.results import ResultRange
from sparring.rules.showing import score_of, things_of
from sparring.rules.survey import survey
from sparring.rules.symmetry import check_symmetries
from sparring.rules.telling import chronicle_of
from sparring.rules.view import View

FULL, QUICK = 4000, 200  # plies as plain Python
_VIEWED_GAMES, _VIEWED_TURNS = 8, 100  # and each one's end
_COMPILED_SHARE = 100  # times as many compiled
_NUMBERS_AT_ONCE = 1 << 24  # of observations and masks
_UNREPEATABLE = f"It may change nothing but the state. {HOW_TO_DRAW}"
_DIFFERS = (
    "gives {} as plain Python and {} compiled. "
    "The usual causes are a small integer that overflows, and a random number"
)


@dataclass(frozen=True)
class Report:
    """What was tried, without a breach."""

    games: int  # played both as plain Python and compiled
    plies: int
    compiled_games: int  # played compiled only
    compiled_plies: int
    untested_symmetries: list[int]  # counted from 1
    points: bool  # whether some result lay beyond -1 to 1
    results: ResultRange  # from the lowest seen to the highest, and at least -1 to 1
    lapses: list[Lapse]  # where something is hidden: the rules that forget what a seat has seen
    uncompiled: list[str]  # the rules that run as plain Python
    obstacles: list[Obstacle]  # why they do


def check(game: Game, plies: int = FULL, advice: bool = True) -> Report:
    """Raise `RulesError` at the first breach of the contract, with its line and its moves.

    Without `advice`, it does not look for what is allowed but unwise.
    """
    rules, games, played = rules_of(game), list[list[Ply]](), 0
    while played < plies:
        games.append(play_plainly(rules.plain_game, seed=len(games), most=plies))
        played += len(games[-1])
    for line in games:
        _compare(rules, line)
        _try_notation(game, line)
    for line in games[:_VIEWED_GAMES] if game.view != View() else ():
        _try_view(game, line)
    check_that_rules_fill_in(game, games)
    untested = check_symmetries(rules, games[:20])
    share = 1 if rules.is_slow else _COMPILED_SHARE
    count = min(share * len(games), _NUMBERS_AT_ONCE // (game.observation_size + game.mask_size))
    compiled_plies, results = _play_compiled(rules, count, 2 * share * played)
    results = results.union(survey(rules).results)
    require_open(rules)
    if game.secrets:
        check_for_leaks(rules, games)
    may_forget = advice and game.hidden
    lapses = [forgetful_observation(rules), forgetful_drawing(rules)] if may_forget else []
    counts = len(games), played - len(games), count, compiled_plies
    obstacles = find_obstacles(rules) if advice else []
    findings = list(filter(None, lapses)), sorted(rules.python), obstacles
    return Report(*counts, untested, results.is_points, results, *findings)


def _compare(rules: Rules, plies: list[Ply]) -> None:
    """Give each state of a plain game to the compiled rules."""
    for index, ply in enumerate(plies):
        with after_moves(rules.game, plies[:index]):
            _compare_answers(rules, ply)
            if ply.mover >= 0 and _reads_outside_key(rules, ply.state[None])[0]:
                raise RulesError(
                    f"In {rules.game.name}, `mover`, `legal`, `observe` or the end of the game "
                    "depends on a field outside `key`."
                )
        if ply is not plies[-1]:
            with after_moves(rules.game, plies[: index + 1]):
                _compare_step(rules, ply, plies[index + 1].state)


def _compare_answers(rules: Rules, ply: Ply) -> None:
    game, turn = rules.game, rules.inspect(ply.state[None])
    if (mover := int(turn.mover[0])) != ply.mover:
        if OVER in (mover, ply.mover):
            raise breach(game, "result", _DIFFERS.format(ply.mover == OVER, mover == OVER))
        raise breach(game, "mover", _DIFFERS.format(ply.mover, mover))
    if mover == DEAL:
        return
    rule, field = {OVER: ("result", "scores"), CHANCE: ("odds", "odds")}.get(mover, ("legal",) * 2)
    _require_close(game, rule, ply.answer, turn[field][0])
    if mover >= 0:
        seen = rules.observe(np.tile(ply.state, (game.seats, 1)), np.arange(game.seats))
        _require_close(game, "observe", ply.seen, seen)


def _compare_step(rules: Rules, ply: Ply, expected: Array) -> None:
    game, rule = rules.game, stepping_rule(ply.mover)
    if rule == "deal" and not game.declared_rule(rule):
        rule = "start" if (ply.state == rules.start).all() and game.start else "play"
    following, *again = rules.step(np.tile(ply.state, (4, 1)), ply.action)
    if (following != again).any() or (game.layout and (following != expected).any()):
        raise breach(game, rule, f"gives two results for one move. {_UNREPEATABLE}")
    if (following != expected).any():
        plain, compiled = PlainState(game.dtype, expected), PlainState(game.dtype, following)
        for name in game.dtype.names or ():
            _require_close(game, rule, plain[name], compiled[name], f"{name}=")


def _require_close(game: Game, rule: str, plain: Array, compiled: Array, name: str = "") -> None:
    plain, compiled = np.ravel(plain), np.ravel(compiled)
    wrong = plain != compiled
    if plain.dtype.kind == "f" and wrong.any():
        wrong = ~np.isclose(plain, compiled, rtol=1e-4, atol=1e-6, equal_nan=True)
    if wrong.any():
        at = wrong.argmax()
        first = f"{name}{plain[at]}" + f" (element {at})" * (len(plain) > 1)
        raise breach(game, rule, _DIFFERS.format(first, compiled[at]))


def _reads_outside_key(rules: Rules, states: Array) -> Array:
    """Which of these decisions look different once only their keys are stored, as in training."""
    if rules.game.key is None:
        return np.zeros(len(states), bool)
    keys = states & rules.game.key_mask
    whole, bare = rules.inspect(states), rules.inspect(keys)
    unlike = (whole.mover != bare.mover) | (whole.legal != bare.legal).any(axis=1)
    return unlike | (rules.observe(states, whole.mover) != rules.observe(keys, whole.mover)).any(1)


def _try_notation(game: Game, plies: list[Ply]) -> None:
    rules = rules_of(game)
    for index, ply in enumerate(plies):
        position = Position(game, ply.state)
        with after_moves(game, plies[:index]):
            str(position)
            if ply.mover < 0 or rules.continuing(ply.state[None])[0]:
                continue
            if position.listed:
                position.moves  # noqa: B018 (listing them checks their names)
            if game.grid:
                _try_grid(position, game.grid)
            if game.read_position and game.write_position:
                _try_reading(position)


def _try_grid(position: Position, grid: Grid) -> None:
    shape = board_of(position, grid, position.mover).shape
    names_of(position.game, grid, position.mover)
    steps_of(position, grid, list(position.moves) if position.listed else [], shape)


def _try_view(game: Game, plies: list[Ply]) -> None:
    """Each position, and the turn before it, from one seat after another."""
    states = np.array([ply.state for ply in plies])
    whole = chronicle_of(game, states, [ply.action for ply in plies])
    for number in sorted({*range(len(whole.turns))[:_VIEWED_TURNS], len(whole.turns)}):
        so_far, seat = whole.up_to(number), number % game.seats
        with after_moves(game, plies[: so_far.position.ply]):
            things_of(game, so_far.position.state, seat, so_far.told(seat))
            score_of(game, so_far.position.state)
            if number:
                whole.sentence(seat, number - 1, seat_names(game, seat))


def _try_reading(position: Position) -> None:
    game, text = position.game, position.text
    try:
        again = Position.read(game, text).text
    except SparringError as error:
        raise breach(game, "read_position", f"refuses what was written. {error}"[:-1]) from error
    if again != text:
        raise breach(game, "read_position", f"turns {text!r} into {again!r}")


def _play_compiled(rules: Rules, count: int, most: int) -> tuple[int, ResultRange]:
    """Look for rarer mistakes in many compiled games, and replay any that has one.

    Returns their plies, and the range of their results.
    """
    games, plies, results = RandomGames(rules, count), 0, ResultRange()
    try:
        for ply, (states, turns) in enumerate(games):
            for state in states[_suspects(rules, states, turns, ply)][:1]:
                _replay(rules, games.actions_to(state))
            results = results.including(turns.scores)
            if (plies := plies + len(states)) > most:
                break
    except CompiledFaultError as fault:
        _replay(rules, games.actions_to(fault.state))
        raise
    return plies, results


def _suspects(rules: Rules, states: Array, turns: Batch, ply: int) -> Array:
    """The breaches that compiled code does not notice by itself."""
    game, deciding = rules.game, turns.mover >= 0
    suspect = np.zeros(len(states), bool)
    if ply == game.max_length and not game.endless:
        suspect = rules.inspect(states).mover != OVER
    seen = rules.observe(states[deciding], turns.mover[deciding])
    wrong = ~np.isfinite(seen).all(axis=1) | _reads_outside_key(rules, states[deciding])
    suspect[deciding] |= wrong
    return suspect


def _replay(rules: Rules, games: list[list[int]]) -> None:
    for actions in dict.fromkeys(map(tuple, games)):
        _compare(rules, play_plainly(rules.plain_game, 0, len(actions), actions))
