"""Identities in the database. Each is one row, which holds its whole signed history."""

from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, bindparam, delete, select, update

from identitylm import UnknownKeyError
from identitylm.directory import merkle, signatures, wire
from identitylm.directory.history import History
from identitylm.keys.names import parse_address, parse_fingerprint
from keyserver import database, log
from keyserver.own_keys import NEWEST, OwnKeys
from keyserver.tables import fingerprints, identities, statements

_EVENTS = msgspec.json.Decoder(list[wire.Event])
_BY_ID = select(identities.c.address, identities.c.history, NEWEST).where(
    identities.c.id == bindparam("id")
)


@dataclass(frozen=True)
class Stored:
    id: str
    history: History | None
    """None if there is no such identity, or it has been deleted."""
    ever: bool
    """Whether the address has ever had a key."""


def load(connection: Connection, keys: OwnKeys, address: str) -> Stored:
    return _load(connection, keys, keys.blind(address))


def _load(connection: Connection, keys: OwnKeys, id: str) -> Stored:
    row = connection.execute(_BY_ID, {"id": id}).first()
    keys.load(connection, row[2] if row else None)
    if row is None or row.history is None:
        return Stored(id, None, ever=row is not None)
    history = History.of(row.address, _EVENTS.decode(row.history), audited=True)
    return Stored(id, None if history.is_deleted(signatures.now()) else history, ever=True)


def find(connection: Connection, keys: OwnKeys, name: str) -> History:
    """Look up an exact address or fingerprint."""
    if "@" in name:
        id = keys.blind(parse_address(name))
    else:
        owner = fingerprints.c.fingerprint == parse_fingerprint(name)
        id = connection.scalar(select(fingerprints.c.identity).where(owner)) or ""
    if history := _load(connection, keys, id).history:
        return history
    raise UnknownKeyError("there is no such identity in this directory")


def save(connection: Connection, id: str, history: History) -> None:
    values = {
        "address": history.address,
        "history": msgspec.json.encode(history.events),
        "delete_at": history.deletion.until if history.deletion else None,
    }
    row = database.insert(connection, identities).values(id=id, **values)
    connection.execute(row.on_conflict_do_update(index_elements=["id"], set_=values))
    newest = {"fingerprint": next(reversed(history.keys)), "identity": id}
    connection.execute(
        database.insert(connection, fingerprints).values(newest).on_conflict_do_nothing()
    )


def erase(connection: Connection, id: str) -> None:
    """Without its history and salts, the identity's entries in the log say nothing."""
    emptied = update(identities).values(address=None, history=None, delete_at=None)
    connection.execute(emptied.where(identities.c.id == id))
    for table in (fingerprints, statements):
        connection.execute(delete(table).where(table.c.identity == id))


def checkpoint(keys: OwnKeys, size: int, root: bytes) -> wire.Checkpoint:
    return wire.Checkpoint(size, root, keys.sign(signatures.checkpoint(size, root)))


def record(connection: Connection, keys: OwnKeys, history: History) -> wire.Record:
    size, now = log.size(connection), signatures.now()
    paths = [merkle.inclusion_spans(event.index, size) for event in history.events]
    (root,), *proofs = log.hashes(connection, [[(0, size)], *paths])
    return wire.Record(
        address=history.address,
        keys=[
            wire.ListedKey(
                name, k.label, k.state(now), k.mailbox_only, k.added.time, k.key.to_text()
            )
            for name, k in history.keys.items()
        ],
        notice=history.settings.notice,
        domain_proved=history.domain_proved,
        deletion_due=history.deletion.until if history.deletion else None,
        history=history.events,
        inclusion=proofs,
        checkpoint=checkpoint(keys, size, root),
    )
