"""Where each attribute of a state object lies in the engine's bytes.

Each has a field of its own, so that `key` and `Secrets` can name it; a private one has a row for
each seat. What outgrows its field leaves a hash there, and goes to the spill, which all share.
"""

import hashlib
import struct
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sparring.rules.objects.encoding import Codec, unpack
from sparring.rules.objects.kinds import attribute_reader, blank, set_attributes
from sparring.rules.state_views import StateView

SPILL, LEAST_ROOM = "_spill", 8
_ELSEWHERE = _COMPRESSED = 2**32 - 1  # in place of the length that comes before a field's bytes
_MOST_EXPANSION = 1000
_ROWS: dict[type, Callable[[list[Any]], Any]] = {
    list: list,
    tuple: tuple,
    np.ndarray: np.array,
    dict: lambda rows: dict(enumerate(rows)),
}


class Field(NamedTuple):
    name: str
    room: int  # in bytes
    rows: int = 0  # if it is private
    container: type = list  # of those


class ObjectLayout(StateView):
    """`make` gives a new state, of the class `kind`. Bytes that are all zeros stand for that."""

    def __init__(
        self,
        kind: type,
        make: Callable[[], Any],
        constants: Sequence[Any],
        fields: Sequence[Field],
        spill: int,
        flags: Mapping[str, str],
    ) -> None:
        """`flags` names further fields, each of which says whether an attribute is true."""
        self.kind, self.fields, self._make, self._flags = kind, fields, make, flags
        self.constants = constants
        self._arguments = kind, make, constants, fields, spill, flags
        self.__digested__ = kind, make
        self._rooms = [field.room for field in fields for _ in range(field.rows or 1)]
        self._spill, self._names = spill, {field.name for field in fields}
        codes = "<" + "".join(f"I{room}s" for room in (*self._rooms, spill)) + "?" * len(flags)
        self._struct, self._read = struct.Struct(codes), attribute_reader(kind)
        self._codecs = _Codecs(constants)
        self._blank = bytes(self._struct.size)
        super().__init__(self._struct.size)

    def __reduce__(self) -> tuple[Any, ...]:
        return ObjectLayout, self._arguments

    def with_fields(
        self, fields: Sequence[Field], spill: int, flags: Mapping[str, str]
    ) -> ObjectLayout:
        return ObjectLayout(*self._arguments[:3], fields, spill, flags)

    @property
    def record(self) -> list[tuple[Any, ...]]:
        """As a `Game.state`."""
        shapes = [(f.name, (f.rows, 4 + f.room) if f.rows else (4 + f.room,)) for f in self.fields]
        held = [(name, np.uint8, shape) for name, shape in (*shapes, (SPILL, (4 + self._spill,)))]
        return held + [(name, np.int8) for name in self._flags]

    @property
    def grows_when_read(self) -> bool:
        return self._codecs.codec.has_met_defaults

    def values(self, data: bytes) -> dict[str, Any]:
        """By attribute. Before the game is set up there are none."""
        data = data[: self.size]
        return dict(self._read(self.load(data))) if data != self._blank else {}

    def load(self, data: bytes) -> Any:
        if data == self._blank:
            return self._make()
        codec, state, held = self._codecs.codec, blank(self.kind), self._struct.unpack(data)
        spilled = _read_spill(*held[2 * len(self._rooms) :][:2])
        codec.begin(state)
        place, attributes = 0, {}
        for name, _, rows, container in self.fields:
            parts = []
            for _ in range(rows or 1):
                if length := held[2 * place]:
                    is_here = length != _ELSEWHERE
                    payload = held[2 * place + 1][:length] if is_here else spilled.pop(place)
                    parts.append(codec.build(unpack(payload)))
                place += 1
            if parts:
                attributes[name] = _ROWS[container](parts) if rows else parts[0]
        for other, payload in spilled.items():
            if type(other) is str:
                attributes[other] = codec.build(unpack(payload))
        return set_attributes(state, attributes, attributes.values())

    def dump(self, state: Any) -> bytes:
        payloads, spilled = self.payloads(state)
        held: list[int | bytes] = []
        for place, payload in enumerate(payloads):
            if len(payload) <= self._rooms[place]:
                held += len(payload), payload
            else:
                spilled[place] = payload
                held += _ELSEWHERE, hashlib.blake2b(payload, digest_size=LEAST_ROOM).digest()
        held += self._write_spill(spilled) if spilled else (0, b"")
        return self._struct.pack(*held, *[getattr(state, name) for name in self._flags.values()])

    def payloads(self, state: Any) -> tuple[list[bytes], dict[str | int, bytes]]:
        """For each field or row of one; and by name, for the attributes that have no field."""
        codec, attributes = self._codecs.codec, self._read(state)
        pack, flatten, payloads = codec.pack, codec.flatten, list[bytes]()
        codec.begin(state)
        for field in self.fields:
            if field.name not in attributes:
                payloads += [b""] * (field.rows or 1)
            elif field.rows:
                payloads += [pack(flatten(row)) for row in _rows(field, attributes[field.name])]
            else:
                payloads.append(pack(flatten(attributes[field.name])))
        others = sorted(attributes.keys() - self._names)
        return payloads, {name: pack(flatten(attributes[name])) for name in others}

    def _write_spill(self, spilled: dict[str | int, bytes]) -> tuple[int, bytes]:
        packed = self._codecs.codec.pack(spilled)
        if len(packed) <= self._spill:
            return len(packed), packed
        if len(compressed := zlib.compress(packed)) <= self._spill:
            return _COMPRESSED, compressed
        raise OverflowError(
            f"the state has grown far larger than in random games. Give {self.kind.__name__} "
            f"a class attribute `max_bytes = {1 << (4 * len(packed)).bit_length()}`"
        )


def _read_spill(length: int, blob: bytes) -> dict[str | int, bytes]:
    if length == _COMPRESSED:
        return unpack(zlib.decompressobj().decompress(blob, _MOST_EXPANSION * len(blob)))
    return unpack(blob[:length]) if length else {}


class _Codecs(threading.local):
    def __init__(self, constants: Sequence[Any]) -> None:
        self.codec = Codec(constants)


def _rows(field: Field, value: Any) -> Iterator[Any]:
    is_fit = type(value) in _ROWS.keys() & {field.container} and len(value) == field.rows
    if not is_fit:
        raise TypeError(
            f"the private field {field.name!r} needs to be a list with an item for each of the "
            f"{field.rows} seats"
        )
    return (value[seat] for seat in range(field.rows))
