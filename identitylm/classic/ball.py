"""Searching the numbers near a chunk's bits for a signature, nearest first."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from math import comb

import gmpy2

from identitylm.classic.keys import EXPONENT, PublicKey
from identitylm.errors import InputError

MAX_BALL = 20_000_000
_USUAL_BALL = 1_000_000
_BATCH = 96
"""gmpy2 keeps a hundred freed numbers for use again, and must allocate any more."""


def volume(size: int, distance: int) -> int:
    return sum(comb(size, flips) for flips in range(min(distance, size) + 1))


def checked_distance(size: int, distance: int | None) -> int:
    """Without a distance, allow a mistake in six tokens, or what a quick search can."""
    if distance is None:
        return _farthest(size, size // 6, _USUAL_BALL)
    # From half of the bits on, most texts would match.
    limit = _farthest(size, (size - 1) // 2, MAX_BALL)
    if 0 <= distance <= limit:
        return distance
    reason = "must be at least 0 and less than half of K"
    if volume(size, distance) > MAX_BALL:
        reason = f"gives a ball of {volume(size, distance):,} numbers; the limit is {MAX_BALL:,}"
    raise InputError(f"the distance {distance} {reason}", f"at K = {size}, choose 0 to {limit}")


def search(key: PublicKey, digest: int, bits: int, distance: int) -> int | None:
    """Return the signature of a digest, if it differs from `bits` in at most `distance` places."""
    prime, wanted = gmpy2.mpz(key.prime), gmpy2.mpz(digest)
    for numbers in _ball(bits, key.size, distance):
        powers = gmpy2.powmod_base_list(numbers, EXPONENT, prime)
        # The signature plus r has the same power. Taking it too would double the odds.
        if wanted in powers and (found := numbers[powers.index(wanted)] % key.prime) in numbers:
            return int(found)
    return None


def _ball(centre: int, size: int, distance: int) -> Iterator[list[int]]:
    """The last flips come from a table, so that making a number costs one xor."""
    for flips in range(distance + 1):
        tabled = min(flips, 3 if size <= 64 else 2)
        masks = _masks(size, tabled)
        for first in combinations(range(size - tabled), flips - tabled):
            base = centre ^ sum(1 << place for place in first)
            later = comb(size - 1 - max(first, default=-1), tabled)
            for at in range(len(masks) - later, len(masks), _BATCH):
                yield [base ^ mask for mask in masks[at : at + _BATCH]]


@cache
def _masks(size: int, flips: int) -> list[int]:
    return [sum(bits) for bits in combinations([1 << place for place in range(size)], flips)]


def _farthest(size: int, most: int, budget: int) -> int:
    return max(distance for distance in range(most + 1) if volume(size, distance) <= budget)
