"""What a game declares about itself."""

import inspect
import math
from annotationlib import Format
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from enum import Enum
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.lib.recfunctions import repack_fields

from sparring.errors import RulesError, SparringError, locate
from sparring.native import Array
from sparring.rules.grid import Grid
from sparring.rules.limits import MAX_ACTIONS, MAX_LENGTH, MAX_OBSERVATION, MAX_SEATS
from sparring.rules.secrets import Secrets
from sparring.rules.sequencing import sequenced_fields
from sparring.rules.simultaneous import is_serialised, serialised_fields
from sparring.rules.view import View

if TYPE_CHECKING:
    from sparring.rules.objects.object_layout import ObjectLayout

type State = Any  # one record or instance of `Game.state`, with its fields as attributes
type Shape = int | tuple[int, ...]
type Symmetry = Callable[[Array, Array], tuple[Array, Array]]

# What `mover` returns when no seat is to move.
CHANCE = -1  # one of the listed outcomes happens: see `Game.odds`
DEAL = -2  # something too wide to list happens: see `Game.deal`

# The first of the fields that each way of adapting a game adds to its state.
_FIRST_ADDED = {"_waiting", "_choices", "_chosen", "_gap", "_memory"}

MAX_RESULT = 1e30  # either way; values are held as float32


class Part(NamedTuple):
    """One part of a move. Parts of one name, such as a message's symbols, are reported as one."""

    name: str
    choices: int
    entropy: float = 0.05  # the weight of PPO's bonus for keeping it varied
    matters: Callable[[Array], Array] | None = None  # moves [rows, parts] -> where it has an effect
    spoken: bool = False  # whether it is a symbol of a message, for a recurrent network to write


def arity(rule: Callable[..., Any]) -> int | None:
    """How many arguments it needs."""
    rule = inspect.unwrap(rule, stop=_has_fixed_arguments)
    try:
        parameters = inspect.signature(rule, follow_wrapped=False, annotation_format=Format.STRING)
    except TypeError, ValueError:
        return None
    needed = (each for each in parameters.parameters.values() if each.default is each.empty)
    return sum(each.kind <= each.POSITIONAL_OR_KEYWORD for each in needed)


def _has_fixed_arguments(rule: Any) -> bool:
    return isinstance(rule, FunctionType) and not rule.__code__.co_flags & inspect.CO_VARARGS


