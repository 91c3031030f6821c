"""The secret that marks and reads, its file, and the seeds that come from it."""

import hashlib
import os
import secrets
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from identitylm import files
from identitylm.errors import DamagedKeyError
from identitylm.keys import armor
from identitylm.text.framing import PROTOCOL, frame
from identitylm.watermarks.arrays import Integers
from identitylm.watermarks.scheme import Scheme

FORMAT = b"watermark-1"
"""Marked texts outlive releases: a change to labels, seeds or a scheme's rule needs a new name."""

_KIND = "watermark key"
_SECRET_BYTES = 32
_MAX_FILE_BYTES = 65_536


@dataclass(frozen=True)
class WatermarkKey:
    secret: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.secret, bytes) or len(self.secret) != _SECRET_BYTES:
            raise DamagedKeyError(f"the secret of a {_KIND} must be {_SECRET_BYTES} bytes")

    @classmethod
    def generate(cls) -> "WatermarkKey":
        return cls(secrets.token_bytes(_SECRET_BYTES))

    @classmethod
    def from_text(cls, text: str) -> "WatermarkKey":
        fields = armor.decode(_KIND, text)
        with armor.reporting_damage(_KIND):
            secret, checksum = armor.expect(fields, 2)
            # Without this, a damaged key would only find that no text is marked.
            if checksum != hashlib.sha256(secret).digest():
                raise ValueError("its checksum does not match")
        return cls(secret)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "WatermarkKey":
        return cls.from_text(files.decode(files.read(Path(path), _MAX_FILE_BYTES)))

    def to_text(self) -> str:
        return armor.encode(_KIND, frame(self.secret, hashlib.sha256(self.secret).digest()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a new file that only its owner can read."""
        files.create(Path(path), self.to_text().encode())

    def seeds(self, scheme: Scheme, contexts: Iterable[Sequence[int]]) -> Integers:
        """Return a keyed hash of each context. Every scheme and message size has its own."""
        purpose = frame(PROTOCOL, FORMAT, scheme.describe().encode())
        start = hashlib.blake2b(purpose, key=self.secret, digest_size=8)
        layout = struct.Struct(f">{scheme.context_width}I")
        digests = []
        for context in contexts:
            state = start.copy()
            state.update(layout.pack(*context))
            digests.append(state.digest())
        return np.frombuffer(b"".join(digests), ">i8").astype(np.int64)
