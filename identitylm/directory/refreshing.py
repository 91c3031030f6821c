"""Bringing a directory's news to one's contacts, and news of one's own identity to oneself."""

from collections.abc import Iterator

from identitylm.directory import signatures
from identitylm.directory.answers import date
from identitylm.directory.audit import NewKeyError
from identitylm.directory.client import Directory
from identitylm.directory.history import History
from identitylm.errors import UnknownKeyError, UntrustedError
from identitylm.keys.bundle import PublicKey


def refresh(directory: Directory) -> Iterator[tuple[bool, str]]:
    """Yield a sentence for each piece of news, after whether it calls for action."""
    home = directory.home
    own = [home.public_key()] if home.has_key() else []
    for key in (*own, *home.contacts):
        try:
            history = directory.look_up(key.address)
        except UnknownKeyError:
            continue
        except UntrustedError as error:
            yield True, f"{error}; {error.hint}"
            if not isinstance(error, NewKeyError):
                continue
            history = error.history  # What the known keys did holds all the same.
        if key.digest.hex() not in history.keys:
            yield True, f"The directory has keys for {key.address}, but not the one that you have."
        elif key in own:
            yield from ((True, line) for line in _alarms(history, key))
        else:
            yield from _update(directory, history, key)


def _alarms(history: History, own: PublicKey) -> Iterator[str]:
    now = signatures.now()
    if (state := history.keys[own.digest.hex()].state(now)) != "active":
        yield f"Your key is {state}." + " `identitylm undo` restores it." * (state == "suspended")
    for record in history.keys.values():
        if record.state(now) == "pending" and record.key != own:
            yield (
                f"Someone with your mailbox added a key, which becomes active on "
                f"{date(record.added.until)}. If that was not you, run `identitylm undo`."
            )
    if history.deletion:
        yield f"Your identity will be deleted on {date(history.deletion.until)}."


def _update(directory: Directory, history: History, key: PublicKey) -> Iterator[tuple[bool, str]]:
    contacts, now = directory.home.contacts, signatures.now()
    record = history.keys[key.digest.hex()]
    # Only a key that the old one handed over to, and that stands, takes its place.
    while record.state(now) == "retired" and record.successor:
        contacts.set_state(record.key, "retired")
        record = history.keys[record.successor]
        contacts.succeed(record.key)
        yield False, f"{key.address} has moved on to the key {record.key.fingerprint}"
    for each in contacts.all_keys(key.address):
        listed = history.keys.get(each.digest.hex())
        if listed and (state := listed.state(now)) != contacts.state(each):
            contacts.set_state(each, state)
            yield state != "active", f"The key {each.fingerprint} of {key.address} is {state}."
