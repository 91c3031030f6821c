"""Decoding digits on a ring, where table i scores each pair of digit i and the next digit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from identitylm.watermarks.scheme import Floats, Integers

Tables = Sequence[NDArray[Any]]

_BEAM = 64
# The exponential of minus this many nats still fits a float64.
_RANGE = 600.0


def upper_bound(tables: Tables) -> int:
    """Return the best score if the last digit did not have to meet the first."""
    best, total = np.zeros(len(tables[0]), tables[0].dtype), 0
    for table in tables:
        best = (table + best[:, None]).max(axis=0)
        top = best.max()
        # Keeping only differences keeps the sums inside the tables' type.
        best -= top
        total += int(top)
    return total


def likeliest(tables: Tables, nats: float) -> tuple[Integers, Floats]:
    """Return the likeliest rows of digits and their probabilities. A score of 1 is `nats`.

    The sum over all messages is the trace of a product of matrices, so the beam follows exact
    probabilities of prefixes: it cannot lose a message that has more than 1/64 of the total.
    """
    tops = [int(table.max()) for table in tables]
    spread = sum(top - float(table.mean()) for top, table in zip(tops, tables, strict=True))
    # Evidence so strong that it would underflow is scaled down, which only lowers confidence.
    scale = min(nats, _RANGE / max(spread, 1.0))
    weights = [np.exp((table - top) * scale) for table, top in zip(tables, tops, strict=True)]
    # closing[i][a, b] sums over the ways from value a of digit i + 1 round to value b of digit 0.
    closing = [weights[-1]]
    for weight in weights[-2:0:-1]:
        closing.insert(0, weight @ closing[0])
    masses = (weights[0] * closing[0].T).sum(axis=1)
    total = masses.sum()
    rows = largest(masses, _BEAM)[:, None]
    so_far = np.ones(len(rows))
    for weight, rest in zip(weights[:-1], closing, strict=True):
        extended = so_far[:, None] * weight[rows[:, -1]]
        masses = (extended * rest[:, rows[:, 0]].T).ravel()
        kept = largest(masses, _BEAM)
        parents, digits = np.divmod(kept, weight.shape[1])
        rows = np.column_stack([rows[parents], digits])
        so_far, masses = extended.ravel()[kept], masses[kept]
    return rows, np.minimum(masses / total, 1.0)


def largest(values: NDArray[Any], count: int) -> Integers:
    """Return the indices of the largest values, the largest first."""
    kept = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    return kept[np.argsort(-values[kept], kind="stable")]
