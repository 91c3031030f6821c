"""Asking for a change of an identity, so that a lost reply or a second run does no harm."""

from collections.abc import Callable
from contextlib import suppress

from identitylm.directory.client import audit
from identitylm.directory.client.connection import Connection
from identitylm.directory.protocol import signatures, wire
from identitylm.directory.protocol.history import History
from identitylm.errors import BusyError, DirectoryError, UnreachableError
from identitylm.keys.home import Identity

Signing = Callable[[], wire.Request]
Done = Callable[[History], wire.Outcome | None]
"""Gives the outcome if a history shows that what was wanted holds."""


def signing(connection: Connection, identity: Identity, action: wire.Action) -> Signing:
    key = identity.key
    return lambda: signatures.request(
        key.ed25519, key.public.to_bytes(), connection.identifier, key.address, action
    )


def holds(condition: Callable[[History], object]) -> Done:
    return lambda history: wire.Outcome() if condition(history) else None


def make(connection: Connection, history: History, signed: Signing, done: Done) -> wire.Outcome:
    """Send a request, unless `history` shows it done. If that fails, look at what became of it."""
    if outcome := done(history):
        return outcome
    sent: list[wire.Request] = []

    def noted() -> wire.Request:
        sent.append(signed())
        return sent[-1]

    try:
        return connection.send(noted)
    except BusyError:
        raise
    except DirectoryError as error:
        with suppress(DirectoryError):
            history = audit.history_of(connection, history.address)
            for event in history.events:
                if event.request in sent:
                    return wire.Outcome(event.until if event.until > event.time else None)
            if outcome := done(history):
                return outcome
        if isinstance(error, UnreachableError):
            hint = "the change may have been made: do the same again, which is safe"
            raise UnreachableError(str(error), hint) from error
        raise
