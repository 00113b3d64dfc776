"""Games on their way in: what a `Recorder` wrote, or the like, as examples to learn from."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sparring.data import Batch
from sparring.errors import RulesError, SparringError
from sparring.files import read_lines
from sparring.machine import memory_limit
from sparring.native import Array
from sparring.play.player import certain_policy
from sparring.play.recorder import MAX_TEXT_BYTES, is_archive
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of
from sparring.rules.game import MAX_RESULT
from sparring.rules.position import moves_in
from sparring.rules.survey import survey
from sparring.rules.transcript import Transcript


def read_examples(game: Game, path: Path) -> Batch:
    """A row for each decision: `observation` [size], `legal`, `policy`, `mover`, `action`.

    `result` [seats] is by seat, and NaN for a game that was not played to its end.
    """
    if not path.is_file():
        raise SparringError(f"There is no run or file of games {path}.")
    if is_archive(path):
        return _read_arrays(game, path)
    lines = read_lines(path, MAX_TEXT_BYTES)
    return examples_of(
        game, {f"{path}, line {number}": line for number, line in lines.items()}, path
    )


def examples_of(game: Game, lines: Mapping[str, str], source: Path) -> Batch:
    """From lines of moves, each under the name that a mistake in it is reported by."""
    moves = sum(len(moves_in(game, line)) for line in lines.values())
    _require_memory(source, moves * (4 * game.observation_size + 5 * game.mask_size))
    played = []
    for place, line in lines.items():
        try:
            played += _decisions(game, line)
        except RulesError:
            raise
        except SparringError as error:
            raise SparringError(f"{place}, is not a game of {game.name}. {error}") from None
    if not played:
        raise SparringError(f"{source} holds no games.")
    states, actions, results, cut_short = map(np.array, zip(*played, strict=True))
    rules = rules_of(game)
    if cut_short.any():  # no better than the worst of these games either
        finished = results[has_result(results) & ~cut_short]
        results[cut_short] = survey(rules).seen.including(finished).cut_short
    turns = rules.inspect(states)
    return Batch(
        observation=rules.observe(states, turns.mover),
        legal=turns.legal,
        policy=certain_policy(game, actions),
        mover=turns.mover,
        action=actions,
        result=results.astype(np.float32),
    )


def has_result(results: Array) -> Array:
    """Which rows of `result` are of a game that was played to its end."""
    return np.asarray(~np.isnan(results).any(axis=1))


def _decisions(game: Game, line: str) -> list[tuple[object, int, list[float], bool]]:
    """For each action of a seat: the state, the action, the result and whether it was cut short."""
    position, chosen = Position.read(game), []
    for actions, following in Transcript(position, moves_in(game, line)).moves():
        for done, action in enumerate(actions if position.mover >= 0 else ()):
            chosen.append((position.after(*actions[:done]).state, action))
        position = following
    result = position.scores if position.over else [np.nan] * game.seats
    cut_short = position.cut_short
    return [(state, action, result, cut_short) for state, action in chosen]


def _read_arrays(game: Game, path: Path) -> Batch:
    sizes = {
        "observation": game.observation_size,
        "legal": game.mask_size,
        "policy": game.mask_size,
        "mover": 1,
        "result": game.seats,
    }
    try:
        with zipfile.ZipFile(path) as archive:
            _require_memory(path, sum(member.file_size for member in archive.infolist()))
        with np.load(path) as arrays:
            if missing := sizes.keys() - arrays.keys():
                raise ValueError(f"it has no array {min(missing)!r}")
            rows = Batch({name: arrays[name].astype(np.float32) for name in sizes})
            rows = rows[~arrays["opening"].astype(bool)] if "opening" in arrays else rows
        if not rows:
            raise ValueError("it holds no moves")
        for name, size in sizes.items():
            if (found := rows[name][0].size) != size:
                raise ValueError(f"a row of {name!r} has {found:,} numbers, not {size:,}")
            rows[name] = rows[name].reshape(len(rows), size)
        return _checked(game, rows)
    except SparringError:
        raise
    except (zipfile.BadZipFile, ValueError, IndexError) as error:
        raise SparringError(f"{path} does not hold games of {game.name}: {error}.") from None


def _checked(game: Game, rows: Batch) -> Batch:
    rows.legal, rows.mover = rows.legal != 0, rows.mover[:, 0].astype(np.int64)
    totals = np.add.reduceat(rows.policy * rows.legal, game.bounds[:-1], axis=1)
    faults = {
        "an observation is not finite": not np.isfinite(rows.observation).all(),
        "a policy is no distribution over the legal moves": (rows.policy < 0).any()
        or not np.allclose(totals, 1, atol=0.01),
        "a mover is none of its seats": not np.isin(rows.mover, range(game.seats)).all(),
        f"a result is beyond ±{MAX_RESULT:g}": (abs(rows.result) > MAX_RESULT).any(),
    }
    for fault in (fault for fault, found in faults.items() if found):
        raise ValueError(fault)
    likeliest = [part.argmax(axis=1) for part in np.hsplit(rows.policy, game.bounds[1:-1])]
    return Batch(rows, action=game.actions_of(np.column_stack(likeliest)))


def _require_memory(path: Path, size: int) -> None:
    if 3 * size > (available := memory_limit()) / 2:
        raise SparringError(
            f"The games in {path} would take about {3 * size / 1e9:,.1f} GB of memory, and there "
            f"are {available / 1e9:,.1f}. Give fewer."
        )
