"""Taking a text back. It succeeds only once the directory tells readers so."""

from itertools import product

from identitylm.directory.client import audit, changes
from identitylm.directory.client.connection import Connection
from identitylm.directory.client.verifying import DirectoryVerifier
from identitylm.directory.protocol import answers, signatures, wire
from identitylm.errors import BusyError, Code, DirectoryError, InputError
from identitylm.keys.home import Home, Identity
from identitylm.mail.message import Message
from identitylm.schemes import addressed
from identitylm.verifying.tries import Try
from identitylm.verifying.verdicts import Reason

_AS_SENT = "give the text as it was sent", Code.TEXT_NOT_FOUND


def withdraw(
    connection: Connection, home: Home, identity: Identity, message: Message, context: str
) -> None:
    address, sent = identity.key.address, set[str]()
    verifier = DirectoryVerifier(connection, home, context, ())
    # Several ranges of one message can each be a signed text.
    while True:
        # An owner must find their texts whatever has happened to their identity.
        evidence = verifier.search(message, audit.history_of(connection, address))
        if evidence.suite:
            raise InputError(
                "a public signature cannot be withdrawn, since it is checked without a directory",
                "publish a signed correction, or revoke the key",
            )
        found = evidence.found or _signed_by(identity, connection, message, context)
        if not found and evidence.failure.reason is Reason.DIRECTORY_BUSY:
            raise BusyError(
                "no key of this folder signed this text, and the directory cannot look for "
                "another's today, so nothing was withdrawn",
                "check its context, or withdraw it where it was signed",
            )
        if not found:
            raise InputError(
                "no signature of yours for this directory matches this text, so nothing was "
                "withdrawn",
                *_AS_SENT,
            )
        if found.quoted:
            raise InputError(
                "this only quotes a text of yours, so nothing was withdrawn", *_AS_SENT
            )
        digest = signatures.text_digest(address, context, addressed.digests(found.text))
        # Another key's withdrawal will not do, since a recovery may void it.
        if digest in sent:
            if all(finding.reason is not Reason.WITHDRAWN for finding in evidence.findings):
                raise DirectoryError(f"{connection.url} took the withdrawal, but does not show it")
            home.records.learn("withdrawn", f"{connection.url} {digest}", b"")
            return
        connection.send(changes.signing(connection, identity, wire.Withdraw(digest)))
        sent.add(digest)


def _signed_by(
    identity: Identity, connection: Connection, message: Message, context: str
) -> Try | None:
    """The signer can check their own wording, even when the directory will not."""
    channels = [
        addressed.Channel.for_signing(own, theirs, context)
        for own, theirs in product((identity.key, *identity.other_keys), connection.keys())
    ]
    for each, digests in answers.tries(message):
        if any(channel.is_valid(digests, signatures.LEVEL) for channel in channels):
            return each
    return None
