"""The banded beam search: one option at each site, so that their columns xor to a target.

A plain beam dies in a stretch of the bits that has too few columns. So the columns are first
eliminated from the last to the first. That tells early what each free choice forces on the sites
after it, and the beam then holds only wordings that can be finished, or nearly.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Site = Sequence[tuple[int, int]]
"""The column and the cost of each option, besides leaving the site as it is."""

_Step = tuple[int, list[int], int]
"""A site, the basis columns that each of its options pays, and those that are its own."""

# The narrow beam is ten times as fast, and enough unless the room is tight.
_WIDTHS = 1 << 12, 1 << 15


def search(
    sites: Sequence[Site], targets: Sequence[int], progress: Callable[[float], None]
) -> dict[int, int] | None:
    """Return the option to take at each site that changes, or None if no target is reached."""
    order = sorted(range(len(sites)), key=lambda n: min(_lowest(c) for c, _ in sites[n]))
    basis = _Basis()
    steps: list[_Step] = []
    for site in reversed(order):
        first = basis.size
        moves = [0, *(basis.add(column) for column, _ in sites[site])]
        steps.append((site, moves, (1 << basis.size) - (1 << first)))
    starts = [owed for rest, owed in map(basis.reduce, targets) if not rest]
    for width in _WIDTHS if starts else ():
        if (chosen := _beam(sites, steps[::-1], starts, width, progress)) is not None:
            return chosen
    return None


def _beam(
    sites: Sequence[Site],
    steps: list[_Step],
    starts: list[int],
    width: int,
    progress: Callable[[float], None],
) -> dict[int, int] | None:
    """A state is the set of basis columns that the sites to come still owe."""
    words = max((own.bit_length() for _, _, own in steps), default=0) // 64 + 1
    states, costs = _packed(starts, words), np.zeros(len(starts), np.int32)
    trail = []
    for done, (site, moves, own) in enumerate(steps):
        progress(done / len(steps))
        shifts, mask = _packed(moves, words), _packed([own], words)[0]
        (used,) = mask.nonzero()
        clashes = (states[:, None, used] ^ shifts[None, :, used]) & mask[used]
        parents, picks = (~clashes.any(axis=2)).nonzero()
        costs = costs[parents] + np.array([0, *(cost for _, cost in sites[site])], np.int32)[picks]
        if len(costs) > width:
            best = costs.argpartition(width)[:width]
            parents, picks, costs = parents[best], picks[best], costs[best]
        states = states[parents] ^ shifts[picks]
        trail.append((site, parents.astype(np.uint16), picks.astype(np.uint16)))
    if not len(costs):
        return None

    chosen, state = {}, int(costs.argmin())
    for site, came_from, took in reversed(trail):
        if took[state]:
            chosen[site] = int(took[state]) - 1
        state = int(came_from[state])
    return chosen


class _Basis:
    """Independent columns, numbered as they come. A set of them is a number with those bits."""

    def __init__(self) -> None:
        self.size = 0
        self._by_lowest: dict[int, tuple[int, int]] = {}

    def reduce(self, column: int) -> tuple[int, int]:
        """Return what is left of a column, and the set that was taken out of it."""
        taken = 0
        while column and (known := self._by_lowest.get(_lowest(column))):
            column, taken = column ^ known[0], taken ^ known[1]
        return column, taken

    def add(self, column: int) -> int:
        """Return the set that xors to the column, which joins the basis if there is none."""
        rest, taken = self.reduce(column)
        if not rest:
            return taken
        own, self.size = 1 << self.size, self.size + 1
        self._by_lowest[_lowest(rest)] = rest, taken ^ own
        return own


def _lowest(column: int) -> int:
    return (column & -column).bit_length()


def _packed(sets: Sequence[int], words: int) -> NDArray[np.uint64]:
    data = b"".join(each.to_bytes(8 * words, "little") for each in sets)
    return np.frombuffer(data, "<u8").reshape(len(sets), words)
