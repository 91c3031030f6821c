"""How much a token's noise says for a message, and how likely a total is in unmarked text."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from identitylm.watermarks.scheme import Integers

NATS = 1 / 16
"""Scores are whole numbers of this unit: they add fast, and their distribution is exact."""

# The chances that sampled tokens had, at the middle of each fifth of a sample from SmolLM2-135M:
# for ordinary tokens, and for novel ones. A poor fit costs power, and never validity.
_CHANCES = np.array([[0.02, 0.08, 0.23, 0.47, 0.87], [0.005, 0.015, 0.04, 0.12, 0.47]])
# The share of tokens that is taken to be edited. It limits what one token can say against a mark.
_EDITED = 0.15
_TOTALS = 2**14


@cache
def scores_by_rank(ranks: int) -> NDArray[np.int16]:
    """Return log likelihood ratios. The winner's noise is Beta(1/p, 1) if its chance was p."""
    uniform = (np.arange(ranks) + 0.5) / ranks
    rates = 1 / _CHANCES[:, :, None]
    density = (rates * np.exp((rates - 1) * np.log(uniform))).mean(axis=1)
    scores: NDArray[np.int16] = np.rint(np.log(_EDITED + (1 - _EDITED) * density) / NATS).astype(
        np.int16
    )
    return scores


@cache
def _tilted(ranks: int) -> tuple[NDArray[np.complex128], NDArray[np.float64]]:
    """Return the spectrum and the log of the sum of each kind's distribution, times e^score."""
    weights = np.array(
        [
            np.bincount(scores % _TOTALS, np.exp(scores * NATS) / ranks, _TOTALS)
            for scores in scores_by_rank(ranks)
        ]
    )
    sums = weights.sum(axis=1)
    return np.fft.rfft(weights / sums[:, None]), np.log(sums)


def log_tail(score: int, counts: Integers, ranks: int) -> float:
    """Bound the log of the chance that so many tokens of each kind reach a score by luck.

    The tilt moves the far tail to where a Fourier transform is precise. Totals that wrap around
    and the allowance for rounding only raise the result.
    """
    spectra, log_sums = _tilted(ranks)
    totals = np.fft.irfft((spectra ** counts[:, None]).prod(axis=0))
    above = np.roll(totals, -score) @ np.exp(-NATS * np.arange(_TOTALS))
    return min(0.0, float(counts @ log_sums) - score * NATS + math.log(max(above, 0.0) + 1e-9))
