"""The format as docs/watermarks.md states it, written again with plain integers."""

import hashlib
import math

import numpy as np
import pytest

from identitylm.text.framing import frame
from identitylm.watermarks import Gumbel
from identitylm.watermarks.scheme import SamplingStep
from tests.support.marking import KEY

WORD = 2**64
MULTIPLIER = 0x9E3779B97F4A7C15F39CC0605CEDC835


def splitmix(seed, index):
    word = (seed + (index + 1) * 0x9E3779B97F4A7C15) % WORD
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
    return word ^ word >> 31


RANKS = sorted(range(2**16), key=lambda index: splitmix(0, index) ^ WORD // 2)


def pairs(message, bits):
    x = message * MULTIPLIER % 2**bits
    written = f"{(x ^ x >> math.ceil(bits / 2)) * MULTIPLIER % 2**bits:0{bits}b}"
    digits = ["".join(part) for part in np.array_split(list(written), max(2, math.ceil(bits / 8)))]
    return [int(a + b, 2) for a, b in zip(digits, digits[1:] + digits[:1], strict=True)]


def winner(message, bits, context, chances):
    data = frame(b"IdentityLM", b"watermark-1", b"gumbel %d" % bits)
    data += b"".join(label.to_bytes(4) for label in context)
    seed = int.from_bytes(hashlib.blake2b(data, key=KEY.secret, digest_size=8).digest())
    values = pairs(message, bits)
    value = values[(splitmix(seed, -1) >> 1) % len(values)]

    def speed(label):
        w = splitmix(seed, label)
        u = (RANKS[(w + value) % 2**16] + ((w >> 28) + 0.5) / 2**36) / 2**16
        return chances[label] / -math.log(u)

    return max(range(len(chances)), key=speed)


@pytest.mark.parametrize("bits", [8, 13, 32, 43, 128])
def test_the_marker_follows_the_manual(bits):
    chance, scheme, message = np.random.default_rng(bits), Gumbel(bits), 3**90 % 2**bits
    chances, contexts = (
        chance.dirichlet(np.ones(20), 50),
        chance.integers(0, 10**5, (50, 2)).tolist(),
    )
    labels, symbols = np.tile(np.arange(20), (50, 1)), np.tile(scheme.encode(message), (50, 1))
    weights = scheme.reweight(SamplingStep(chances, labels, KEY.seeds(scheme, contexts), symbols))
    expected = [winner(message, bits, *each) for each in zip(contexts, chances, strict=True)]
    assert weights.argmax(axis=1).tolist() == expected
