"""Decoding digits on a ring, where table i scores each pair of digit i and the next digit."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from identitylm.watermarks.arrays import Floats, Integers

Tables = Sequence[NDArray[Any]]

SHORT = 4
"""A ring with more digits than this spends most of its time on products of matrices."""

_BEAM = 64
# The exponential of minus this many nats still fits a float64.
_RANGE = 600.0
# Products are twice as fast in float32. Its 87 nats must hold three tables' spreads: one for each
# end of a product, and one for the next factor.
_SINGLE_SPREAD = 29.0


def upper_bound(tables: Tables) -> int:
    """Return the best score if the last digit did not have to meet the first."""
    return _paths(tables)[1]


def guess(tables: Tables) -> Integers:
    """Return the middle of the best path twice round: the likeliest digits, if any stand out."""
    twice, size = [*tables, *tables], len(tables)
    bests, _ = _paths(twice)
    path = [bests[-1].argmax()]
    for table, best in zip(twice[::-1], bests[-2::-1], strict=True):
        path.insert(0, (table[:, path[0]] + best).argmax())
    return np.array(path[size : size + size // 2] + path[size // 2 : size])


def _paths(tables: Tables) -> tuple[list[NDArray[Any]], int]:
    """Return how far the best path to each value of each digit trails, and the best score."""
    bests, total = [np.zeros(len(tables[0]), tables[0].dtype)], 0
    for table in tables:
        best = (table + bests[-1][:, None]).max(axis=0)
        top = best.max()
        # Keeping only differences keeps the sums inside the tables' type.
        bests.append(best - top)
        total += int(top)
    return bests, total


def likeliest(tables: Tables, nats: float) -> tuple[Integers, Floats]:
    """Return the likeliest rows of digits and their probabilities. A score of 1 is `nats`.

    The sum over all messages is the trace of a product of matrices, so the beam follows exact
    probabilities of prefixes: it cannot lose a message that has more than 1/64 of the total.
    """
    weights, room = _weights(tables, nats)
    # closing[i][a, b] sums over the ways from value a of digit i + 1 round to value b of digit 0.
    closing, exponent = [weights[-1]], 0
    for weight, free in zip(weights[-2:0:-1], room, strict=False):
        product = np.matmul(weight, closing[0], out=free[: len(weight), : len(weights[0])])
        # A power of two keeps the product in range, and rounds nothing.
        shift = math.frexp(product.max())[1]
        product *= 2.0**-shift
        closing.insert(0, product)
        exponent += shift
    masses = (weights[0] * closing[0].T).sum(axis=1, dtype=np.float64)
    total = math.ldexp(masses.sum(), exponent)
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


def _weights(tables: Tables, nats: float) -> tuple[list[NDArray[Any]], NDArray[Any]]:
    """Return the tables' exponentials, each with a top of 1, and room for as many products."""
    tops = [int(table.max()) for table in tables]
    spreads = [top - float(table.mean()) for top, table in zip(tops, tables, strict=True)]
    # Evidence so strong that it would underflow is scaled down, which only lowers confidence.
    scale = min(nats, _RANGE / max(sum(spreads), 1.0))
    single = len(tables) > SHORT and max(spreads) * scale < _SINGLE_SPREAD
    side = max(map(len, tables))
    # The allocator keeps one block for the next call. Many small ones cost a page fault a page.
    space, room = np.empty((2, len(tables), side, side), np.float32 if single else np.float64)
    weights = [free[: len(t), : t.shape[1]] for free, t in zip(space, tables, strict=True)]
    for weight, table, top in zip(weights, tables, tops, strict=True):
        np.exp(np.multiply(table - top, scale, out=weight, dtype=weight.dtype), out=weight)
    return weights, room


def largest(values: NDArray[Any], count: int) -> Integers:
    """Return the indices of the largest values, the largest first."""
    kept = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    return kept[np.argsort(-values[kept], kind="stable")]
