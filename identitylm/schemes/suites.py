"""The two signature algorithms of the `public` scheme. A signature is a number of `bits` bits."""

import hashlib
import math
import secrets
from collections.abc import Mapping, Sequence
from typing import Protocol

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from pyblst import BlstP1Element, BlstP2Element, final_verify, miller_loop

from identitylm.errors import DamagedKeyError, InputError
from identitylm.keys.bundle import BLS_GENERATOR, RSA_BITS, RSA_EXPONENT, PublicKey, SecretKey

Claims = Mapping[PublicKey, bytes]
"""For each key, the message that it would have signed."""


class Suite(Protocol):
    name: str
    bits: int

    def sign(self, key: SecretKey, message: bytes) -> int: ...

    def signer(self, candidates: Sequence[int], claims: Claims) -> PublicKey | None:
        """Return the key under which one of the candidates is valid, if there is one."""


class Bls:
    """BLS12-381 with signatures in G1. The two flag bits that never vary are left out."""

    name, bits = "bls", 382
    DOMAIN = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
    _COMPRESSED = 1 << 383

    def sign(self, key: SecretKey, message: bytes) -> int:
        point = self._hashed(message).scalar_mul(int.from_bytes(key.bls))
        return int.from_bytes(point.compress()) ^ self._COMPRESSED

    def signer(self, candidates: Sequence[int], claims: Claims) -> PublicKey | None:
        for candidate in candidates:
            try:
                # This checks the subgroup too, so a wrong candidate never costs a pairing.
                point = BlstP1Element().uncompress((candidate | self._COMPRESSED).to_bytes(48))
            except ValueError:
                continue
            signed = miller_loop(point, BlstP2Element().uncompress(BLS_GENERATOR))
            for key, message in claims.items():
                expected = miller_loop(self._hashed(message), BlstP2Element().uncompress(key.bls))
                if final_verify(signed, expected):
                    return key
        return None

    def _hashed(self, message: bytes) -> BlstP1Element:
        return BlstP1Element().hash_to_group(message, self.DOMAIN)


class Rsa3:
    """RSASSA-PKCS1-v1_5 with SHA-256. `cryptography` cannot sign with three primes."""

    name, bits = "rsa3", RSA_BITS
    _SHA256_INFO = bytes.fromhex("3031300d060960864801650304020105000420")

    def sign(self, key: SecretKey, message: bytes) -> int:
        import gmpy2

        primes = [int.from_bytes(prime) for prime in key.rsa_primes]
        modulus = math.prod(primes)
        secret = gmpy2.invert(RSA_EXPONENT, math.lcm(*(prime - 1 for prime in primes)))
        blind = 1 + secrets.randbelow(modulus - 1)
        blinded = self._encoded(message) * gmpy2.powmod(blind, RSA_EXPONENT, modulus) % modulus
        root = gmpy2.powmod_sec(blinded, secret, modulus)
        signature = int(root * gmpy2.invert(blind, modulus) % modulus)
        if not self._is_valid(key.public, signature, message):
            raise DamagedKeyError("the RSA key made a wrong signature", "restore it from a backup")
        return signature

    def signer(self, candidates: Sequence[int], claims: Claims) -> PublicKey | None:
        import gmpy2

        for key, message in claims.items():
            modulus, encoded = gmpy2.mpz(int.from_bytes(key.rsa)), gmpy2.mpz(self._encoded(message))
            for candidate in candidates:
                if gmpy2.powmod(candidate, RSA_EXPONENT, modulus) == encoded and self._is_valid(
                    key, candidate, message
                ):
                    return key
        return None

    def _encoded(self, message: bytes) -> int:
        tail = b"\0" + self._SHA256_INFO + hashlib.sha256(message).digest()
        return int.from_bytes(b"\0\1" + tail.rjust(self.bits // 8 - 2, b"\xff"))

    def _is_valid(self, key: PublicKey, signature: int, message: bytes) -> bool:
        """The library has the last word. It refuses a signature that is not below the modulus."""
        verifier = rsa.RSAPublicNumbers(RSA_EXPONENT, int.from_bytes(key.rsa)).public_key()
        try:
            data = signature.to_bytes(self.bits // 8)
            verifier.verify(data, message, padding.PKCS1v15(), hashes.SHA256())
        except InvalidSignature:
            return False
        return True


SUITES: dict[str, Suite] = {suite.name: suite for suite in (Bls(), Rsa3())}


def named(name: str) -> Suite:
    if name not in SUITES:
        raise InputError(f"there is no suite {name!r}", f"choose {' or '.join(SUITES)}")
    return SUITES[name]
