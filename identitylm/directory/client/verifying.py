"""Checking messages through a directory, which is sent only the digests of their sentences."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from identitylm.directory.client import audit, changes
from identitylm.directory.client.connection import Connection
from identitylm.directory.protocol import answers, signatures, wire
from identitylm.directory.protocol.history import History
from identitylm.errors import UnknownKeyError, UnreachableError, UntrustedError
from identitylm.keys.home import Home
from identitylm.keys.names import is_address
from identitylm.mail import covers
from identitylm.mail.message import Message
from identitylm.text.dates import date
from identitylm.verifying import senders
from identitylm.verifying.verdicts import MATCHED, Finding, Match, Reason, Status, Verdict


class DirectoryVerifier:
    """Checks any number of messages, and reads the contacts and each file only once.

    It looks the signer up for each message, so it misses no revocation however long it is kept.
    """

    def __init__(
        self, connection: Connection, home: Home, context: str, cover: Iterable[str | Path]
    ) -> None:
        self._connection, self._home, self._context = connection, home, context
        self._files = covers.of_files(cover)

    def verify(self, message: str | Message, *, signer: str | None = None) -> Verdict:
        """`signer` is an address. For an .eml it defaults to the From address."""
        message = Message.of(message)
        address = senders.expected(message, signer)
        history = None
        try:
            history = self._look_up(address)
            verdict, _ = self._find(message, address, history)
        except (UnreachableError, UntrustedError) as error:
            reason = Reason.UNREACHABLE if isinstance(error, UnreachableError) else Reason.UNTRUSTED
            match = Match((Finding(reason, str(error), detail=error.hint),))
            verdict = replace(Verdict.of(match, address, None, signatures.LEVEL), for_anyone=True)
        warnings = [*self._people.of_headers(message, address), *self._people.of_address(verdict)]
        verdict = verdict.with_findings(warnings)
        notes = self._of_meeting(verdict, history) if history else ()
        return replace(verdict, findings=(*verdict.findings, *notes))

    def find_own(self, message: Message, address: str) -> tuple[Verdict, str]:
        """An owner must find their texts whatever has happened to their identity."""
        history = changes.history_of(self._connection, self._home.records, address)
        return self._find(message, address, history if history.keys else None)

    def _look_up(self, address: str) -> History | None:
        with suppress(UnknownKeyError):
            if is_address(address):
                return audit.look_up(self._connection, self._home.records, address)
        return None

    def _find(self, message: Message, address: str, history: History | None) -> tuple[Verdict, str]:
        """Return the verdict, and the try that the directory knew, if it knew one."""
        files, confirmed = self._files, self._home.contacts.is_confirmed
        if history is None:
            return answers.verdict(address, None, wire.Answer("no-key")), ""
        publicly = partial(
            answers.public_verdict, history, message, self._context, files, confirmed=confirmed
        )
        # Slots are slow to read, and only the whole text's can spare the question.
        public = publicly(budget=1)
        if public is not None and answers.is_whole(public):
            return public, ""
        tries = dict(answers.tries(message))
        answer = self.ask(history, list(tries.values())) if tries else wire.Answer("nothing")
        text = list(tries)[answer.index] if answers.is_found(answer) else ""
        if public is None and not text:
            public = publicly()
        if public is not None and not text:
            return public, ""
        return answers.verdict(address, history, answer, message, text, files, confirmed), text

    def _of_meeting(self, verdict: Verdict, history: History) -> Iterator[Finding]:
        """Only a signer who gave no cause for caution becomes known."""
        if verdict.signer and verdict.status in MATCHED:
            if self._people.is_new(verdict.address):
                yield Finding(Reason.NEW_SIGNER, detail=date(history.events[0].time))
            if verdict.status is not Status.CAUTION:
                self._people.meet(verdict.signer)
        if self._home.records.unsaved:
            yield Finding(Reason.NOT_REMEMBERED)

    def ask(self, history: History, tries: list[list[bytes]]) -> wire.Answer:
        connection = self._connection
        texts = signatures.text_digests(history.address, self._context, tries)
        digests = [[digest.hex() for digest in each] for each in tries]
        question = wire.Question(history.address, digests=digests, context=self._context)
        reply = connection.call("/v1/verify", wire.SignedAnswer, question)
        answer = reply.answer
        fewest = int(answer.found == "wording")
        sound = answer.index < len(tries) and fewest <= answer.tries
        if not sound or not connection.has_signed(
            reply.signature, signatures.answer(texts, answer)
        ):
            raise connection.untrusted("its answer is not signed")
        if not answers.is_found(answer):
            if answer.key or answer.receipt:
                raise connection.untrusted("it names a key, though it found no text")
        elif answer.key not in history.keys:
            raise connection.untrusted("it names a key that is not in the identity's history")
        if answer.found == "wording" and not history.settings.check_wording:
            raise connection.untrusted("it checked the wording, which the owner has turned off")
        if answer.found == "registered" or answer.receipt:
            signer = history.keys[answer.key].key
            audit.check_receipt(connection, answer.receipt, texts[answer.index], signer)
        return answer

    @cached_property
    def _people(self) -> senders.Acquaintances:
        return senders.Acquaintances(self._home.contacts, self._home.address())
