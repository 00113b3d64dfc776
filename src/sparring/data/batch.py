"""Named arrays that share their first axis."""

import sys
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping
from typing import Any

import numpy as np

from sparring.data.arrays import as_field, cast, is_tensor, join, to_numpy

type Fields = Batch | Mapping[str, Any]


class Batch:
    """Named arrays, nested too, that share their first axis.

    `batch.name` and `batch["name"]` give a field; any other index selects rows as NumPy does.
    An integer gives a single row: a `Batch` without that axis, and so without a length.
    """

    __slots__ = ("_fields", "_length")
    _fields: dict[str, Any]
    _length: int | None  # None for a single row

    def __init__(self, fields: Fields | None = None, /, **named: Any) -> None:
        converted = _convert({**(fields if fields is not None else {}), **named}, "", row=False)
        _set_fields(self, converted._fields)
        _set_length(self, converted._length)

    @staticmethod
    def row(fields: Fields | None = None, /, **named: Any) -> Batch:
        """A single row, such as one step of an environment. Its fields may have any shapes."""
        return _convert({**(fields if fields is not None else {}), **named}, "", row=True)

    @staticmethod
    def cat(batches: Iterable[Fields]) -> Batch:
        """The rows of all the batches, in order. A `Batch()` without fields adds nothing."""
        parts = [as_rows(batch) for batch in batches]
        parts = [part for part in parts if part._fields]
        return _join(parts, "", stack=False) if parts else Batch()

    @staticmethod
    def stack(rows: Iterable[Fields]) -> Batch:
        """Rows, or batches of one length, along a new first axis."""
        parts = [row if isinstance(row, Batch) else Batch.row(row) for row in rows]
        return _join(parts, "", stack=True) if parts else Batch()

    def append(self, other: Fields) -> None:
        """Add rows, or one row, in place. This copies: to join many batches, use `cat`."""
        joined = Batch.cat([self, other])
        _set_fields(self, joined._fields)
        _set_length(self, joined._length)

    def split(self, size: int, shuffle: bool = False, seed: int | None = None) -> list[Batch]:
        """Pieces of `size` rows, the last one shorter if need be. Unshuffled, they are views."""
        if size < 1:
            raise ValueError(f"The size of a piece must be at least 1, not {size}.")
        source = self[np.random.default_rng(seed).permutation(len(self))] if shuffle else self
        return [source[start : start + size] for start in range(0, len(self), size)]

    def to_torch(self) -> Batch:
        """The fields as tensors that share their memory."""
        if "torch" not in sys.modules:
            raise RuntimeError("Import torch first: sparring.data never imports it.")
        return self._map(sys.modules["torch"].as_tensor)

    def to_numpy(self) -> Batch:
        """The fields as arrays; those on the CPU share their memory."""
        return self._map(to_numpy)

    def keys(self) -> KeysView[str]:
        return self._fields.keys()

    def items(self) -> ItemsView[str, Any]:
        return self._fields.items()

    def __len__(self) -> int:
        if self._length is None:
            raise TypeError("A single row has no length.")
        return self._length

    def __bool__(self) -> bool:
        return self._length != 0

    def __iter__(self) -> Iterator[Batch]:
        return (self[index] for index in range(len(self)))

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def __getattr__(self, name: str) -> Any:
        if name in Batch.__slots__ or name not in self._fields:
            raise AttributeError(f"The batch has no field {name!r}.")
        return self._fields[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, str):
            return self._fields[index]
        length = len(self)
        if isinstance(index, slice):
            return self._select(index, len(range(*index.indices(length))))
        if isinstance(index, tuple) or index is None or index is Ellipsis:
            return Batch(self._map(lambda field: field[index]))
        rows = row_numbers(index, length)
        if rows.ndim == 0:
            if not -length <= rows < length:
                raise IndexError(f"Row {rows} is past the end of a batch of {length}.")
            return self._select(int(rows), None)
        return self._take(rows)

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, str):
            self._set_field(index, value)
            return
        # Check every field before writing any, so that a refusal changes nothing.
        writes = list(_writes(self, index, Batch.row(value), ""))
        for target, source in writes:
            target[index] = source

    def __delitem__(self, name: str) -> None:
        del self._fields[name]
        if not self._fields:
            _set_length(self, 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return assemble, (dict(self._fields), self._length)

    def __repr__(self) -> str:
        size = "one row" if self._length is None else f"{self._length} rows"
        return f"Batch({size}: {_outline(self)})" if self._fields else "Batch()"

    def _set_field(self, name: str, value: Any) -> None:
        new = _convert({name: value}, "", row=self._length is None)
        if not self._fields:
            _set_length(self, new._length)
        elif new._length != self._length:
            size = "is a scalar" if new._length is None else f"has {new._length} rows"
            raise ValueError(f"Field {name!r} {size}, but the batch has {self._length} rows.")
        self._fields.update(new._fields)

    def _map(self, convert: Callable[[Any], Any]) -> Batch:
        fields = {
            name: field._map(convert) if type(field) is Batch else convert(field)
            for name, field in self._fields.items()
        }
        return assemble(fields, self._length)

    def _select(self, index: int | slice, length: int | None) -> Batch:
        return assemble({name: field[index] for name, field in self._fields.items()}, length)

    def _take(self, rows: Any) -> Batch:
        # `take` is several times faster than indexing, but copies a strided field whole first.
        fields = {
            name: field.take(rows, 0)
            if type(field) is np.ndarray and field.flags.carray
            else field[rows]
            for name, field in self._fields.items()
        }
        return assemble(fields, len(rows))


# `Batch.__setattr__` sets fields, so the slots are set through their descriptors.
_set_fields = vars(Batch)["_fields"].__set__
_set_length = vars(Batch)["_length"].__set__


def assemble(fields: dict[str, Any], length: int | None) -> Batch:
    """A batch of fields that are known to be in order, without the cost of checking them."""
    batch = object.__new__(Batch)
    _set_fields(batch, fields)
    _set_length(batch, length)
    return batch


def as_rows(fields: Fields) -> Batch:
    """A batch as it is, and a single row as a batch of one."""
    batch = fields if type(fields) is Batch else Batch(fields)
    return batch if batch._length is not None else _join([batch], "", stack=True)


def row_numbers(index: Any, length: int) -> Any:
    """Integers, or a mask over `length` rows, as an integer array."""
    rows = index if type(index) is np.ndarray else to_numpy(index)
    if rows.dtype.kind in "iu":
        return rows
    if rows.dtype.kind == "b":
        if rows.shape != (length,):
            raise IndexError(f"A mask of shape {rows.shape} does not fit {length} rows.")
        return np.flatnonzero(rows)
    if rows.size:
        raise IndexError(f"Rows are chosen by integers or a mask, not by {rows.dtype}.")
    return rows.astype(np.int64)


def check_names(first: Batch, second: Any, path: str) -> None:
    """Raise unless `second` is a batch with the same fields as `first`, at this level."""
    if type(second) is not Batch:
        raise ValueError(f"Field {path[:-1]!r} is nested in one batch and an array in another.")
    if first._fields.keys() != second._fields.keys():
        odd = min(first._fields.keys() ^ second._fields.keys())
        raise ValueError(f"Field {path + odd!r} is in one batch and missing from another.")


def _convert(fields: Fields, path: str, *, row: bool) -> Batch:
    converted, lengths = {}, {}
    for name, value in fields.items():
        if not isinstance(name, str):
            raise TypeError(f"A field's name must be text, not {name!r}.")
        if isinstance(value, Batch | Mapping):
            if not value.keys():
                raise ValueError(f"Field {path + name!r} is nested but has no fields.")
            converted[name] = nested = _convert(value, f"{path}{name}.", row=row)
            lengths[name] = nested._length
        else:
            converted[name] = array = as_field(path + name, value)
            lengths[name] = len(array) if array.ndim and not row else None
    first = next(iter(lengths), "")
    for name, length in lengths.items():
        if length != lengths[first]:
            sizes = [
                f"has {n} rows" if n is not None else "is a scalar"
                for n in (length, lengths[first])
            ]
            hint = " For a single row, use Batch.row." if None in lengths.values() else ""
            raise ValueError(
                f"Field {path + name!r} {sizes[0]}, but {path + first!r} {sizes[1]}.{hint}"
            )
    return assemble(converted, lengths.get(first, None if row else 0))


def _join(batches: list[Batch], path: str, *, stack: bool) -> Batch:
    first = next(batch for batch in batches if type(batch) is Batch)
    for batch in batches:
        check_names(first, batch, path)
    fields = {}
    for name in first._fields:
        parts = [batch._fields[name] for batch in batches]
        if Batch in map(type, parts):
            fields[name] = _join(parts, f"{path}{name}.", stack=stack)
        else:
            fields[name] = join(path + name, parts, stack=stack)
    return assemble(fields, len(batches) if stack else sum(map(len, batches)))


def _writes(target: Batch, index: Any, source: Batch, path: str) -> Iterator[tuple[Any, Any]]:
    """The (array, values) pairs of `target[index] = source`, each checked."""
    check_names(target, source, path)
    for name, field in target.items():
        values = source[name]
        if type(field) is Batch:
            yield from _writes(field, index, values, f"{path}{name}.")
            continue
        if type(values) is Batch:
            check_names(values, field, f"{path}{name}.")
        wanted = tuple(field[index].shape)
        if tuple(values.shape) not in (wanted, tuple(field.shape[1:])):
            raise ValueError(f"Field {path + name!r} needs shape {wanted}, not {values.shape}.")
        if is_tensor(field):
            if values.dtype != field.dtype:
                raise ValueError(f"Field {path + name!r} holds {field.dtype}, not {values.dtype}.")
            yield field, values.clone()
        elif field.flags.writeable:
            # A copy, because the values may be a view of a field that is written first.
            yield field, cast(path + name, to_numpy(values), field.dtype).copy()
        else:
            raise ValueError(f"Field {path + name!r} is read-only.")


def _outline(batch: Batch) -> str:
    def describe(field: Any) -> str:
        if type(field) is Batch:
            return f"{{{_outline(field)}}}"
        return f"{field.dtype}{list(field.shape)}" if field.ndim else str(field)

    return ", ".join(f"{name}={describe(field)}" for name, field in batch.items())
