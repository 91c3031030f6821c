"""The signature code: one added line that carries the whole signature, and needs no model."""

import secrets
from itertools import product

from identitylm.schemes.public import ALPHABET
from identitylm.signing.wording.padding import Fixed, Padding, line_break
from identitylm.text.standard import INVISIBLE, SPACES

LABEL = "Signature code:"
_ENDINGS = ["".join(pair) for pair in product(ALPHABET, repeat=2)]


class _Group:
    """All groups of one length. None is better than another, so cost only sets their order."""

    def __init__(self, length: int, separator: str) -> None:
        self._stem_length = length - 2
        self._separator = separator
        self._stems = len(ALPHABET) ** self._stem_length
        self._first = secrets.randbelow(self._stems)
        self.count = self._stems * len(_ENDINGS)
        self.highest_cost = self._stems - 1

    def at_cost(self, cost: int) -> list[str]:
        if cost > self.highest_cost:
            return []
        number = self._first + cost
        stem = "".join(ALPHABET[number >> 5 * place & 31] for place in range(self._stem_length))
        return [f" {stem}{ending}{self._separator}" for ending in _ENDINGS]


def padding(text: str, level: int) -> Padding:
    # Each half needs level / 2 + 4 bits. Two short groups in a half multiply by xor, where one
    # long group needs a hash for each of its 2^24 wordings at level 48.
    groups, length = (2, 5) if level <= 32 else (4, 3)
    separators = [" /"] * (groups - 1) + [""]
    label = Fixed(2 * line_break(text) + LABEL)
    position = len(text.rstrip(SPACES + INVISIBLE))
    return Padding("code", position, (label, *(_Group(length, mark) for mark in separators)))
