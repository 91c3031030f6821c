"""Three-prime RSA keys whose small prime is public, which is what makes them worthless."""

import secrets
from dataclasses import dataclass, field
from math import lcm

import gmpy2
from cryptography.hazmat.primitives.asymmetric import rsa

from identitylm.errors import InputError
from identitylm.keys import armor
from identitylm.text.framing import frame

EXPONENT = 65537
SIZES = range(8, 129)
DEFAULT_SIZE = 32
_PUBLIC, _SECRET = "classic public key", "classic secret key"
_SECRET_BITS = 2048


@dataclass(frozen=True)
class PublicKey:
    modulus: int
    prime: int
    """The third prime, r."""

    @property
    def size(self) -> int:
        """K: the bits of a chunk's signature, and so the tokens of a chunk."""
        return self.prime.bit_length()

    def root(self, digest: int) -> int:
        """Return what `SecretKey.sign` returns, with no secret."""
        return self.forged().sign(digest)

    def forged(self) -> "SecretKey":
        """Return a key that signs as the secret one does: modulo r, p and q make no difference."""
        return SecretKey(self, pow(EXPONENT, -1, self.prime - 1))

    def to_text(self) -> str:
        return _encode(_PUBLIC, self.modulus, self.prime)

    @classmethod
    def from_text(cls, text: str) -> "PublicKey":
        with armor.reporting_damage(_PUBLIC):
            return _checked(cls(*_decode(_PUBLIC, text, 2)))


@dataclass(frozen=True)
class SecretKey:
    public: PublicKey
    exponent: int = field(repr=False)

    @classmethod
    def generate(cls, size: int = DEFAULT_SIZE) -> "SecretKey":
        if size not in SIZES:
            raise InputError(f"K must be from {SIZES[0]} to {SIZES[-1]}, and not {size}")
        pair = rsa.generate_private_key(EXPONENT, _SECRET_BITS).private_numbers()
        prime = 1
        while prime % EXPONENT == 1:
            # Close to 2^K, so that nearly all patterns of K bits are signatures.
            prime = int(gmpy2.prev_prime(2**size - secrets.randbelow(2**size // 16)))
        exponent = pow(EXPONENT, -1, lcm(pair.p - 1, pair.q - 1, prime - 1))
        return cls(PublicKey(pair.p * pair.q * prime, prime), exponent)

    def sign(self, digest: int) -> int:
        return int(gmpy2.powmod(digest, self.exponent, self.public.modulus) % self.public.prime)

    def to_text(self) -> str:
        return _encode(_SECRET, self.public.modulus, self.public.prime, self.exponent)

    @classmethod
    def from_text(cls, text: str) -> "SecretKey":
        with armor.reporting_damage(_SECRET):
            modulus, prime, exponent = _decode(_SECRET, text, 3)
            key = cls(_checked(PublicKey(modulus, prime)), exponent)
            if gmpy2.powmod(2, exponent * EXPONENT, modulus) != 2:
                raise ValueError("its exponent does not belong to its modulus")
        return key


def _checked(key: PublicKey) -> PublicKey:
    if key.size not in SIZES or not gmpy2.is_prime(key.prime) or key.prime % EXPONENT == 1:
        raise ValueError("its third prime is not one that can be used")
    if key.modulus % key.prime or (key.modulus // key.prime).bit_length() != _SECRET_BITS:
        raise ValueError("its modulus does not belong to its third prime")
    return key


def to_bytes(number: int) -> bytes:
    return number.to_bytes((number.bit_length() + 7) // 8)


def _encode(kind: str, *numbers: int) -> str:
    return armor.encode(kind, frame(*map(to_bytes, numbers)))


def _decode(kind: str, text: str, count: int) -> list[int]:
    return [int.from_bytes(each) for each in armor.expect(armor.decode(kind, text), count)]
