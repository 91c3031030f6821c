"""The wordings that a set of options gives each unit: how many, and which at each cost."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

from identitylm.signing.wording.candidates import Candidate
from identitylm.text.edits import Edit, apply

# Each wording is hashed, so one unit offers at most this many, and this many characters in all.
_MOST_WORDINGS, _MOST_CHARACTERS = 1 << 15, 1 << 24


@dataclass(frozen=True)
class Option:
    """Edits that are made together, over the text's tokens [first, last).

    Two options in one wording must leave a token between them, since each was judged alone.
    """

    edits: tuple[Edit, ...]
    first: int
    last: int
    cost: int

    @classmethod
    def of(cls, candidate: Candidate, cost: int = 1) -> "Option":
        return cls(candidate.edits, candidate.first, candidate.last, cost)


def bits(options: Iterable[Option]) -> float:
    return math.log2(_count(options))


def _count(options: Iterable[Option]) -> int:
    ordered = sorted(options, key=lambda option: option.first)
    firsts = [option.first for option in ordered]
    ways = [1] * (len(ordered) + 1)
    for index in reversed(range(len(ordered))):
        ways[index] = ways[index + 1] + ways[bisect_right(firsts, ordered[index].last)]
    return ways[0]


class EditedUnit:
    """The wordings of text[start:end], which is one unit."""

    def __init__(self, text: str, start: int, end: int, options: list[Option]) -> None:
        self._text, self._start, self._end = text, start, end
        self._options = options
        most = max(min(_MOST_WORDINGS, _MOST_CHARACTERS // (end - start)), 1)
        self.count = min(_count(options), most)
        dearest = {o.first: o.cost for o in sorted(options, key=lambda o: o.cost)}
        self.highest_cost = sum(dearest.values())
        self._listed = 1
        # For each cost: the sets of edits, each after the last token that it changes.
        self._sets: list[list[tuple[int, tuple[Edit, ...]]]] = [[(-1, ())]]
        self._wordings = [[text[start:end]]]

    def at_cost(self, cost: int) -> list[str]:
        while len(self._sets) <= cost and self._listed < self.count:
            self._list_next_cost()
        return self._wordings[cost] if cost < len(self._wordings) else []

    def edits(self, cost: int, place: int) -> tuple[Edit, ...]:
        return self._sets[cost][place][1]

    def _list_next_cost(self) -> None:
        cost = len(self._sets)
        sets = [
            (option.last, (*edits, *option.edits))
            for option in self._options
            if option.cost <= cost
            for last, edits in self._sets[cost - option.cost]
            if last < option.first
        ][: self.count - self._listed]
        self._listed += len(sets)
        self._sets.append(sets)
        self._wordings.append(
            [apply(self._text, sorted(s[1]), self._start, self._end) for s in sets]
        )


def edited_units(
    text: str, spans: list[tuple[int, int]], options: list[Option]
) -> list[EditedUnit]:
    """Give each span the options that lie inside it."""
    starts = [start for start, _ in spans]
    inside: list[list[Option]] = [[] for _ in spans]
    for option in options:
        start, end = option.edits[0].start, option.edits[-1].end
        index = bisect_right(starts, start) - 1
        # A unit starts with the space after the last one's mark, and an edit must not take that.
        if index >= 0 and end <= spans[index][1] and (start > starts[index] or not index):
            inside[index].append(option)
    return [EditedUnit(text, *span, own) for span, own in zip(spans, inside, strict=True)]
