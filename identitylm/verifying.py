"""Checking a message against the signer that the reader expects."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from identitylm.errors import InputError, UnknownKeyError
from identitylm.examining import examine
from identitylm.keys.bundle import PublicKey
from identitylm.keys.home import Identity
from identitylm.keys.names import is_address, parse_address
from identitylm.mail import covers
from identitylm.mail.message import Message
from identitylm.mail.parts import Sender
from identitylm.schemes import addressed
from identitylm.verdicts import Finding, Match, Reason, Verdict

_ADDRESS_IN_NAME = re.compile(r"[\w.+-]{1,64}@[\w.-]*\w")


class Verifier:
    """Checks any number of messages for one recipient, and reads each key and file only once."""

    def __init__(
        self,
        recipient: Identity,
        *,
        context: str = "",
        level: int = addressed.DEFAULT_LEVEL,
        cover: Iterable[str | Path] = (),
    ) -> None:
        addressed.check_level(level)
        self._recipient, self._context, self._level = recipient, context, level
        self._files = covers.of_files(cover)
        self._keys: dict[str, PublicKey | None] = {}
        self._channels: dict[bytes, addressed.Channel] = {}

    def verify(self, message: str | Message, *, signer: PublicKey | str | None = None) -> Verdict:
        """`signer` is a key or a contact's address. For an .eml it defaults to the From address."""
        message = Message.of(message)
        key: PublicKey | None
        if isinstance(signer, PublicKey):
            address, key = signer.address, signer
        else:
            address = _expected(message.sender) if signer is None else parse_address(signer)
            key = self._key(address)
        match = Match((Finding(Reason.NO_KEY),)) if key is None else self._match(message, key)
        if message.form == "eml":
            match = replace(
                match, findings=(*self._of_sender(message.sender, address), *match.findings)
            )
        return Verdict.of(match, address, key, self._level)

    def _key(self, address: str) -> PublicKey | None:
        if address not in self._keys:
            try:
                self._keys[address] = (
                    self._recipient.key_for(address) if is_address(address) else None
                )
            except UnknownKeyError:
                self._keys[address] = None
        return self._keys[address]

    def _match(self, message: Message, key: PublicKey) -> Match:
        if key.digest not in self._channels:
            secret = self._recipient.key
            self._channels[key.digest] = addressed.Channel.for_verifying(key, secret, self._context)
        channel, level = self._channels[key.digest], self._level
        return examine(
            message, lambda t: channel.is_valid(addressed.digests(t), level), self._files
        )

    @cached_property
    def _addresses_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key in self._recipient.contacts:
            found.setdefault(_name_key(key.name), []).append(key.address)
        return found

    def _of_sender(self, sender: Sender, expected: str) -> Iterator[Finding]:
        address = _lower(sender.address)
        if address != expected:
            yield Finding(Reason.SENDER_MISMATCH, sender.address, detail=expected)
        suggested = _ADDRESS_IN_NAME.findall(sender.name.lower())
        if name := _name_key(sender.name):
            suggested = suggested or self._addresses_by_name.get(name, [])
        if suggested and address not in suggested:
            yield Finding(
                Reason.NAME_MISMATCH, f"{sender.name} <{sender.address}>", detail=suggested[0]
            )
        for other in sender.reply_to:
            if _lower(other) != expected:
                yield Finding(Reason.REPLY_TO_MISMATCH, other, detail=expected)


def verify(
    message: str | Message,
    recipient: Identity,
    *,
    signer: PublicKey | str | None = None,
    context: str = "",
    level: int = addressed.DEFAULT_LEVEL,
    cover: Iterable[str | Path] = (),
) -> Verdict:
    """Check what `signer` wrote of a message for `recipient`. A `str` is always plain text."""
    verifier = Verifier(recipient, context=context, level=level, cover=cover)
    return verifier.verify(message, signer=signer)


def _expected(sender: Sender) -> str:
    if not sender.address:
        raise InputError(
            "there is no single From address to check against",
            "say who should have written it, with --from ADDRESS",
        )
    return _lower(sender.address)


def _lower(address: str) -> str:
    # The Kelvin sign would turn into a plain k.
    return address.lower() if address.isascii() else address


def _name_key(name: str) -> str:
    """Match "Lee, Sam" with "Sam Lee"."""
    return " ".join(sorted(re.findall(r"\w+", name.casefold())))
