"""Arrays that may be NumPy's or torch's, and the numbers that are drawn from seeds."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from identitylm.models.splitmix import mix, shifted

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Array = Any
"""An array of NumPy, or a tensor of torch on any device."""


def library(array: Array) -> Any:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def beside(array: Array, values: NDArray[Any]) -> Array:
    """Bring values to the library and the device of an array."""
    return library(array).asarray(values, device=array.device)


class DeviceTable:
    """Values that are looked up at every step, and so are sent to each device only once."""

    def __init__(self, values: Integers) -> None:
        self._values = values
        self._copies: dict[object, Array] = {}

    def at(self, places: Array) -> Array:
        if places.device not in self._copies:
            self._copies[places.device] = beside(places, self._values)
        return self._copies[places.device].take(places)


def draws(seeds: Integers, count: int, first: int = 0) -> Integers:
    """Return 63-bit numbers for each seed. Their inputs are negative, and those of labels never."""
    return shifted(mix(seeds[:, None], -1 - np.arange(first, first + count)), 1)


def pick(seeds: Integers, options: int) -> Integers:
    return draws(seeds, 1)[:, 0] % options
