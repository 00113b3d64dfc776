"""The replay window: the newest example of each recent position."""

import numpy as np

from sparring.data import Batch, ReplayBuffer, merge_positions
from sparring.learn.alphazero.log import widened, width_of, with_moves_listed
from sparring.native import Array
from sparring.native.jit import kernel
from sparring.rules.compiled import Rules
from sparring.rules.survey import survey

# A stored policy is uint16: 0 for padding, and otherwise 1 + its share of this.
_WHOLE = 65_534


@kernel
def _turn(seen: Array, sources: Array, turned: Array) -> None:
    """Write each row under the next symmetry: `sources` has a row for each."""
    for row in range(len(seen)):
        symmetry = row % len(sources)
        for cell in range(sources.shape[1]):
            turned[row, cell] = seen[row, sources[symmetry, cell]]


@kernel
def _unpack(moves: Array, codes: Array, images: Array, batch: tuple[Array, Array, Array]) -> None:
    """Likewise, where `images` says what each action becomes."""
    turned, legal, policy = batch
    for row in range(len(moves)):
        symmetry = row % len(images)
        for column in range(moves.shape[1]):
            code = codes[row, column]
            turned[row, column], legal[row, column] = images[symmetry, moves[row, column]], code > 0
            policy[row, column] = np.float32(code - (code > 0)) * np.float32(1 / _WHOLE)


class ReplayWindow:
    """Stores positions as keys, which are small, and observes them as they are sampled.

    With `foresight`, it also keeps a later position of each one's game.
    """

    def __init__(self, rules: Rules, buffer: ReplayBuffer, foresight: bool = False) -> None:
        self._rules, self.buffer, self._foresight = rules, buffer, foresight
        self._words = np.flatnonzero(rules.game.key_mask)  # the others hold only history
        cells, actions = zip(*rules.game.permutations, strict=True)
        self._sources, self._images = np.array(cells, np.uint32), np.argsort(actions, axis=1)

    def restore(self, saved: ReplayBuffer) -> None:
        """Compiled code will trust these rows, so they are checked here."""
        if len(saved) and "moves" not in saved:
            saved = _refilled(saved, with_moves_listed(saved.all()))
        if len(saved) and saved["moves"].max() >= self._rules.game.mask_size:
            raise ValueError("it holds an action that the game does not have")
        fits = saved.capacity == self.buffer.capacity
        self.buffer = saved if fits else _refilled(self.buffer, saved.all())

    def __len__(self) -> int:
        return len(self.buffer)

    def add(self, examples: Batch, keep: int) -> None:
        """Take in one iteration's examples, and keep the newest `keep` positions, never fewer.

        They are written over the rows that they outdate, since the window is too large to move.
        """
        keep = max(keep, len(self))
        if len(self) and width_of(examples) > self.buffer["moves"].shape[1]:
            self.buffer = _refilled(self.buffer, widened(self.buffer.all(), width_of(examples)))
        examples = widened(examples, self.buffer["moves"].shape[1] if len(self) else 0)
        merged = merge_positions([examples], key="key", average=("policy", "value"))[-keep:]
        first_serial = self.buffer["serial"].max() + 1 if len(self) else 0
        rows = Batch(
            key=merged.key[:, self._words],
            mover=merged.mover,
            moves=merged.moves,
            policy=(merged.policy * _WHOLE + 1.5).astype(np.uint16) * merged.legal,
            value=merged.value,
            serial=first_serial + np.arange(len(merged)),
        )
        if self._foresight:
            rows.later = merged.later[:, self._words]
        overlapping = len(self) > 0 and len(rows) > 0
        slots = self._outdated(rows.key, keep - len(rows)) if overlapping else np.arange(0)
        if len(slots):
            for name, field in rows.items():
                self.buffer[name][slots] = field[: len(slots)]
        self.buffer.add(rows[len(slots) :])

    def sample(self, count: int) -> Batch:
        return self.buffer.sample(count)[0]

    def batch(self, rows: Batch) -> Batch:
        """Sampled rows as the network sees them, an equal share under each of the symmetries.

        They have `observation` and `value`; `moves`, `legal` and `policy` as in the log; and with
        foresight, what the same seat will observe `later`.
        """
        shape = rows.moves.shape
        unpacked = np.empty(shape, np.int64), np.empty(shape, bool), np.empty(shape, np.float32)
        moves, codes = np.ascontiguousarray(rows.moves), np.ascontiguousarray(rows.policy)
        _unpack(moves, codes, self._images, unpacked)
        batch = Batch(dict(zip(("moves", "legal", "policy"), unpacked, strict=True)))
        batch.observation, batch.value = self._observe(rows.key, rows.mover), rows.value
        if self._foresight:
            batch.later = self._observe(rows.later, rows.mover)
        return batch

    def _observe(self, keys: Array, seats: Array) -> Array:
        states = np.zeros((len(keys), self._rules.game.words), np.uint64)
        states[:, self._words] = keys
        seen = self._rules.observe(states, seats)
        if len(self._sources) == 1:
            return seen
        turned = np.empty_like(seen)
        _turn(seen, self._sources, turned)
        return turned

    def _outdated(self, keys: Array, room: int) -> Array:
        """The slots that hold one of these keys, and the oldest others beyond `room`."""
        stored = Batch(key=self.buffer["key"], slot=np.arange(len(self)))
        arriving = Batch(key=keys, slot=np.full(len(keys), -1))
        others = merge_positions([stored, arriving], average=()).slot[: -len(keys)]
        if (excess := len(others) - room) > 0:
            others = others[np.argpartition(self.buffer["serial"][others], excess - 1)[excess:]]
        outdated = np.ones(len(self), bool)
        outdated[others] = False
        return np.flatnonzero(outdated)


def row_bytes(rules: Rules) -> int:
    """What a stored position takes, with its share of what `add` needs for a moment."""
    words = int(np.count_nonzero(rules.game.key_mask))
    return 32 * words + 5 * survey(rules).widest + 4 * rules.game.seats + 80


def _refilled(buffer: ReplayBuffer, rows: Batch) -> ReplayBuffer:
    """One of that capacity for rows of another shape. Its draws follow from the old one's."""
    seed = int(buffer.sample(1)[1][0]) if len(buffer) else len(rows)
    refilled = ReplayBuffer(buffer.capacity, seed=seed)
    refilled.add(rows)
    return refilled
