"""A text on its way to a mark: what has been written, and what must be searched for next."""

from collections.abc import Callable, Sequence
from math import ceil

from identitylm.classic.guide import Task
from identitylm.classic.keys import PublicKey
from identitylm.classic.passages import passage_spans
from identitylm.classic.rule import Chain, allowance
from identitylm.classic.tokens import Reader

_SHORTEST, _LONGEST = 0.75, 1.5
"""The length of a new wording, as a share of the old."""


class Rewriter:
    def __init__(
        self,
        text: str,
        key: PublicKey,
        sign: Callable[[int], int],
        reader: Reader,
        distance: int,
        bias: float,
    ) -> None:
        self._text, self._size, self._sign, self._reader = text, key.size, sign, reader
        self._distance, self._bias = distance, bias
        self._spans = list(passage_spans(text))
        self._lengths = [len(reader.read(text[start:end])) for start, end in self._spans]
        self._chain = Chain(key)
        self._signature = self._mistakes = self._copied = 0
        self._pieces: list[str] = []
        self._written: list[int] = []
        self._number = 0
        while not self.done and self._chain.count + self._lengths[self._number] <= key.size:
            self._take(reader.read(self._passage()))
            self._number += 1
        # A text with little to spare must not shrink below the two chunks that a mark needs.
        rest = sum(self._lengths[self._number :])
        self._share = max(_SHORTEST, (2 * key.size - self._chain.count) / max(rest, 1))
        self._promised = sum(map(self._least, self._lengths[self._number :]))
        self._words_only = False

    @property
    def done(self) -> bool:
        return self._number == len(self._spans)

    @property
    def share_done(self) -> float:
        return self._number / len(self._spans)

    def text(self) -> str:
        return "".join([*self._pieces, self._text[self._copied :]])

    def task(self) -> Task:
        size, distance, chain = self._size, self._distance, self._chain
        source = self._reader.tokens(self._passage())
        least, have = self._least(self._lengths[self._number]), self._reader.values(self._written)
        places = range(chain.count % size, size)
        if chain.count < size:
            limits, prices = [size] * len(places), [0.0] * size
        else:
            # Where the text may end inside this chunk, each of its beginnings must pass as a tail.
            fills = self._promised - min(len(have), least) >= len(places)
            limits = [distance if fills else allowance(n + 1, size, distance) for n in places]
            prices = [self._bias * (1 + made / distance) for made in range(distance)] or [0.0]
        return Task(
            source=source,
            written=self._written,
            seed=chain.seed,
            count=chain.count,
            sum=chain.sum,
            bits=[self._signature >> place & 1 for place in places],
            limits=limits,
            prices=prices,
            mistakes=self._mistakes,
            owed=least - len(have),
            spare=ceil(len(source) * _LONGEST) + 2 - len(self._written),
            words_only=self._words_only,
        )

    def accept(self, sequels: Sequence[Sequence[int]], end: int) -> bool:
        """Take the first sequel that is read back as it was written. Tell if there is a way on."""
        for sequel in sequels:
            tokens = [*self._written, *(token for token in sequel if token != end)]
            wording = self._reader.tokenizer.decode(tokens).strip()
            if self._reader.read(wording) == self._reader.values(tokens):
                self._take(self._reader.values(tokens[len(self._written) :]))
                self._written, self._words_only = tokens, False
                if sequel[-1] == end:
                    self._close(wording)
                return True
        # Whole words are always read back, so they are the last resort.
        self._words_only = not self._words_only
        return self._words_only

    def _take(self, values: list[int]) -> None:
        wanted = self._signature >> self._chain.count % self._size
        self._mistakes += (self._chain.extend(values) ^ wanted % 2 ** len(values)).bit_count()
        if values and self._chain.count % self._size == 0:
            self._signature, self._mistakes = self._sign(self._chain.digest()), 0

    def _close(self, wording: str) -> None:
        start, end = self._spans[self._number]
        self._pieces += [self._text[self._copied : start], wording]
        self._promised -= self._least(self._lengths[self._number])
        self._copied, self._written = end, []
        self._number += 1
        while not self.done and not self._lengths[self._number]:
            self._number += 1

    def _passage(self) -> str:
        return self._text[slice(*self._spans[self._number])]

    def _least(self, length: int) -> int:
        return ceil(length * self._share)
