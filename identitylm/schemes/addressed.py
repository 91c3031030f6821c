"""The `addressed` scheme: a text that one recipient can check (spec/addressed.md)."""

import hashlib
from collections.abc import Iterable
from hmac import compare_digest
from operator import xor

from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from identitylm.errors import InputError
from identitylm.keys.bundle import PublicKey, SecretKey
from identitylm.keys.journal import Pair
from identitylm.text import standard
from identitylm.text.framing import PROTOCOL, frame
from identitylm.text.limits import check_encodable

NAME = "addressed"
LEVELS = (32, 40, 48)
DEFAULT_LEVEL = 32
BLOCK = 16


def _label(purpose: bytes) -> bytes:
    return frame(PROTOCOL, standard.NAME.encode(), NAME.encode(), purpose)


_KEYS, _UNIT, _SHARE, _JOURNAL = map(_label, (b"keys", b"unit", b"share", b"journal"))


def check_level(level: int) -> None:
    if level not in LEVELS:
        raise InputError(f"there is no level {level}", "choose 32, 40 or 48 bits")


def unit_digest(unit: str) -> bytes:
    """d[i]"""
    return hashlib.sha256(_UNIT + frame(unit.encode())).digest()


def digests(text: str) -> list[bytes]:
    units = standard.quote_unit(text), *standard.units(text)
    return [unit_digest(unit) for unit in units if unit]


def derive_keys(secret: bytes, signer: PublicKey, verifier: PublicKey, context: str) -> bytes:
    """k1 || k2 || k3 || k4"""
    check_encodable(context, "context")
    c = hashlib.sha256(_KEYS + frame(standard.normal_form(context).encode())).digest()
    info = _KEYS + frame(signer.digest, verifier.digest, c)
    return HKDF(SHA256(), length=128, salt=None, info=info).derive(secret)


class Channel:
    """The keys k1 to k4 of one signer, one verifier and one context."""

    def __init__(self, secret: bytes, signer: PublicKey, verifier: PublicKey, context: str) -> None:
        keys = derive_keys(secret, signer, verifier, context)
        self._k1 = HMAC(keys[:32], SHA256())
        self._k1.update(_SHARE)
        self._k2_k3 = _aes(keys[32:64]), _aes(keys[64:96])
        self._k4 = _aes(keys[96:])

    @classmethod
    def for_signing(cls, signer: SecretKey, verifier: PublicKey, context: str = "") -> "Channel":
        return cls(signer.shared_secret(verifier), signer.public, verifier, context)

    @classmethod
    def for_verifying(cls, signer: PublicKey, verifier: SecretKey, context: str = "") -> "Channel":
        return cls(verifier.shared_secret(signer), signer, verifier.public, context)

    def share(self, index: int, digest: bytes) -> bytes:
        """P[i]"""
        mac = self._k1.copy()
        mac.update(frame(index.to_bytes(8), digest))
        return mac.finalize()[:BLOCK]

    def mask(self, parity: int, halves: bytes | memoryview) -> bytes:
        """AES(k2, E) for parity 0 and AES(k3, O) for 1, on any number of blocks."""
        return self._k2_k3[parity].update(halves)

    def confirm(self, blocks: bytes | memoryview) -> bytes:
        """AES(k4, X), on any number of blocks."""
        return self._k4.update(blocks)

    def halves(self, unit_digests: Iterable[bytes], first: int = 0) -> tuple[int, int]:
        """E and O, or what the units from number `first` on add to them."""
        halves = [0, 0]
        for index, digest in enumerate(unit_digests, first):
            halves[index % 2] ^= int.from_bytes(self.share(index, digest))
        return halves[0], halves[1]

    def masked_halves(self, unit_digests: Iterable[bytes]) -> tuple[bytes, bytes]:
        return self._masked(*self.halves(unit_digests))

    def _masked(self, even: int, odd: int) -> tuple[bytes, bytes]:
        return self.mask(0, even.to_bytes(BLOCK)), self.mask(1, odd.to_bytes(BLOCK))

    def journal_pair(self, unit_digests: Iterable[bytes]) -> Pair:
        return journal_pair(*self.masked_halves(unit_digests))

    def is_valid(self, unit_digests: list[bytes], level: int) -> bool:
        return self.accepts(*self.halves(unit_digests), level) and bool(unit_digests)

    def accepts(self, even: int, odd: int, level: int) -> bool:
        x = xor(*map(int.from_bytes, self._masked(even, odd))).to_bytes(BLOCK)
        # Both conditions go into one comparison: knowing that the first holds would halve the
        # bits that a forger has to guess.
        kept = ((1 << level // 2) - 1 << 32 - level // 2).to_bytes(4) * 2
        leading = x[:4] + self.confirm(x)[:4]
        found = bytes(a & b for a, b in zip(leading, kept, strict=True))
        return compare_digest(found, bytes(8))


def journal_pair(masked_even: bytes, masked_odd: bytes) -> Pair:
    even, odd = (
        hashlib.sha256(_JOURNAL + frame(half)).digest()[:BLOCK]
        for half in (masked_even, masked_odd)
    )
    return even, odd


def _aes(key: bytes) -> CipherContext:
    # ECB is meant: each block is its own input to a pseudo-random permutation.
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor()
