"""Taking a text back. It succeeds only once the directory tells readers so."""

from functools import partial
from itertools import product

from identitylm.directory.client import changes
from identitylm.directory.client.connection import Connection
from identitylm.directory.client.verifying import DirectoryVerifier
from identitylm.directory.protocol import answers, signatures, wire
from identitylm.errors import BusyError, DirectoryError, InputError
from identitylm.keys.home import Home, Identity
from identitylm.mail.message import Message
from identitylm.schemes import addressed
from identitylm.verifying.coverage import examine
from identitylm.verifying.verdicts import Reason, Status, Verdict


def withdraw(
    connection: Connection, home: Home, identity: Identity, message: Message, context: str
) -> None:
    address, sent = identity.key.address, set[str]()
    verifier = DirectoryVerifier(connection, home, context, ())
    # Several ranges of one message can each be a signed text.
    while True:
        verdict, text = verifier.find_own(message, address)
        if verdict.suite:
            raise InputError(
                "a public signature cannot be withdrawn, since it is checked without a directory",
                "publish a signed correction, or revoke the key",
            )
        text = text or _signed_by(identity, connection, message, context)
        if not text:
            raise _unfound(verdict)
        if examine(message, text.__eq__).status is Status.QUOTED:
            raise InputError(
                "this only quotes a text of yours, so nothing was withdrawn",
                "give the text as it was sent, with its --context if it had one",
            )
        digest = signatures.text_digest(address, context, addressed.digests(text))
        # Another key's withdrawal will not do, since a recovery may void it.
        if verdict.status is Status.WITHDRAWN and digest in sent:
            home.records.learn("withdrawn", f"{connection.url} {digest}", b"")
            return
        if digest in sent:
            raise DirectoryError(f"{connection.url} took the withdrawal, but does not show it")
        connection.send(partial(changes.request, connection, identity, wire.Withdraw(digest)))
        sent.add(digest)


def _signed_by(identity: Identity, connection: Connection, message: Message, context: str) -> str:
    """The signer can check their own wording, even when the directory will not."""
    channels = [
        addressed.Channel.for_signing(own, theirs, context)
        for own, theirs in product((identity.key, *identity.other_keys), connection.keys())
    ]
    for text, digests in answers.tries(message):
        if any(channel.is_valid(digests, signatures.LEVEL) for channel in channels):
            return text
    return ""


def _unfound(verdict: Verdict) -> InputError | BusyError:
    if any(finding.reason is Reason.DIRECTORY_BUSY for finding in verdict.findings):
        return BusyError(
            "no key of this folder signed this text, and the directory cannot look for another's "
            "today, so nothing was withdrawn",
            "check its --context, or withdraw it where it was signed",
        )
    return InputError(
        "no signature of yours for this directory matches this text, so nothing was withdrawn",
        "give the text as it was sent, with its --context if it had one",
    )
