"""What the marker and the reader need from a scheme."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from identitylm.errors import InputError
from identitylm.models.splitmix import mix, shifted

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Array = Any
"""An array of NumPy, or a tensor of torch on any device."""

MIN_BITS, MAX_BITS = 8, 128
LIST_SIZE = 16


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


@dataclass(frozen=True)
class SamplingStep:
    """One choice of a token, for each row of a batch."""

    chances: Array
    """Rows by candidates, in float64. Each row sums to 1."""
    labels: Array
    seeds: Integers
    symbols: Integers
    """Each row's message, as its scheme encodes it."""

    def noise(self) -> Array:
        return mix(beside(self.labels, self.seeds[:, None]), self.labels)

    def symbols_at(self, places: Integers) -> Integers:
        return self.symbols[np.arange(len(places))[:, None], places]


@dataclass(frozen=True)
class Tokens:
    """The tokens of a text that have a full context."""

    labels: Integers
    seeds: Integers
    novel: NDArray[np.bool_]
    """Long and new to the text: such a token is seldom what a model expected."""

    def noise(self) -> Integers:
        return mix(self.seeds, self.labels)


@dataclass(frozen=True)
class Candidate:
    message: int
    confidence: float
    """The probability of this message, if the text has one and all were equally likely."""


@dataclass(frozen=True)
class Decoding:
    candidates: tuple[Candidate, ...]
    fit: float
    """The log of the likelihood ratio of the best message against no mark."""
    log_p: float
    """The log of the p-value for presence, with the search over messages counted."""


@dataclass(frozen=True)
class TokenWindow:
    """The tokens [start, stop) of a text."""

    start: int
    stop: int
    previous: Integers = field(compare=False)
    """For each token of the text, the last one before it with the same context, or -1."""

    def counted(self) -> Integers:
        return self.start + np.flatnonzero(self.previous[self.start : self.stop] < self.start)

    def halves(self) -> tuple["TokenWindow", "TokenWindow", Integers]:
        """Return both halves, and the tokens that count in the second one but not in the whole."""
        middle = (self.start + self.stop) // 2
        earlier = self.previous[middle : self.stop]
        repeats = middle + np.flatnonzero((self.start <= earlier) & (earlier < middle))
        return replace(self, stop=middle), replace(self, start=middle), repeats


class Decoder(Protocol):
    """What a text says under one key. `counted` lists tokens, no two with the same context."""

    def promises(self, windows: Sequence[TokenWindow]) -> list[float]:
        """Return a quick upper bound on the fit in each window."""

    def decode(self, counted: Integers) -> Decoding: ...

    def support(self, message: int, counted: Integers) -> Floats:
        """Return every token's log likelihood ratio for a message that `counted` gave."""


@dataclass(frozen=True)
class Scheme(ABC):
    bits: int

    name: ClassVar[str]
    context_width: ClassVar[int] = 2

    def __post_init__(self) -> None:
        if not isinstance(self.bits, int) or not MIN_BITS <= self.bits <= MAX_BITS:
            raise InputError(f"a message has {MIN_BITS} to {MAX_BITS} bits, not {self.bits}")

    def check_message(self, message: int) -> None:
        if not 0 <= message < 1 << self.bits:
            raise InputError(f"the message {message:x} does not fit in {self.bits} bits")

    def describe(self) -> str:
        """Name every setting on which marker and reader must agree. The seeds depend on this."""
        return f"{self.name} {self.bits}"

    def opening_bits(self) -> float:
        """Return how much randomness a text must gather before its mark starts."""
        return 0.0

    @abstractmethod
    def encode(self, message: int) -> Integers: ...

    @abstractmethod
    def reweight(self, step: SamplingStep) -> Array:
        """Return weights in proportion to the candidates' chances under the mark."""

    @abstractmethod
    def evidence(self, tokens: Tokens) -> list[Decoder]:
        """Return each way to weigh the tokens. The reader tries them all, and pays for that."""

    def sketches(self, tokens: Tokens) -> list[Decoder]:
        """Return ways that only guess one message, if that is far quicker than ranking them."""
        return []
