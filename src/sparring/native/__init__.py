"""What every layer needs from Numba: cached kernels, raw memory and random streams."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a structured array, with its fields as attributes
