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
from sparring.rules.views import View

SPILL, LEAST_ROOM = "_spill", 10
_WHOLE, _ELSEWHERE, _COMPRESSED = b"\1", b"\2", b"\3"  # the last byte before a field's padding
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


class ObjectLayout(View):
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
        self._arguments = kind, make, constants, fields, spill, flags
        self.__digested__ = kind, make
        self._rooms = [field.room for field in fields for _ in range(field.rows or 1)]
        self._spill, self._names = spill, {field.name for field in fields}
        codes = "".join(f"{room}s" for room in (*self._rooms, spill)) + "?" * len(flags)
        self._struct, self._read = struct.Struct(codes), attribute_reader(kind)
        self._codecs = _Codecs(constants)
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
        shapes = [(f.name, (f.rows, f.room) if f.rows else (f.room,)) for f in self.fields]
        held = [(name, np.uint8, shape) for name, shape in (*shapes, (SPILL, (self._spill,)))]
        return held + [(name, np.int8) for name in self._flags]

    @property
    def grows_when_read(self) -> bool:
        return self._codecs.codec.has_met_defaults

    def values(self, data: bytes) -> dict[str, Any]:
        """By attribute. Before the game is set up there are none."""
        data = data[: self.size]
        return dict(self._read(self.load(data))) if any(data) else {}

    def load(self, data: bytes) -> Any:
        if not data.rstrip(b"\0"):
            return self._make()
        codec, state, blobs = self._codecs.codec, blank(self.kind), self._struct.unpack(data)
        spilled = self._read_spill(blobs[len(self._rooms)].rstrip(b"\0"))
        codec.begin(state)
        place, attributes = 0, {}
        for name, _, rows, container in self.fields:
            parts = []
            for blob in blobs[place : place + (rows or 1)]:
                if blob := blob.rstrip(b"\0"):
                    payload = blob[:-1] if blob[-1:] == _WHOLE else spilled.pop(place)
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
        blobs = []
        for place, (payload, room) in enumerate(zip(payloads, self._rooms, strict=True)):
            if len(payload) < room:
                blobs.append(payload and payload + _WHOLE)
            else:
                spilled[place] = payload
                blobs.append(hashlib.blake2b(payload, digest_size=8).digest() + _ELSEWHERE)
        flags = [bool(getattr(state, name)) for name in self._flags.values()]
        return self._struct.pack(*blobs, self._write_spill(spilled) if spilled else b"", *flags)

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

    def _write_spill(self, spilled: dict[str | int, bytes]) -> bytes:
        packed = self._codecs.codec.pack(spilled)
        if len(packed) < self._spill:
            return packed + _WHOLE
        if len(compressed := zlib.compress(packed)) < self._spill:
            return compressed + _COMPRESSED
        raise OverflowError(
            f"the state has grown far larger than in random games. Give {self.kind.__name__} "
            f"a class attribute `max_bytes = {1 << (4 * len(packed)).bit_length()}`"
        )

    def _read_spill(self, blob: bytes) -> dict[str | int, bytes]:
        if blob[-1:] == _COMPRESSED:
            return unpack(zlib.decompressobj().decompress(blob[:-1], _MOST_EXPANSION * len(blob)))
        return unpack(blob[:-1]) if blob else {}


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
