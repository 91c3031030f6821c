"""Signed histories for the directory's vectors, made with no regard for the rules."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from identitylm.directory.protocol import signatures, wire
from identitylm.keys.bundle import SecretKey

ADDRESS = "sam@example.org"
DAY, WAIT = 86400, 7
CODES = {
    "first": "ABCD-EFGH-IJKL-MNOP-QRST-UVWX-YZ23-4567",
    "second": "SEC2" * 8,
    "third": "THR3" * 8,
}


def day(number: float) -> float:
    return round(1_700_000_000.125 + number * DAY, 3)


@cache
def key(name: str) -> SecretKey:
    """Keys are Sam's, except `dana` and those of the directory."""
    owner = name.split()[0] if name.startswith(("dana", "directory")) else "sam"
    return SecretKey.generate(f"{owner}@example.org")


def fingerprint(name: str) -> str:
    return key(name).public.digest.hex()


def bundle(name: str) -> bytes:
    return key(name).public.to_bytes()


def signed(by: str, data: bytes) -> bytes:
    seed = signatures.revocation_seed(CODES[by]) if by in CODES else key(by).ed25519
    return signatures.signer(seed).sign(data)


def digest(seed: object) -> bytes:
    return hashlib.sha256(str(seed).encode()).digest()


@dataclass(frozen=True)
class Story:
    """Event number n is on day n unless it says otherwise, and has index 2n + 1 in the log."""

    events: tuple[wire.Event, ...] = ()

    def then(
        self,
        by: str,
        action: object,
        on: float | None = None,
        *,
        waits: bool = False,
        age: float = 0,
        edit: Callable[[str], str] = str,
        **changed: Any,
    ) -> "Story":
        """Of the payload: `age` is in seconds, `changed` replaces fields, `edit` its text."""
        on = len(self.events) if on is None else on
        fields = {
            "directory": fingerprint("directory 0"),
            "address": ADDRESS,
            "time": day(on) - age,
            "nonce": secrets.token_hex(32),
            "action": action,
        }
        payload = edit(msgspec.json.encode(fields | changed).decode()).encode()
        public = signatures.revocation_key(CODES[by]) if by in CODES else bundle(by)
        signature = signed(by, signatures.message("request", public, payload))
        request = wire.Request(public, payload.decode(), signature)
        salt, index = secrets.token_bytes(16), 2 * len(self.events) + 1
        event = wire.Event(request, day(on), day(on + WAIT * waits), salt, index)
        return Story((*self.events, event))

    def altered(self, **changed: Any) -> "Story":
        """Change fields of the last event, and sign nothing again."""
        return Story((*self.events[:-1], replace(self.events[-1], **changed)))

    def entries(self) -> list[bytes]:
        return [signatures.commitment(event) for event in self.events]


def publish(code: str) -> wire.Publish:
    return wire.Publish("desk", signatures.revocation_key(CODES[code]).hex())


def vouched(name: str, code: str = "first") -> wire.Publish:
    vouch = signed(code, signatures.message("vouch", key(name).public.digest))
    return replace(publish(code), vouch=vouch)


def add(name: str, label: str = "phone") -> wire.Add:
    return wire.Add(bundle(name), label)


def revoke(name: str, since: float | None = None) -> wire.Revoke:
    return wire.Revoke(fingerprint(name), None if since is None else day(since))


def undo(name: str = "") -> wire.Undo:
    return wire.Undo(fingerprint(name) if name else None)


def recover(since: float, *names: str) -> wire.Recover:
    return wire.Recover(tuple(map(fingerprint, names)), day(since))
