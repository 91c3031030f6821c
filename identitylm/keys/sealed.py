"""Files encrypted under a passphrase: the secret key, and backups (spec/keys.md)."""

import hashlib
import secrets
from dataclasses import dataclass

import unicodedata2
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from identitylm.errors import Code, PassphraseError
from identitylm.keys import armor
from identitylm.keys.bundle import PublicKey
from identitylm.text.framing import frame, unframe
from identitylm.text.limits import check_encodable


@dataclass(frozen=True)
class Sealed:
    kind: str
    owner: PublicKey
    salt: bytes
    nonce: bytes
    ciphertext: bytes

    @classmethod
    def seal(cls, kind: str, owner: PublicKey, content: bytes, passphrase: str) -> "Sealed":
        if not passphrase:
            raise PassphraseError("the passphrase is empty", "choose several unrelated words")
        empty = cls(kind, owner, secrets.token_bytes(16), secrets.token_bytes(12), b"")
        cipher = ChaCha20Poly1305(empty.file_key(passphrase))
        ciphertext = cipher.encrypt(empty.nonce, content, armor.header(kind) + empty._clear_part())
        return cls(kind, owner, empty.salt, empty.nonce, ciphertext)

    @classmethod
    def from_text(cls, kind: str, text: str) -> "Sealed":
        fields = armor.decode(kind, text)
        with armor.reporting_damage(kind):
            owner, salt, nonce, ciphertext, checksum = armor.expect(fields, 5)
            # The checksum is what tells a damaged file from a wrong passphrase.
            if checksum != _checksum(kind, frame(*fields[:4])):
                raise ValueError("its checksum does not match")
            if (len(salt), len(nonce)) != (16, 12):
                raise ValueError("its salt or nonce has the wrong length")
            return cls(kind, PublicKey.from_fields(unframe(owner)), salt, nonce, ciphertext)

    def to_text(self) -> str:
        body = self._clear_part() + frame(self.ciphertext)
        return armor.encode(self.kind, body + frame(_checksum(self.kind, body)))

    def file_key(self, passphrase: str) -> bytes:
        check_encodable(passphrase, "passphrase")
        kdf = Argon2id(salt=self.salt, length=32, iterations=3, lanes=4, memory_cost=64 * 1024)
        return kdf.derive(unicodedata2.normalize("NFC", passphrase).encode())

    def open(self, file_key: bytes) -> list[bytes]:
        """Return the fields inside."""
        clear = armor.header(self.kind) + self._clear_part()
        try:
            content = ChaCha20Poly1305(file_key).decrypt(self.nonce, self.ciphertext, clear)
        except InvalidTag:
            raise PassphraseError(
                f"wrong passphrase for the {self.kind} of {self.owner.address}",
                "try again; a lost passphrase cannot be recovered",
                Code.WRONG_PASSPHRASE,
            ) from None
        with armor.reporting_damage(self.kind):
            return unframe(content)

    def _clear_part(self) -> bytes:
        return frame(self.owner.to_bytes(), self.salt, self.nonce)


def _checksum(kind: str, body: bytes) -> bytes:
    return hashlib.sha256(armor.header(kind) + body).digest()
