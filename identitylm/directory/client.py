"""A directory, as those who sign for it and check through it use it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from identitylm import senders
from identitylm.directory import answers, audit, signatures, wire
from identitylm.directory.connection import Connection
from identitylm.directory.history import History
from identitylm.errors import (
    InputError,
    UnknownKeyError,
    UnreachableError,
    UntrustedError,
)
from identitylm.keys.bundle import PublicKey
from identitylm.keys.home import Home, Identity
from identitylm.keys.names import is_address
from identitylm.mail import covers
from identitylm.mail.message import Message
from identitylm.mail.quoting import own_span
from identitylm.mail.ranges import attempts
from identitylm.schemes import addressed
from identitylm.verdicts import Finding, Match, Reason, Status, Verdict

_MOST_DIGESTS = 100_000


class Directory:
    """Without a URL it is the one that this key folder published to."""

    level = signatures.LEVEL

    def __init__(self, url: str | None = None, home: Home | None = None) -> None:
        self.home = home or Home()
        records = self.home.records
        url = url or (records.get("default", "directory") or b"").decode()
        if not url:
            raise InputError(
                "you have not published to a directory", "name one, with --directory URL"
            )
        self.connection = Connection(url, records)
        self.url = self.connection.url

    @property
    def key(self) -> PublicKey:
        """The key to sign for. Only its first use needs the network."""
        return self.connection.keys()[-1]

    def look_up(self, name: str, *, accept: bool = False) -> History:
        """Return the audited history of an address, or of the identity that has a fingerprint."""
        return audit.look_up(self.connection, self.home.records, name, accept=accept)

    def request(self, identity: Identity, action: wire.Action) -> wire.Outcome:
        key, directory = identity.key, self.connection.identifier
        made = signatures.request(
            key.ed25519, key.public.to_bytes(), directory, key.address, action
        )
        return self.connection.call("/v1/requests", wire.Outcome, made)

    def register(self, identity: Identity, signed: str | Message, *, context: str = "") -> None:
        """Give a signed text a date and full strength. If that fails, it waits in a queue."""
        text, key = _text_digest(identity, signed, context), identity.public.digest.hex()
        self.home.records.put("queued", f"{self.url} {key} {text}", b"")
        self.send_queued(identity)

    def has_queued(self) -> bool:
        return self.home.has_key() and bool(self._queued(self.home.public_key()))

    def _queued(self, key: PublicKey) -> list[str]:
        prefix = f"{self.url} {key.digest.hex()} "
        return [name for name, _ in self.home.records.items("queued", prefix)]

    def forget(self) -> None:
        """Drop the pins, for a directory that has started afresh."""
        records = self.home.records
        for name, _ in records.items("identity", f"{self.url} "):
            records.forget("identity", name)
        for kind in ("checkpoint", "directory"):
            records.forget(kind, self.url)

    def send_queued(self, identity: Identity) -> int:
        """Register what has waited. After an error the rest waits on."""
        key = identity.public.digest.hex()
        queued = self._queued(identity.public)
        for name in queued:
            text = name.rpartition(" ")[2]
            statement = signatures.registration(text, key, self.connection.identifier)
            signature = signatures.signer(identity.key.ed25519).sign(statement)
            receipt = self.request(identity, wire.Register(text, signature)).receipt
            self._check_receipt(receipt, text, identity.public)
            self.home.records.put("receipt", name, msgspec.json.encode(receipt))
            self.home.records.forget("queued", name)
        return len(queued)

    def withdraw(self, identity: Identity, signed: str | Message, *, context: str = "") -> None:
        """Take a text back, whether or not it was registered."""
        message = Message.of(signed)
        verdict, text = self._check(message, identity.key.address, context, [])
        if verdict.suite:
            raise InputError(
                "a public signature cannot be withdrawn, since it is checked without a directory",
                "publish a signed correction, or revoke the key",
            )
        if verdict.status is Status.UNSIGNED and not text:
            raise InputError(
                "no signature of yours for this directory matches this text, so nothing was "
                "withdrawn",
                "give the text as it was sent, with its --context if it had one",
            )
        if text:
            digest = signatures.text_digest(identity.key.address, context, addressed.digests(text))
        else:
            # When the directory cannot check now, the writer's own words are the best guess.
            digest = _text_digest(identity, message, context)
        self.request(identity, wire.Withdraw(digest))

    def verify(
        self,
        message: str | Message,
        *,
        signer: str | None = None,
        context: str = "",
        cover: Iterable[str | Path] = (),
    ) -> Verdict:
        """Ask whether an address wrote a message. Only digests of its sentences are sent."""
        message = Message.of(message)
        address = senders.expected(message, signer)
        try:
            verdict, _ = self._check(message, address, context, list(cover))
        except (UnreachableError, UntrustedError) as error:
            reason = Reason.UNREACHABLE if isinstance(error, UnreachableError) else Reason.UNTRUSTED
            match = Match((Finding(reason, str(error), detail=error.hint),))
            verdict = replace(Verdict.of(match, address, None, self.level), for_anyone=True)
        if message.form != "eml":
            return verdict
        warnings = senders.findings(message, address, senders.by_name(self.home.contacts))
        return replace(verdict, findings=(*warnings, *verdict.findings))

    def _check(
        self, message: Message, address: str, context: str, cover: list[str | Path]
    ) -> tuple[Verdict, str]:
        history = None
        with suppress(UnknownKeyError):
            history = self.look_up(address) if is_address(address) else None
        files = covers.of_files(cover)
        public = answers.public_verdict(history, message, context, files) if history else None
        if public is not None and answers.is_whole(public):
            return public, ""
        tries = dict(_tries(message))
        answer = wire.Answer("nothing" if history else "no-key")
        if history and tries:
            answer = self._ask(history, list(tries.values()), context)
        text = list(tries)[answer.index] if answers.is_found(answer) else ""
        if public is not None and not text:
            return public, ""
        return answers.verdict(address, history, answer, message, text, files), text

    def _ask(self, history: History, tries: list[list[bytes]], context: str) -> wire.Answer:
        texts = [signatures.text_digest(history.address, context, each) for each in tries]
        digests = [[digest.hex() for digest in each] for each in tries]
        question = wire.Question(history.address, digests=digests, context=context)
        reply = self.connection.call("/v1/verify", wire.SignedAnswer, question)
        answer = reply.answer
        sound = 0 <= answer.index < len(tries) and 0 <= answer.tries < 2**63
        if not sound or not self.connection.has_signed(
            reply.signature, signatures.answer(texts, answer)
        ):
            raise self.connection.untrusted("its answer is not signed")
        if (answers.is_found(answer) or answer.receipt) and answer.key not in history.keys:
            raise self.connection.untrusted("it names a key that is not in the identity's history")
        if answer.found == "registered" or answer.receipt:
            self._check_receipt(answer.receipt, texts[answer.index], history.keys[answer.key].key)
        return answer

    def _check_receipt(self, receipt: wire.Receipt | None, text: str, signer: PublicKey) -> None:
        key = signer.digest.hex()
        statement = signatures.registration(text, key, self.connection.identifier)
        if not (
            receipt
            and 0 <= receipt.time < 2**36
            and signatures.is_signed(signer.ed25519, receipt.signature, statement)
            and self.connection.has_signed(
                receipt.countersignature,
                signatures.receipt(text, key, receipt.signature, receipt.time),
                newest_only=False,
            )
        ):
            raise self.connection.untrusted("its receipt is not genuine")


def _tries(message: Message) -> Iterator[tuple[str, list[bytes]]]:
    total = 0
    for attempt in attempts(message.text):
        digests = addressed.digests(attempt.text)
        total += len(digests)
        if total > _MOST_DIGESTS:
            break
        if digests:
            yield attempt.text, digests


def _text_digest(identity: Identity, signed: str | Message, context: str) -> str:
    text = Message.of(signed).text
    own = text[slice(*own_span(text) or (None,))]
    return signatures.text_digest(identity.key.address, context, addressed.digests(own))
