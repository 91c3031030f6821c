"""Our own scheme: Gumbel-max sampling, with noise that a pair of the message's digits shifts.

The format is in docs/watermarks.md. The reader's scores are no part of it, so they
may improve without harm to texts that are marked already.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from identitylm.errors import InputError
from identitylm.models.splitmix import shifted
from identitylm.watermarks import ring
from identitylm.watermarks.arrays import Array, DeviceTable, Floats, Integers, beside, library, pick
from identitylm.watermarks.decoding import LIST_SIZE, Candidate, Decoder, Decoding, TokenWindow
from identitylm.watermarks.digits import even_widths, join, split
from identitylm.watermarks.gumbel_scores import NATS, RANKS, Scores, all_scores, ranks
from identitylm.watermarks.scheme import SamplingStep, Scheme, Tokens

_MULTIPLIER = 0x9E3779B97F4A7C15F39CC0605CEDC835
_SHORTEST_HALF = 32


@dataclass(frozen=True)
class Gumbel(Scheme):
    variety: float = 8.0
    """Two runs with one prompt and message start alike with odds of at most 2^-variety."""

    name: ClassVar[str] = "gumbel"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.variety < math.inf:
            raise InputError(f"the variety is a number of bits, not {self.variety}")

    @cached_property
    def widths(self) -> list[int]:
        return even_widths(self.bits, max(2, math.ceil(self.bits / 8)))

    def opening_bits(self) -> float:
        return self.variety

    def encode(self, message: int) -> Integers:
        digits = np.array(split(self._scrambled(message, _MULTIPLIER), self.widths))
        pairs: Integers = digits << np.roll(self.widths, -1) | np.roll(digits, -1)
        return pairs

    def message(self, digits: Integers) -> int:
        return self._scrambled(join(digits, self.widths), pow(_MULTIPLIER, -1, 1 << self.bits))

    def _scrambled(self, number: int, multiplier: int) -> int:
        """Undo this with the inverse multiplier.

        Serial numbers share digits, so two users' texts together could read as a third user's.
        """
        size = 1 << self.bits
        number = number * multiplier % size
        return (number ^ number >> (self.bits + 1) // 2) * multiplier % size

    def reweight(self, step: SamplingStep) -> Array:
        xp, noise = library(step.chances), step.noise()
        pairs = step.symbols_at(pick(step.seeds, len(self.widths))[:, None])
        rank = _ranks().at((noise + beside(noise, pairs)) & (RANKS - 1))
        uniform = (xp.asarray(rank << 36 | shifted(noise, 28), dtype=xp.float64) + 0.5) / 2**52
        # Candidates with one label share their noise, so they must race as one.
        speed = _chances_of_labels(step) / -xp.log(uniform)
        return step.chances * (speed == xp.amax(speed, axis=1, keepdims=True))

    def evidence(self, tokens: Tokens) -> list[Decoder]:
        return self._ways(tokens, _RingDecoder)

    def sketches(self, tokens: Tokens) -> list[Decoder]:
        return self._ways(tokens, _Sketch) if len(self.widths) > ring.SHORT else []

    def _ways(self, tokens: Tokens, way: type["_RingDecoder"]) -> list[Decoder]:
        places, offsets = pick(tokens.seeds, len(self.widths)), tokens.noise() % RANKS
        kinds = tokens.novel.astype(np.int64)
        return [way(self, scores, places, offsets, kinds) for scores in all_scores()]


@cache
def _ranks() -> DeviceTable:
    return DeviceTable(ranks())


def _chances_of_labels(step: SamplingStep) -> Array:
    xp, (rows, width) = library(step.chances), step.chances.shape
    size = int(step.labels.max()) + 2
    groups = (step.labels + 1 + beside(step.labels, np.arange(rows)[:, None] * size)).reshape(-1)
    # Sorting a few candidates beats a counter for every label.
    if width * 16 < size:
        groups = xp.unique(groups, return_inverse=True)[1]
    return xp.bincount(groups, weights=step.chances.reshape(-1))[groups].reshape(rows, width)


@dataclass(frozen=True)
class _RingDecoder:
    scheme: Gumbel
    scores: Scores
    places: Integers
    offsets: Integers
    kinds: Integers

    def promises(self, windows: Sequence[TokenWindow]) -> list[float]:
        """A window's tables are the sums of its halves', which are mostly windows too."""

        def tables(window: TokenWindow) -> list[NDArray[Any]]:
            return recent(window.stop - window.start)(window)

        def summed(window: TokenWindow) -> list[NDArray[Any]]:
            if window.stop - window.start <= _SHORTEST_HALF:
                return self._tables(window.counted())
            first, second, repeats = window.halves()
            kind = self._kind(window.counted())
            parts = zip(tables(first), tables(second), strict=True)
            return self._add([np.add(a, b, dtype=kind) for a, b in parts], repeats, np.subtract)

        # In this order, a window's halves are among the last three of their size.
        recent = cache(lambda size: lru_cache(3)(summed))
        in_turn = sorted(windows, key=lambda window: (window.stop, -window.start))
        bounds = {window: ring.upper_bound(tables(window)) * NATS for window in in_turn}
        recent.cache_clear()
        return [bounds[window] for window in windows]

    def decode(self, counted: Integers) -> Decoding:
        rows, chances = self._ranked(self._tables(counted))
        candidates = tuple(
            Candidate(self.scheme.message(digits), float(chance))
            for digits, chance in zip(rows[:LIST_SIZE], chances, strict=False)
        )
        score = int(self._token_scores(candidates[0].message)[counted].sum())
        tail = self.scores.log_tail(score, np.bincount(self.kinds[counted], minlength=2))
        return Decoding(candidates, score * NATS, tail + self.scheme.bits * math.log(2))

    def support(self, message: int, counted: Integers) -> Floats:
        return self._token_scores(message).astype(np.float64) * NATS

    def _ranked(self, tables: ring.Tables) -> tuple[Integers, Floats]:
        return ring.likeliest(tables, NATS)

    def _token_scores(self, message: int) -> NDArray[np.int16]:
        pairs = self.scheme.encode(message)[self.places]
        scores: NDArray[np.int16] = self.scores.by_offset[self.kinds, self.offsets + pairs]
        return scores

    def _kind(self, counted: Integers) -> type[np.signedinteger]:
        # Scores lie between -32 and 64, so the ring's sums of this many fit the faster type.
        return np.int16 if np.bincount(self.places[counted], minlength=1).max() < 256 else np.int32

    def _tables(self, counted: Integers) -> list[NDArray[Any]]:
        widths, kind = self.scheme.widths, self._kind(counted)
        pairs = zip(widths, [*widths[1:], widths[0]], strict=True)
        return self._add([np.zeros((1 << a, 1 << b), kind) for a, b in pairs], counted, np.add)

    def _add(
        self, tables: list[NDArray[Any]], tokens: Integers, add: np.ufunc
    ) -> list[NDArray[Any]]:
        places = self.places[tokens]
        for place, table in enumerate(tables):
            flat, here = table.ravel(), tokens[places == place]
            for scores in self.scores.parts(self.kinds[here], self.offsets[here], len(flat)):
                add(flat, scores, out=flat)
        return tables


class _Sketch(_RingDecoder):
    def _ranked(self, tables: ring.Tables) -> tuple[Integers, Floats]:
        return ring.guess(tables)[None], np.ones(1)
