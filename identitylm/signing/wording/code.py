"""The signature code: one added line that carries the whole signature, and needs no model."""

import secrets
from itertools import product

from identitylm.schemes.public import ALPHABET
from identitylm.signing.search.wordings import Wordings
from identitylm.signing.wording.padding import Padding, line_break
from identitylm.text.standard import INVISIBLE, SPACES

LABEL = "Signature code:"
_ENDINGS = ["".join(pair) for pair in product(ALPHABET, repeat=2)]


def _group(length: int, separator: str) -> Wordings:
    """All groups of one length. None is better than another, so cost only sets their order."""
    stems = len(ALPHABET) ** (length - 2)
    first = secrets.randbelow(stems)

    def at_cost(cost: int) -> list[str]:
        stem = "".join(ALPHABET[(first + cost) >> 5 * place & 31] for place in range(length - 2))
        return [f" {stem}{ending}{separator}" for ending in _ENDINGS] if cost < stems else []

    return Wordings(stems * len(_ENDINGS), stems - 1, at_cost)


def padding(text: str, level: int) -> Padding:
    # Each half needs level / 2 + 4 bits. Two short groups in a half multiply by xor, where one
    # long group needs a hash for each of its 2^24 wordings at level 48.
    groups, length = (2, 5) if level <= 32 else (4, 3)
    separators = [" /"] * (groups - 1) + [""]
    label = Wordings.only(2 * line_break(text) + LABEL)
    position = len(text.rstrip(SPACES + INVISIBLE))
    return Padding("code", position, (label, *(_group(length, mark) for mark in separators)))
