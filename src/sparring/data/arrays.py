"""Converting and joining single fields without losing a value."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from sparring.native import Array

_NUMBERS = "biufc"


def is_tensor(value: Any) -> bool:
    # Whoever holds a tensor has imported torch, so we never need to.
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def to_numpy(value: Any) -> Array:
    """An array, a list or a tensor on any device, as an array."""
    return value.numpy(force=True) if is_tensor(value) else np.asarray(value)


def as_field(name: str, value: Any) -> Any:
    """Arrays and tensors as they are; anything else as an array."""
    if is_tensor(value):
        return value
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"Field {name!r} has rows of different shapes.") from error
    if array.dtype.hasobject:
        raise TypeError(f"Field {name!r} holds Python objects, not numbers, text or records.")
    return _checked_list(name, value, array) if isinstance(value, list | tuple) else array


def _checked_list(name: str, items: Sequence[Any], array: Array) -> Array:
    """NumPy finds one type for a mixed list even if that changes some of its items."""
    kind = array.dtype.kind
    if kind not in "SU" and not (kind == "f" and (np.abs(array) >= np.float64(2**53)).any()):
        return array
    originals = np.asarray(items, dtype=object).ravel().tolist()
    if all(type(item) is int and item >= 0 for item in originals):
        return np.asarray(items, np.uint64)  # 64-bit hashes, which NumPy would make floats
    if all(type(item) is bytes and len(item) == array.itemsize for item in originals):
        return array  # every byte is stored, although NumPy hides trailing zeros when it shows them
    for original, stored in zip(originals, array.ravel().tolist(), strict=True):
        if original != stored and stored == stored:
            raise ValueError(f"Field {name!r}: as {array.dtype}, {original!r} becomes {stored!r}.")
    return array


def cast(name: str, array: Array, dtype: np.dtype[Any]) -> Array:
    """The array as `dtype`, provided that every value survives."""
    if array.dtype == dtype or array.size == 0:
        return array.astype(dtype, copy=False)
    kinds = {array.dtype.kind, dtype.kind}
    if kinds <= set(_NUMBERS) or kinds in ({"S"}, {"U"}):
        with np.errstate(invalid="ignore", over="ignore"):
            converted = array.astype(dtype)
            # Both ways: -1 survives a trip through uint8, and 2**53 + 1 equals its float.
            same = (converted == array) & (converted.astype(array.dtype) == array)
        if (same | ((array != array) & (converted != converted))).all():
            return converted
    raise ValueError(
        f"Field {name!r} holds {dtype}, which would change these {array.dtype} values. "
        "Convert them first if that is what you want."
    )


def join(name: str, parts: Sequence[Any], *, stack: bool) -> Any:
    """One field of several batches, end to end or along a new first axis."""
    first = parts[0]
    skip = 0 if stack else 1
    shape, dtype, mixed = first.shape[skip:], first.dtype, False
    for part in parts:
        if part.shape[skip:] != shape:
            shapes = f"{tuple(shape)} and {tuple(part.shape[skip:])}"
            raise ValueError(f"Field {name!r} has rows of different shapes: {shapes}.")
        mixed = mixed or part.dtype is not dtype
    if is_tensor(first) or (mixed and any(map(is_tensor, parts))):
        if mixed:
            raise ValueError(f"Field {name!r} mixes tensors with another type.")
        torch = sys.modules["torch"]
        return torch.stack(parts) if stack else torch.cat(parts)
    if mixed:
        try:
            common = np.result_type(*([part.dtype for part in parts if part.size] or [dtype]))
        except TypeError as error:
            raise ValueError(f"Field {name!r} mixes types: {error}") from error
        parts = [cast(name, part, common) for part in parts]
    return np.stack(parts) if stack else np.concatenate(parts)