def unwritten(state: State, seat: int, out: Any) -> None:
    """Stands for an `observe` that is left out."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Game:
    """A turn-based game: its state, and plain functions for its rules.

    The arrays that a rule fills in arrive as zeros. See docs/games.md.
    """

    name: str
    state: Any  # a class; a dict of fields; or [("board", np.int8, (3, 3)), ("seat", np.int8)]
    # How many there are, or their names; for a move of several parts, how many of each.
    actions: int | Sequence[str] | type[Enum] | tuple[int | Part, ...]
    observation: Shape | Mapping[str, Shape] = 0  # of what `observe` fills in, or of its sections
    max_length: int  # a game still going after this many moves and chance events is cut short
    seats: int = 2
    endless: bool = False  # whether play may really go on that long; otherwise it is a mistake

    mover: Callable[[State], int]  # a seat from 0, CHANCE or DEAL
    # (state, bool [actions]): true is legal. Or (state, the next part's mask, the choices so far)
    legal: Callable[..., None]
    play: Callable[[State, Any], None]  # (state, the action, or an array of its parts)
    result: Callable[[State, Array], bool]  # (state, each seat's result) -> is it over?
    observe: Callable[[State, int, Any], None] = unwritten  # (state, seat, what that seat sees)

    start: Callable[[State], None] | None = None  # sets up a new state that has `initial`
    initial: Mapping[str, Any] = field(default_factory=dict)  # how options reach the rules
    key: Sequence[str] | None = None  # the fields that identify a position, if not all
    continuing: str | None = None  # a field that is not 0 while a move of several actions goes on
    # Who sees what. True: a seat knows only its observations and its moves. None: it looks open.
    hidden: Secrets | bool | None = None
    symmetries: Sequence[Symmetry] = ()  # each rearranges (observation, [actions]) alike
    action_cells: Sequence[int] | None = None  # each action's cell in the planes observed, or -1

    outcomes: int = 0  # how many a CHANCE event can have
    odds: Callable[[State, Array], None] | None = None  # (state, probabilities [outcomes])
    resolve: Callable[[State, int], None] | None = None  # (state, the outcome)
    deal: Callable[[State, Array], None] | None = None  # (state, a random stream)

    measures: Sequence[str] = ()  # the names of figures to report on a finished game
    measure: Callable[[State, Array], None] | None = None  # (state, those figures)
    agents: Mapping[str, Callable[..., int]] = field(default_factory=dict)  # by name
    settings: Mapping[str, Any] = field(default_factory=dict)  # for training, in place of defaults

    move_text: Callable[[State, Any], str] | None = None  # by default, the action counted from 1
    outcome_text: Callable[[State, int], str] | None = None  # likewise
    match_move: Callable[[str, str], bool] | None = None  # (as typed, a move's text): is it meant?
    # (as typed, state, the legal actions) -> those meant; for a notation that needs the position
    find_actions: Callable[[str, State, Sequence[int]], Sequence[int]] | None = None
    read_move: Callable[[str, State], Sequence[int]] | None = None  # text to a move's parts
    read_position: Callable[[str, State], None] | None = None  # by default, the moves so far
    write_position: Callable[[State], str] | None = None
    # By a file's suffix: (the start, the moves, the players' names) -> the record of that game
    writers: Mapping[str, Callable[..., str]] = field(default_factory=dict)

    draw: Callable[..., str] | None = None  # (state), or (state, the seat that looks)
    colours: Mapping[str, str] = field(default_factory=dict)  # of characters in the drawing
    grid: Grid | None = None  # a board to click on
    view: View = field(
        default_factory=View
    )  # sides, score, cards, dice, and what is said of a move
    description: str = ""

    # Filled in by `load_game`.
    options: Mapping[str, Any] = field(default_factory=dict)
    source: str | Path | None = None  # a built-in name, or the rules file
    # Filled in by `sequencing`: the game as declared, if this one takes its parts one at a time.
    whole: Game | None = None
    # Filled in by `recall`: the game without a memory in its state, if this one has that.
    unaided: Game | None = None
    # Filled in by `completing`: how the record holds the state, if that is an object.
    layout: ObjectLayout | None = None

    def __post_init__(self) -> None:
        from sparring.rules.completing import completed  # which plays games of its own

        self._become(completed(vars(self).copy()))
        if self.action_cells is not None:
            self._validate_cells(np.asarray(self.action_cells))
        if self.secrets and self.secrets.simultaneous and not is_serialised(self):
            self._become_serialised(self.secrets)
        if self.has_dependent_parts:
            self._become_sequenced()

    def _validate(self) -> None:
        for name, size, limit in [
            ("seats", self.seats, MAX_SEATS),
            ("max_length", self.max_length, MAX_LENGTH),
            ("actions", self.mask_size if min(self.parts, default=0) > 0 else 0, MAX_ACTIONS),
            ("observation", self.observation_size, MAX_OBSERVATION),
        ]:
            self._require(1 <= size <= limit, f"`{name}` must come to 1 to {limit:,}, not {size:,}")
        self._require(math.prod(self.parts) < 2**63, "a move's parts allow over 2**63 choices")
        self._require(0 <= self.outcomes <= MAX_ACTIONS, f"`outcomes` is over {MAX_ACTIONS:,}")
        chance = {self.outcomes > 0, self.odds is not None, self.resolve is not None}
        self._require(len(chance) == 1, "`outcomes`, `odds` and `resolve` go together")
        self._require(bool(self.measures) == bool(self.measure), "`measure` needs `measures`")
        self._require(
            not (self.find_actions and (self.match_move or self.continuing or self.parts[1:])),
            "`find_actions` is for moves of one action and one part, in place of `match_move`",
        )
        spoken = {part.choices for part in self.named_parts if part.spoken}
        self._require(len(spoken) < 2, "spoken parts must have the same number of choices")
        names = self.dtype.names or ()
        self._require(bool(names) and not self.dtype.hasobject, "`state` needs named numbers")
        for name in names:  # which Numba cannot hold in a record
            self._require(
                self.dtype[name].base != np.float16,
                f"the field {name!r} needs np.float32, not float16",
            )
        for name in [*(self.key or ()), *self.initial, *filter(None, [self.continuing])]:
            self._require(name in names, f"the state has no field {name!r}")
        is_known = self.secrets or self.hidden in (None, True, False)
        self._require(bool(is_known), "`hidden` must be True, False or a `Secrets`")
        for fault in self.secrets.faults(self.dtype, self.seats) if self.secrets else ():
            self._require(False, fault)
        self._require(isinstance(self.view, View), "`view` must be a `View`")
        for fault in self.view.faults(self.declared_game.parts):
            self._require(False, fault)
        for fault in self.grid.faults() if self.grid else ():
            self._require(False, fault)

    def _validate_cells(self, cells: Array) -> None:
        shape, size = self.observation_shape, self.mask_size
        self._require(len(shape) > 1, "`action_cells` needs an observation with rows and columns")
        self._require(
            cells.shape == (size,) and cells.dtype.kind in "iu",
            f"`action_cells` needs an integer for each of the {size:,} actions",
        )
        last = math.prod(shape[-2:]) - 1
        self._require(
            cells.min() >= -1 and cells.max() <= last,
            f"each of `action_cells` must be a cell from 0 to {last:,}, or -1",
        )

    def _become_serialised(self, secrets: Secrets) -> None:
        cause = "turns are simultaneous, so"
        self._require(
            len(self.parts) == 1 and not self.continuing, f"{cause} a move must be one action"
        )
        self._require(arity(self.legal) == 3, f"{cause} `legal` takes (state, seat, mask)")
        self._become(serialised_fields(self, secrets))

    def _become_sequenced(self) -> None:
        """No one mask holds this game's moves, so everything meets it a part at a time."""
        cause = "`legal` takes the choices so far, so"
        self._require(len(self.parts) > 1, f"{cause} `actions` must be a tuple of several parts")
        self._require(not self.continuing, f"{cause} there can be no `continuing`")
        self._require(
            not any(part.matters or part.spoken for part in self.named_parts),
            f"{cause} a part has no `matters` or `spoken`. Allow one choice where it has no effect",
        )
        self._become(sequenced_fields(copy(self)))

    def _become(self, changes: Mapping[str, Any]) -> None:
        declared = {each.name: getattr(self, each.name) for each in fields(self)}
        vars(self).clear()  # of the cached properties too
        vars(self).update(declared, **changes)
        self._validate()

    def __repr__(self) -> str:
        return f"Game({self.name!r}{''.join(f', {k}={v!r}' for k, v in self.options.items())})"

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The state's type without padding, whose bytes would make equal states differ."""
        return repack_fields(np.dtype(self.state), recurse=True)

    @cached_property
    def has_chance(self) -> bool:
        return self.odds is not None or self.deal is not None

    @cached_property
    def has_dependent_parts(self) -> bool:
        """Whether `legal` needs a third argument. Only a game's `whole` stays so."""
        return arity(self.legal) == 3

    @property
    def secrets(self) -> Secrets | None:
        return self.hidden if isinstance(self.hidden, Secrets) else None

    @property
    def declared_game(self) -> Game:
        """Without a memory, and with whole moves."""
        base = self.unaided or self
        return base.whole or base

    def leaf_rule(self, name: str) -> Any:
        """Without the closures around it that the engine compiles."""
        rule = getattr(self.declared_game, name)
        while hasattr(rule, "declared"):
            rule = rule.declared
        return rule

    def declared_rule(self, name: str) -> Any:
        """As its author wrote it, where this game is made from theirs."""
        return inspect.unwrap(self.leaf_rule(name))

    @cached_property
    def own_dtype(self) -> np.dtype[Any]:
        """The fields that come before any that the engine has added."""
        names = takewhile(lambda name: name not in _FIRST_ADDED, self.dtype.names or ())
        return np.dtype([(name, self.dtype[name]) for name in names])

    def fields_and(self, added: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        """A `state` with further fields after this one's."""
        return [(name, self.dtype[name]) for name in self.dtype.names or ()] + added

    @cached_property
    def words(self) -> int:
        """The engine holds a state as this many uint64, zero-padded."""
        return -(-self.dtype.itemsize // 8)

    def records(self, states: Array) -> Array:
        """States [rows, words] as an array with the state's fields: `records["board"]`."""
        return np.ndarray(len(states), self.dtype, np.ascontiguousarray(states), 0, 8 * self.words)

    @cached_property
    def named_parts(self) -> tuple[Part, ...]:
        parts: Any = self.actions if isinstance(self.actions, Sequence) else (self.actions,)
        return tuple(
            part if isinstance(part, Part) else Part(f"part{n}" if parts[1:] else "move", int(part))
            for n, part in enumerate(parts, 1)
        )

    @cached_property
    def parts(self) -> tuple[int, ...]:
        """The number of choices for each part of a move."""
        return tuple(int(part.choices) for part in self.named_parts)

    @property
    def separator(self) -> str:
        """Between moves. One of several parts may have spaces in it."""
        return "; " if len(self.parts) > 1 or self.whole else " "

    @cached_property
    def mask_size(self) -> int:
        """The length of a legal mask or a policy: the parts' choices, end to end."""
        return sum(self.parts)

    @cached_property
    def bounds(self) -> Array:
        """Where each part's choices start in a mask, and where the last one's end."""
        return np.cumsum([0, *self.parts])

    def parts_of(self, actions: Array) -> Array:
        """Actions [rows] as a choice for each part, [rows, parts]."""
        return np.column_stack(np.unravel_index(actions, self.parts))

    def actions_of(self, moves: Array) -> Array:
        return np.asarray(np.ravel_multi_index(tuple(moves.T), self.parts))

    def parts_that_matter(self, moves: Array) -> Array:
        """Which parts of these moves, [rows, parts], have an effect."""
        always = np.ones(len(moves), bool)
        return np.column_stack(
            [p.matters(moves) if p.matters else always for p in self.named_parts]
        )

    @cached_property
    def observation_dtype(self) -> np.dtype[Any] | None:
        """If the observation has sections, the record that `observe` fills in."""
        if not isinstance(self.observation, Mapping):
            return None
        return np.dtype([(name, np.float32, shape) for name, shape in self.observation.items()])

    @cached_property
    def sections(self) -> dict[str, tuple[int, ...]]:
        """The shape of each section of the observation, in order."""
        fields = self.observation_dtype.fields if self.observation_dtype else None
        return {name: dtype.shape for name, (dtype, *_) in (fields or {}).items()}

    def by_section(self, observations: Array) -> Array:
        """Observations [..., size] as records: `game.by_section(seen)["board"]`."""
        if self.observation_dtype is None:
            raise SparringError(f"The observation of {self.name} has no sections.")
        return np.ascontiguousarray(observations, np.float32).view(self.observation_dtype)[..., 0]

    @cached_property
    def observation_shape(self) -> tuple[int, ...]:
        if isinstance(self.observation, Mapping):
            return (sum(map(math.prod, self.sections.values())),)
        return tuple(np.atleast_1d(self.observation).tolist())

    @cached_property
    def observation_size(self) -> int:
        return math.prod(self.observation_shape)

    @cached_property
    def key_mask(self) -> Array:
        """The bits of a state that identify a position, uint64 [words]."""
        return self._bits_of(self.dtype.names or () if self.key is None else self.key)

    @cached_property
    def continuing_mask(self) -> Array:
        return self._bits_of([self.continuing or ""])

    @cached_property
    def permutations(self) -> list[tuple[Array, Array]]:
        """For the identity and each symmetry: where each observed number and action comes from."""
        cells, actions = np.arange(self.observation_size), np.arange(self.mask_size)
        permutations = [(cells, actions)]
        for number, symmetry in enumerate(self.symmetries, 1):
            try:
                moved = symmetry(cells.reshape(self.observation_shape).copy(), actions.copy())
                first, second = (np.ravel(array) for array in moved)
            except Exception as error:
                raise RulesError(f"Symmetry {number} failed. {locate(error)}") from error
            rearranged = np.array_equal(np.sort(first), cells) and np.array_equal(
                np.sort(second), actions
            )
            self._require(rearranged, f"symmetry {number} must only rearrange its two arrays")
            permutations.append((first.astype(np.int64), second.astype(np.int64)))
        return permutations

    def _bits_of(self, names: Sequence[str]) -> Array:
        mask = np.zeros(8 * self.words, np.uint8)
        for name, (dtype, offset, *_) in (self.dtype.fields or {}).items():
            mask[offset : offset + dtype.itemsize] = 0xFF * (name in names)
        return mask.view(np.uint64)

    def _require(self, holds: bool, breach: str) -> None:
        if not holds:
            raise RulesError(f"In the game {self.name!r}, {breach}.")
