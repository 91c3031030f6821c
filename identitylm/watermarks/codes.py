"""From a message to the symbols that votes are cast on, and from votes back to scores."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from identitylm.watermarks.arrays import Integers
from identitylm.watermarks.digits import even_widths, split


@dataclass(frozen=True)
class Digits:
    """No code: each block of the message is one symbol."""

    bits: int
    width: int

    @property
    def radix(self) -> int:
        return 1 << self.width

    @cached_property
    def widths(self) -> list[int]:
        return even_widths(self.bits, math.ceil(self.bits / self.width))

    @property
    def length(self) -> int:
        return len(self.widths)

    def encode(self, message: int) -> Integers:
        return np.array(split(message, self.widths), np.int64)

    def agreement(self, counts: Integers) -> list[Integers]:
        """Return for each block how many votes agree with each of its values."""
        return [row[: 1 << width] for row, width in zip(counts, self.widths, strict=True)]


@dataclass(frozen=True)
class BlockCode:
    """Golay [24,12,8] for blocks of up to 12 bits, and Reed-Muller [32,16,8] for up to 16."""

    bits: int
    radix = 2

    @cached_property
    def widths(self) -> list[int]:
        return even_widths(self.bits, math.ceil(self.bits / 16))

    @cached_property
    def length(self) -> int:
        return sum(generator(width).shape[1] for width in self.widths)

    def encode(self, message: int) -> Integers:
        blocks = zip(split(message, self.widths), self.widths, strict=True)
        return np.concatenate(
            [_codewords(np.array(value), generator(width)) for value, width in blocks]
        )

    def agreement(self, counts: Integers) -> list[Integers]:
        tables = []
        for width in self.widths:
            high, low = _half_codewords(width)
            block, counts = np.split(counts, [high.shape[1]])
            # A codeword's signs are the product of those of its two halves.
            correlation = (high * (block[:, 0] - block[:, 1])) @ low.T
            tables.append((correlation.ravel().astype(np.int64) + block.sum()) >> 1)
        return tables


@cache
def generator(width: int) -> Integers:
    """Return a row for each bit of a block, the least significant first."""
    if width <= 12:
        # Shifts of the Golay code's polynomial, each with a parity bit.
        rows = [split(0xC75 << shift + 1 | 1, [1] * 24) for shift in range(12)]
        return np.array(rows[:width])
    points = np.arange(32)[:, None] >> np.arange(5) & 1
    products = [list(each) for degree in range(3) for each in combinations(range(5), degree)]
    return np.array([points[:, product].prod(axis=1) for product in products[:width]])


def _codewords(values: Integers, rows: Integers) -> Integers:
    return (values[..., None] >> np.arange(len(rows)) & 1) @ rows % 2


@cache
def _half_codewords(width: int) -> list[NDArray[np.floating]]:
    low, high = np.split(generator(width), [width // 2])
    return [1.0 - 2 * _codewords(np.arange(1 << len(rows)), rows) for rows in (high, low)]
