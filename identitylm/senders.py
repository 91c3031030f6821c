"""Whom a message is checked against, and where its headers say otherwise."""

import re
from collections.abc import Iterable, Iterator, Mapping

from identitylm.errors import InputError
from identitylm.keys.bundle import PublicKey
from identitylm.keys.names import parse_address
from identitylm.mail.message import Message
from identitylm.verdicts import Finding, Reason

_ADDRESS_IN_NAME = re.compile(r"[\w.+-]{1,64}@[\w.-]*\w")


def expected(message: Message, signer: str | None) -> str:
    if signer is not None:
        return parse_address(signer)
    if not message.sender.address:
        raise InputError(
            "there is no single From address to check against",
            "say who should have written it, with --from ADDRESS",
        )
    return _lower(message.sender.address)


def by_name(contacts: Iterable[PublicKey]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for key in contacts:
        found.setdefault(_name_key(key.name), []).append(key.address)
    return found


def findings(message: Message, signer: str, known: Mapping[str, list[str]]) -> Iterator[Finding]:
    """`known` is from `by_name`."""
    if message.form != "eml":
        return
    sender = message.sender
    address = _lower(sender.address)
    if address != signer:
        yield Finding(Reason.SENDER_MISMATCH, sender.address, detail=signer)
    suggested = _ADDRESS_IN_NAME.findall(sender.name.lower())
    if name := _name_key(sender.name):
        suggested = suggested or known.get(name, [])
    if suggested and address not in suggested:
        yield Finding(
            Reason.NAME_MISMATCH, f"{sender.name} <{sender.address}>", detail=suggested[0]
        )
    for other in sender.reply_to:
        if _lower(other) != signer:
            yield Finding(Reason.REPLY_TO_MISMATCH, other, detail=signer)


def _lower(address: str) -> str:
    # The Kelvin sign would turn into a plain k.
    return address.lower() if address.isascii() else address


def _name_key(name: str) -> str:
    """Match "Lee, Sam" with "Sam Lee"."""
    return " ".join(sorted(re.findall(r"\w+", name.casefold())))
