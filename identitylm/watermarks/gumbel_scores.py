"""How much a token's noise says for a message, and how likely a total is in unmarked text."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from identitylm.models.splitmix import mix
from identitylm.watermarks.arrays import Floats, Integers

RANKS = 2**16
NATS = 1 / 16
"""Scores are whole numbers of this unit: they add fast, and their distribution is exact."""

# The chances that sampled tokens had, at the middle of each fifth of a sample from SmolLM2-135M:
# for ordinary tokens, and for novel ones. A poor fit costs power, and never validity.
_CHANCES = np.array([[0.02, 0.08, 0.23, 0.47, 0.87], [0.005, 0.015, 0.04, 0.12, 0.47]])
# The share of tokens that has lost its mark: in a text nearly as generated, and in an edited one.
_LOST = (0.15, 0.55)
# Beyond this many additions, a Fourier transform is quicker.
_MOST_ADDED = 512 * RANKS
_TOTALS = 2**14
_UNTILT = np.exp(-NATS * np.arange(_TOTALS))


@cache
def ranks() -> Integers:
    """Return a fixed shuffle of the numbers below `RANKS`."""
    return np.argsort(mix(np.zeros(1, np.int64), np.arange(RANKS)))


@dataclass(frozen=True)
class Scores:
    """Log likelihood ratios, with a row for each kind of token."""

    by_offset: NDArray[np.int16]
    """Written out twice, so that a token's scores for all pairs of digits are one slice."""
    _spectra: NDArray[np.complex128]
    """The Fourier transform of the scores' distribution, tilted by e^score."""
    _log_sums: Floats

    @classmethod
    def of(cls, ratios: Floats) -> "Scores":
        scores = np.rint(np.log(ratios) / NATS).astype(np.int16)
        tilted = np.array(
            [np.bincount(row % _TOTALS, np.exp(row * NATS) / RANKS, _TOTALS) for row in scores]
        )
        sums = tilted.sum(axis=1)
        by_offset = scores.take(np.tile(ranks(), 2), axis=1)
        return cls(by_offset, np.fft.rfft(tilted / sums[:, None]), np.log(sums))

    def parts(self, kinds: Integers, offsets: Integers, size: int) -> list[NDArray[Any]]:
        """Return arrays that add up to the tokens' total score for each pair below `size`."""
        if len(offsets) * size < _MOST_ADDED:
            tokens = zip(kinds.tolist(), offsets.tolist(), strict=True)
            return [self.by_offset[kind, offset : offset + size] for kind, offset in tokens]
        # The totals correlate the scores with the offsets. The error is far below one half.
        counts = np.bincount(kinds * RANKS + offsets, minlength=2 * RANKS).reshape(2, RANKS)
        spectrum = np.fft.rfft(self.by_offset[:, :RANKS].astype(float)) * np.fft.rfft(counts).conj()
        return [np.rint(np.fft.irfft(spectrum.sum(axis=0))[:size]).astype(np.int32)]

    def log_tail(self, score: int, counts: Integers) -> float:
        """Bound the log of the chance that so many tokens of each kind reach a score by luck.

        The tilt moves the far tail to where a Fourier transform is precise. Totals that wrap
        around, and the allowance for rounding, only raise the result.
        """
        totals = np.fft.irfft((self._spectra ** counts[:, None]).prod(axis=0))
        above = np.roll(totals, -score) @ _UNTILT
        tilt = float(counts @ self._log_sums) - score * NATS
        return min(0.0, tilt + math.log(max(above, 0.0) + 1e-9))


@cache
def all_scores() -> list[Scores]:
    # A token that won with a chance of p has noise from Beta(1/p, 1); any other has uniform noise.
    uniform, rates = (np.arange(RANKS) + 0.5) / RANKS, 1 / _CHANCES[:, :, None]
    density = (rates * np.exp((rates - 1) * np.log(uniform))).mean(axis=1)
    return [Scores.of(lost + (1 - lost) * density) for lost in _LOST]
