"""The edits that a text has room for, as the judge and the writer have left them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import product

from identitylm.text.edits import Edit
from identitylm.wording.candidates import Candidate, Reading
from identitylm.wording.choices import Option, bits
from identitylm.wording.judge import Judge, default_judge

# An edit costs this much, and the riskiest that the judge lets pass twice as much.
_EDIT_COST = 8
_BATCH = 120
# Where two edits meet, this many of the safest on each side are judged together.
_NEIGHBOURS = 3


class Room:
    """The model reads a text only as far as its room is asked for."""

    def __init__(self, reading: Reading, judge: Judge | None) -> None:
        self._reading = reading
        self._judge = judge
        self._unjudged = self._batches()
        self.options: list[Option] = []

    def fill(self, wanted_bits: float, progress: Callable[[str, float], None]) -> None:
        held = bits(self.options)
        while held < wanted_bits and (batch := next(self._unjudged, None)):
            if self._judge is None:
                progress("loading", 0)
                self._judge = default_judge()
            read = batch[0].edit.start / len(self._reading.text)
            progress("judging", max(read, held / wanted_bits))
            accepted = self._accepted(self._judge, batch)
            self.options += accepted
            held += bits(accepted)

    def forbid(self, edit: Edit) -> None:
        """Leave those words alone: who rejects one change to them does not want another."""
        self.options = [
            option
            for option in self.options
            if all(own.end < edit.start or edit.end < own.start for own in option.edits)
        ]

    def prefer(self, edits: Iterable[Edit]) -> None:
        """Make edits cheaper that the writer has seen and let stand, so that fewer are new."""
        seen = set(edits)
        self.options = [
            replace(option, cost=_EDIT_COST // 2) if seen.issuperset(option.edits) else option
            for option in self.options
        ]

    def _accepted(self, judge: Judge, batch: list[Candidate]) -> list[Option]:
        text = self._reading.text
        risks = judge.risks(text, [candidate.edit for candidate in batch])
        singles = [
            Option.of(each, round(_EDIT_COST * (len(each.edits) + risk / judge.highest_risk)))
            for each, risk in zip(batch, risks, strict=True)
            if risk <= judge.highest_risk
        ]
        pairs = list(_neighbours(singles))
        agreed = judge.agree(text, [(left.edits[0], right.edits[0]) for left, right in pairs])
        return singles + [
            Option(left.edits + right.edits, left.first, right.last, left.cost + right.cost)
            for (left, right), agree in zip(pairs, agreed, strict=True)
            if agree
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


def _neighbours(options: list[Option]) -> Iterator[tuple[Option, Option]]:
    """Yield pairs of options with no token between them."""
    ending, starting = defaultdict(list), defaultdict(list)
    for option in sorted(options, key=lambda option: option.cost):
        if len(option.edits) == 1:
            ending[option.last].append(option)
            starting[option.first].append(option)
    for place in sorted(ending):
        for left, right in product(ending[place][:_NEIGHBOURS], starting[place][:_NEIGHBOURS]):
            if left.first < right.last and left.edits[0].end <= right.edits[0].start:
                yield left, right
