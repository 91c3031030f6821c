"""The wordings that a unit's edits allow: how many, and which at each cost."""

import math
from bisect import bisect_right
from collections.abc import Iterable

from identitylm.wording.candidates import Candidate


def bits(candidates: Iterable[Candidate]) -> float:
    """Return log2 of the number of ways to pick edits of which no two touch."""
    ordered = sorted(candidates, key=lambda candidate: candidate.first)
    firsts = [candidate.first for candidate in ordered]
    ways = [1] * (len(ordered) + 1)
    for index in reversed(range(len(ordered))):
        ways[index] = ways[index + 1] + ways[bisect_right(firsts, ordered[index].last)]
    return math.log2(ways[0])
