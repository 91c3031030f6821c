"""A fast scrambler of 64-bit words that gives the same bits in NumPy and torch, on any device.

It is the output function of SplitMix64, and no cryptographic hash: a secret must pass through one
before it becomes a seed here.
"""

from typing import Any, TypeVar

Words = TypeVar("Words", bound=Any)
"""An int64 array of NumPy or torch. Both wrap around; torch has no unsigned shifts."""

_GAMMA, _FIRST, _SECOND = (
    value - 2**64 for value in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


def mix(seeds: Words, values: Words) -> Words:
    """Return output number `values` of the generators with these seeds. Shapes broadcast."""
    words = seeds + (values + 1) * _GAMMA
    words = (words ^ shifted(words, 30)) * _FIRST
    words = (words ^ shifted(words, 27)) * _SECOND
    result: Words = words ^ shifted(words, 31)
    return result


def shifted(words: Words, bits: int) -> Words:
    """Shift right with zeros coming in."""
    result: Words = (words >> bits) & ((1 << 64 - bits) - 1)
    return result
