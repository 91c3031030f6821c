"""The regions of a text that the reader tries, and the share of the false positives each may have.

The shares of all regions that could ever be tried sum to at most 1. So a region's p-value over its
share is a valid p-value for the text, however the region was found.
"""

import math
from dataclasses import dataclass

import numpy as np

from identitylm.watermarks.arrays import Floats, Integers

Range = tuple[int, int]

_WINDOW_SIZES = (64, 128, 256, 512, 1024, 2048)


@dataclass(frozen=True)
class Region:
    ranges: tuple[Range, ...]
    log_share: float

    def counted(self, seeds: Integers) -> Integers:
        """Return the first token after each context. A repeat would count the same luck again."""
        inside = np.concatenate([np.arange(*each) for each in self.ranges])
        return inside[np.unique(seeds[inside], return_index=True)[1]]


def previous(seeds: Integers) -> Integers:
    """Return for each token the last one before it with the same context, or -1."""
    order, found = np.argsort(seeds, kind="stable"), np.full(len(seeds), -1)
    found[order[1:]] = np.where(seeds[order[1:]] == seeds[order[:-1]], order[:-1], -1)
    return found


def whole(length: int) -> Region:
    return Region(((0, length),), math.log(1 / 2))


def windows(length: int) -> list[Region]:
    """Return windows that overlap by half or more. They share a quarter."""
    sizes = [size for size in _WINDOW_SIZES if size < length]
    regions = []
    for size in sizes:
        starts = [*range(0, length - size, size // 2), length - size]
        log_share = -math.log(4 * len(sizes) * len(starts))
        regions += [Region(((start, start + size),), log_share) for start in starts]
    return regions


def fitted(ranges: tuple[Range, ...], length: int) -> Region:
    """All sets of ranges share the last quarter, and each cut makes a set's share smaller."""
    cuts = sum(0 < edge < length for each in ranges for edge in each)
    # The sum over k of 2 * C(length, k) / (2 * length)^k is below 2 * sqrt(e), and that below 4.
    return Region(ranges, -math.log(4 * 4) - cuts * math.log(2 * length))


def marked_ranges(support: Floats) -> tuple[Range, ...]:
    """Return the ranges with the most support, less a price for each cut (Viterbi's algorithm)."""
    price = 3 + math.log(len(support)) / 2
    # How far the best path that ends in a mark is ahead of the best that ends outside one.
    lead, leads = 0.0, []
    for value in support.tolist():
        lead = min(max(lead, -price), price) + value
        leads.append(lead)
    inside, marked = lead > 0, []
    for lead in reversed(leads):
        inside = lead > 0 if abs(lead) > price else inside
        marked.append(inside)
    edges = np.flatnonzero(np.diff([False, *marked[::-1], False])).tolist()
    return tuple(zip(edges[::2], edges[1::2], strict=True))
