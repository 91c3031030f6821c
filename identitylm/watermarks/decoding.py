"""What the search needs from a scheme's decoder, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from identitylm.watermarks.arrays import Floats, Integers

LIST_SIZE = 16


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
