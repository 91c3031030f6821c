"""The edits that a text has room for, and the wordings that they give each unit."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from identitylm.wording.candidates import Candidate, Reading
from identitylm.wording.edits import Edit, apply
from identitylm.wording.judge import Judge, default_judge

# An edit costs this much, and the riskiest that the judge lets pass twice as much.
_EDIT_COST = 8
_BATCH = 120
# Each wording is hashed, so one unit offers at most this many, and this many characters in all.
_MOST_WORDINGS, _MOST_CHARACTERS = 1 << 15, 1 << 24


@dataclass(frozen=True)
class Option:
    candidate: Candidate
    cost: int


class Room:
    """A text's accepted edits. The model reads only as far as they are asked for."""

    def __init__(self, reading: Reading, judge: Judge | None) -> None:
        self._reading = reading
        self._judge = judge
        self._unjudged = self._batches()
        self.options: list[Option] = []

    def fill(self, wanted_bits: float, progress: Callable[[str, float], None]) -> None:
        text = self._reading.text
        held = bits(option.candidate for option in self.options)
        while held < wanted_bits and (batch := next(self._unjudged, None)):
            if self._judge is None:
                progress("loading", 0)
                self._judge = default_judge()
            judge = self._judge
            progress("judging", max(batch[0].edit.start / len(text), held / wanted_bits))
            risks = judge.risks(text, [candidate.edit for candidate in batch])
            accepted = [
                Option(candidate, round(_EDIT_COST * (1 + risk / judge.highest_risk)))
                for candidate, risk in zip(batch, risks, strict=True)
                if risk <= judge.highest_risk
            ]
            self.options += accepted
            held += bits(option.candidate for option in accepted)

    def forbid(self, edit: Edit) -> None:
        """Leave those words alone: who rejects one change to them does not want another."""
        self.options = [
            option
            for option in self.options
            if all(own.end < edit.start or edit.end < own.start for own in option.candidate.edits)
        ]

    def prefer(self, edits: Iterable[Edit]) -> None:
        """Make edits cheaper that the writer has seen and let stand, so that fewer are new."""
        seen = set(edits)
        self.options = [
            replace(option, cost=_EDIT_COST // 2) if option.candidate.edit in seen else option
            for option in self.options
        ]

    def _batches(self) -> Iterator[list[Candidate]]:
        batch: list[Candidate] = []
        for sentence in self._reading.sentences:
            for candidate in self._reading.candidates(sentence):
                if len(batch) >= _BATCH and candidate.first > batch[-1].last:
                    yield batch
                    batch = []
                batch.append(candidate)
        yield batch


def bits(candidates: Iterable[Candidate]) -> float:
    return math.log2(_count(candidates))


def _count(candidates: Iterable[Candidate]) -> int:
    """Count the ways to pick edits of which no two touch."""
    ordered = sorted(candidates, key=lambda candidate: candidate.first)
    firsts = [candidate.first for candidate in ordered]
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
        self.count = min(_count(option.candidate for option in options), most)
        dearest = {o.candidate.first: o.cost for o in sorted(options, key=lambda o: o.cost)}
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
            (option.candidate.last, (*edits, *option.candidate.edits))
            for option in self._options
            if option.cost <= cost
            for last, edits in self._sets[cost - option.cost]
            if last < option.candidate.first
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
        start, end = option.candidate.edit.start, option.candidate.edits[-1].end
        index = bisect_right(starts, start) - 1
        # A unit starts with the space after the last one's mark, and an edit must not take that.
        if index >= 0 and end <= spans[index][1] and (start > starts[index] or not index):
            inside[index].append(option)
    return [EditedUnit(text, *span, own) for span, own in zip(spans, inside, strict=True)]
