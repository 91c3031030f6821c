"""The scheme's rule, stated once for the marker, on any device, and for the detector."""

import hashlib
from collections.abc import Sequence

import numpy as np

from identitylm.classic.keys import PublicKey, to_bytes
from identitylm.models.splitmix import Words, mix
from identitylm.text.framing import PROTOCOL, frame


def term(seeds: Words, positions: Words, values: Words) -> Words:
    """What a token adds to the running sum of a text."""
    return mix(mix(seeds, positions), values)


def partition(seeds: Words, sums: Words) -> Words:
    """A token's bit, from the running sum with that token in it."""
    bits: Words = mix(seeds, sums) < 0
    return bits


def allowance(tokens: int, size: int, distance: int) -> int:
    """How many mistakes the first tokens of a chunk may have, if the text ends with them."""
    return -(-distance * tokens // size)


class Chain:
    """All that the tokens so far mean for those to come. It does not grow with the text."""

    def __init__(self, key: PublicKey) -> None:
        self._key = key
        self._hash = hashlib.sha256(frame(PROTOCOL, b"classic", to_bytes(key.modulus)))
        self.seed = int.from_bytes(self._hash.digest()[:8], signed=True)
        self.count = self.sum = 0

    def digest(self) -> int:
        """What the next chunk signs."""
        return int.from_bytes(self._hash.digest()) % self._key.prime

    def extend(self, values: Sequence[int]) -> int:
        """Take in some tokens, and return their bits as a number, the first token's lowest."""
        if not values:
            return 0
        words = np.array(values, dtype=np.int64)
        seeds = np.array([self.seed])
        sums = self.sum + term(seeds, self.count + np.arange(len(words)), words).cumsum()
        self._hash.update(words.astype(">i8").tobytes())
        self.count, self.sum = self.count + len(words), int(sums[-1])
        return int.from_bytes(np.packbits(partition(seeds, sums), bitorder="little"), "little")
