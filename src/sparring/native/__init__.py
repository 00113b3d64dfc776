"""What every layer needs from Numba: cached kernels, raw memory and random streams."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type Record = Any  # one element of a structured array, with its fields as attributes
