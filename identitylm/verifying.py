"""Checking a message that was signed for oneself, with no network."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

from identitylm import senders
from identitylm.examining import examine
from identitylm.keys.bundle import PublicKey
from identitylm.keys.home import Identity
from identitylm.keys.names import is_address
from identitylm.mail import covers
from identitylm.mail.message import Message
from identitylm.schemes import addressed
from identitylm.verdicts import Finding, Match, Reason, Verdict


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
        self._channels: dict[PublicKey | str, list[tuple[PublicKey, str, addressed.Channel]]] = {}

    def verify(self, message: str | Message, *, signer: PublicKey | str | None = None) -> Verdict:
        """`signer` is a key or a contact's address. For an .eml it defaults to the From address."""
        message = Message.of(message)
        who = signer if isinstance(signer, PublicKey) else senders.expected(message, signer)
        address = who if isinstance(who, str) else who.address
        key, match = self._match(message, who)
        if message.form == "eml":
            warnings = senders.findings(message, address, self._names)
            match = replace(match, findings=(*warnings, *match.findings))
        return Verdict.of(match, address, key, self._level)

    def _match(self, message: Message, who: PublicKey | str) -> tuple[PublicKey | None, Match]:
        if who not in self._channels:
            self._channels[who] = self._open_channels(who)
        channels = self._channels[who]
        if not channels:
            return None, Match((Finding(Reason.NO_KEY),))
        found: list[tuple[PublicKey, str]] = []

        def is_signed(text: str) -> bool:
            digests = addressed.digests(text)
            found[:] = [
                (key, state) for key, state, c in channels if c.is_valid(digests, self._level)
            ]
            return bool(found)

        match = examine(message, is_signed, self._files)
        key, state = found[0] if found else (channels[0][0], "active")
        if len(channels) > 1 or state != "active":
            reason = Reason.KEY_RETIRED if state == "retired" else Reason.KEY_ENDED
            ended = [Finding(reason, detail=state)] * (state != "active")
            match = replace(
                match, findings=(*ended, *match.findings), tries=match.tries * len(channels)
            )
        return key, match

    def _open_channels(
        self, who: PublicKey | str
    ) -> list[tuple[PublicKey, str, addressed.Channel]]:
        """Either side may have changed keys since a mail was signed."""
        me = self._recipient
        keys = [who] if isinstance(who, PublicKey) else me.all_keys(who) if is_address(who) else []
        return [
            (key, me.contacts.state(key), addressed.Channel.for_verifying(key, own, self._context))
            for key, own in product(keys, (me.key, *me.other_keys))
        ]

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        return senders.by_name(self._recipient.contacts)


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
