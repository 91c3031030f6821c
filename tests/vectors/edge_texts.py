"""Texts whose X and Y start with chosen bits, to pin down the last bit that a level tests."""

from itertools import count

import numpy as np
from numpy.typing import NDArray

from identitylm.schemes import addressed

_SIDE = 1 << 11
Blocks = NDArray[np.uint64]


def with_zeros(channel: addressed.Channel, x_zeros: int, y_zeros: int) -> str:
    """Return a text whose X and Y each start with just so many zero bits, and then a one."""

    def shares(index: int, numbers: range) -> Blocks:
        digests = (addressed.unit_digest(f"Item {number}.") for number in numbers)
        return _blocks(b"".join(channel.share(index, digest) for digest in digests))

    def masked(parity: int, one: Blocks, other: Blocks) -> Blocks:
        return _blocks(channel.mask(parity, (one[:, None] ^ other).tobytes()))

    even = masked(0, shares(0, range(_SIDE)), shares(2, range(_SIDE)))
    places = np.zeros(2 << x_zeros, np.uint32)
    places[_first_bits(even, x_zeros + 1)] = np.arange(len(even))
    second = shares(1, range(_SIDE))
    for start in count(0, 256):
        odd = masked(1, shares(3, range(start, start + 256)), second)
        partners = places[_first_bits(odd, x_zeros + 1) ^ 1]
        x = even[partners] ^ odd
        met = np.flatnonzero(_first_bits(x, x_zeros + 1) == 1)
        y = _blocks(channel.confirm(x[met].tobytes()))
        for hit in met[_first_bits(y, y_zeros + 1) == 1]:
            (a, c), (d, b) = divmod(int(partners[hit]), _SIDE), divmod(int(hit), _SIDE)
            return " ".join(f"Item {number}." for number in (a, b, c, start + d))
    raise AssertionError("count has no end")


def _blocks(data: bytes) -> Blocks:
    return np.frombuffer(data, "<u8").reshape(-1, 2)


def _first_bits(blocks: Blocks, bits: int) -> Blocks:
    return blocks[:, 0].byteswap() >> np.uint64(64 - bits)
