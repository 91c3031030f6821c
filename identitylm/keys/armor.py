"""Keys and backups as text that survives being pasted into a mail (spec/keys.md)."""

import base64
import re
from collections.abc import Iterator
from contextlib import contextmanager

from identitylm.errors import DamagedKeyError
from identitylm.text.framing import PROTOCOL, frame, unframe
from identitylm.text.standard import normal_form

VERSION = b"1"
_BLOCK = re.compile(r"-----BEGIN IDENTITYLM ([A-Z ]+)-----([^-]*)(-----END IDENTITYLM \1-----)?")


def header(kind: str) -> bytes:
    return frame(PROTOCOL, kind.encode(), VERSION)


def encode(kind: str, body: bytes) -> str:
    label = f"IDENTITYLM {kind.upper()}"
    lines = re.findall(".{1,64}", base64.b64encode(header(kind) + body).decode())
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----", ""])


def decode(kind: str, text: str) -> list[bytes]:
    """Return the fields after the header of the text's one block."""
    blocks = _BLOCK.findall(normal_form(text))
    if not blocks:
        raise DamagedKeyError(f"this is not an IdentityLM {kind}: it has no BEGIN line")
    if len(set(blocks)) > 1:
        raise DamagedKeyError(f"there are {len(blocks)} keys here", "give one in each file")
    label, body, end = blocks[0]
    if label != kind.upper():
        raise DamagedKeyError(f"this is a {label.lower()}, not a {kind}")
    with reporting_damage(kind):
        if not end:
            raise ValueError("its END line is missing")
        letters = re.sub("[ >]", "", body)
        # Pythons differ on `=` after a whole group.
        bare = letters.rstrip("=")
        data = base64.b64decode(letters if len(bare) % 4 else bare, validate=True)
        fields = unframe(data)
        if len(fields) < 3 or fields[:2] != [PROTOCOL, kind.encode()]:
            raise ValueError("its header is wrong")
    if fields[2] != VERSION:
        raise DamagedKeyError(
            f"this {kind} has a format version that is not known here", "upgrade IdentityLM"
        )
    return fields[3:]


@contextmanager
def reporting_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        hint = (
            "ask for it again" if kind.endswith("public key") else "restore it from a good backup"
        )
        raise DamagedKeyError(f"the {kind} is damaged: {error}", hint) from error


def expect(fields: list[bytes], count: int) -> list[bytes]:
    if len(fields) != count:
        raise ValueError(f"it has {len(fields)} fields instead of {count}")
    return fields
