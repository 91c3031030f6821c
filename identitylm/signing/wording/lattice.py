"""The edits that a text has room for, as the judge and the writer have left them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, product

from identitylm.progress import Progress
from identitylm.signing.wording.arcs import Option, bits
from identitylm.signing.wording.candidates import Candidate, Reading
from identitylm.signing.wording.judge import Judge
from identitylm.signing.wording.screening import Screening
from identitylm.signing.wording.sources.paraphrases import is_prose
from identitylm.signing.wording.weights import EDIT_COST, SEEN_COST
from identitylm.text.edits import Edit

_SENTENCES = 4
# Where two edits meet, this many of the safest on each side are judged together.
_NEIGHBOURS = 3


class Room:
    """The model reads a text only as far as its room is asked for."""

    def __init__(self, reading: Reading, judge: Callable[[], Judge], progress: Progress) -> None:
        self._reading, self._judge, self._progress = reading, judge, progress
        offers = chain.from_iterable(map(reading.candidates, reading.sentences))
        self._screening = Screening(
            reading.text, offers, "lexicon", judge, progress, lambda a, b: a.last < b.first
        )
        self._unrewritten = iter(reading.sentences)
        self._forbidden: list[Edit] = []
        self.options: list[Option] = []

    def fill(self, wanted_bits: float) -> None:
        self._screening.fill(bits(self.options), wanted_bits, self._take)

    def rewrite(self, wanted_bits: float) -> None:
        """Add what the paraphraser offers. It is slower and less safe, so `fill` comes first."""
        reading = self._reading
        prose = (sentence for sentence in self._unrewritten if is_prose(reading, sentence))
        while bits(self.options) < wanted_bits and (batch := list(islice(prose, _SENTENCES))):
            self._progress("rewriting", batch[0].tokens[0].start / len(reading.text))
            rewriter = self._judge().rewriter
            accepted = rewriter.accepted(reading, rewriter.offers(reading, batch))
            options = (Option.of(candidate, cost + EDIT_COST) for candidate, cost in accepted)
            self.options += filter(self._is_allowed, options)

    def forbid(self, edit: Edit) -> None:
        """Leave those words alone: who rejects one change to them does not want another."""
        self._forbidden.append(edit)
        self.options = list(filter(self._is_allowed, self.options))

    def _is_allowed(self, option: Option) -> bool:
        pairs = product(option.edits, self._forbidden)
        return all(own.end < edit.start or edit.end < own.start for own, edit in pairs)

    def prefer(self, edits: Iterable[Edit]) -> None:
        seen = set(edits)
        self.options = [
            replace(option, cost=SEEN_COST) if seen.issuperset(option.edits) else option
            for option in self.options
        ]

    def _take(self, passed: list[tuple[Candidate, int]]) -> float:
        singles = [Option.of(each, cost + EDIT_COST * bool(each.mark)) for each, cost in passed]
        pairs = list(_neighbours(singles))
        agreed = self._judge().agree(
            self._reading.text, [(left.edits[0], right.edits[0]) for left, right in pairs]
        )
        options = singles + [
            Option(left.edits + right.edits, left.first, right.last, left.cost + right.cost)
            for (left, right), agree in zip(pairs, agreed, strict=True)
            if agree
        ]
        self.options += options
        return bits(options)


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
