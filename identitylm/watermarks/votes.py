"""Reading the schemes in which tokens vote on the symbols of a message."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from identitylm.watermarks.arrays import Floats, Integers
from identitylm.watermarks.codes import BlockCode, Digits
from identitylm.watermarks.decoding import LIST_SIZE, Candidate, Decoding, TokenWindow
from identitylm.watermarks.ring import largest
from identitylm.watermarks.tails import binomial_tail, majorities_tail

# The share of votes that follow the mark is not known, so confidence averages over these.
_STRENGTHS = np.linspace(0.02, 0.8, 27)


def symbols(code: Digits | BlockCode, message: int) -> Integers:
    """Return the codeword, and after it the constant symbol on which presence layers vote."""
    return np.append(code.encode(message), 0)


@dataclass(frozen=True)
class Votes:
    code: Digits | BlockCode
    places: Integers
    """Tokens by votes: the symbol that each vote is about."""
    values: Integers

    def promises(self, windows: Sequence[TokenWindow]) -> list[float]:
        return [self._promise(window.counted()) for window in windows]

    def _promise(self, counted: Integers) -> float:
        counts = self._counts(counted)
        best = sum(table.max() for table in self.code.agreement(counts[:-1]))
        return float(self._ratios(best + counts[-1, 0], counts.sum()).max())

    def decode(self, counted: Integers) -> Decoding:
        counts = self._counts(counted)
        tables = self.code.agreement(counts[:-1])
        messages, hits = self._best_messages(tables)
        ratios = self._ratios(hits[:, None] + counts[-1, 0], counts.sum())
        worth = self._vote_worth(messages[0], counted)
        rivals = sum(self._log_rivals(table, worth) for table in tables)
        total = np.logaddexp.reduce(worth * ratios[0] + rivals)
        chances = np.minimum(np.exp(np.logaddexp.reduce(worth * ratios, axis=1) - total), 1)
        candidates = tuple(map(Candidate, messages, chances.tolist()))
        p_value = self._p_value(counts, int(hits[0]))
        return Decoding(candidates, float(ratios[0].max()), math.log(max(p_value, 1e-300)))

    def support(self, message: int, counted: Integers) -> Floats:
        ratios = self._ratios(self._hits(message)[:, None], self.places.shape[1])
        return ratios[:, ratios[counted].sum(axis=0).argmax()]

    def _hits(self, message: int) -> Integers:
        hits: Integers = (symbols(self.code, message)[self.places] == self.values).sum(axis=1)
        return hits

    def _vote_worth(self, message: int, counted: Integers) -> float:
        """Votes of one token on one symbol err together, so each is worth less than a whole one."""
        if (self.places != self.places[:, :1]).any():
            return 1.0
        hits, votes = self._hits(message)[counted], self.places.shape[1]
        if_independent = hits.mean() * (1 - hits.mean() / votes)
        return float(if_independent / hits.var()) if hits.var() > if_independent > 0 else 1.0

    def _counts(self, counted: Integers) -> Integers:
        cells = self.places[counted] * self.code.radix + self.values[counted]
        counts = np.bincount(cells.ravel(), minlength=(self.code.length + 1) * self.code.radix)
        return counts.reshape(-1, self.code.radix)

    def _ratios(self, hits: Any, votes: Any) -> Floats:
        """Return the log likelihood ratio at each strength."""
        for_hit = np.log1p(_STRENGTHS * (self.code.radix - 1))
        ratios: Floats = hits * for_hit + (votes - hits) * np.log1p(-_STRENGTHS)
        return ratios

    def _log_rivals(self, table: Integers, worth: float) -> Floats:
        """Return the log of the likelihood of all of a block's values, over that of its best."""
        behind = np.bincount(table.max() - table)
        ratios = self._ratios(-np.arange(len(behind))[:, None], 0)
        rivals: Floats = np.log(behind @ np.exp(worth * ratios))
        return rivals

    def _best_messages(self, tables: list[Integers]) -> tuple[list[int], Integers]:
        """List decoding: the runners-up are those that change the least certain blocks."""
        messages, hits = [0], np.zeros(1, np.int64)
        for table, width in zip(tables, self.code.widths, strict=True):
            values = largest(table, LIST_SIZE)
            sums = (hits[:, None] + table[values]).ravel()
            kept = largest(sums, LIST_SIZE)
            pairs = [divmod(index, len(values)) for index in kept.tolist()]
            messages = [messages[old] << width | int(values[new]) for old, new in pairs]
            hits = sums[kept]
        return messages, hits

    def _p_value(self, counts: Integers, best_hits: int) -> float:
        """Test the presence layers and the best message. Two tests double the odds."""
        tests = []
        if votes := counts[-1].sum():
            tests.append(float(binomial_tail(counts[-1, 0], votes)))
        if votes := counts[:-1].sum():
            tests.append(
                majorities_tail(counts[:-1])
                if isinstance(self.code, Digits)
                else float(binomial_tail(best_hits, votes)) * 2.0**self.code.bits
            )
        return min(tests) * len(tests)
