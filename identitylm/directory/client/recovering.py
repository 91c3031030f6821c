"""What the revocation code can do. It needs no key."""

from collections.abc import Iterable, Sequence
from functools import partial

from identitylm.directory.client import changes
from identitylm.directory.client.directory import Directory
from identitylm.directory.protocol import signatures, wire
from identitylm.directory.protocol.history import History
from identitylm.directory.protocol.key_record import USUAL_THEFT, KeyRecord
from identitylm.errors import ChoiceError, Code, InputError

# More would not fit in one request.
_MOST_NAMED = 60


def revoke_with_code(
    directory: Directory,
    address: str,
    code: str,
    *,
    keys: Iterable[str] = (),
    since: float | None = None,
    own_key: bool | None = None,
) -> None:
    """Revoke the named keys, or all, and void what they did from `since`, or a week ago.

    `own_key` says whether "all" takes in this folder's key. It must be given if that key itself
    came by the code: it is then most likely the remedy, and not what was stolen.
    """
    seed, public = signatures.revocation_seed(code), signatures.revocation_key(code)
    history, connection = directory.history(address), directory.connection
    named = [find_key(history, key) for key in keys]
    own = directory.home.public_key() if directory.home.has_key() else None
    if not named and own_key is None and own and history.is_replacement(own, signatures.now()):
        raise ChoiceError(
            "this computer's key was itself published with the revocation code",
            "say whether to revoke only the others, or this one too",
            Code.OWN_KEY_IS_NEW,
        )
    if not named and own_key is False:
        named = [name for name, record in history.keys.items() if record.key != own]
        if history.keys and not named:
            raise InputError(f"{history.address} has no other key")
    start = signatures.now() - USUAL_THEFT if since is None else since
    for first in range(0, len(named) or 1, _MOST_NAMED):
        action = wire.Recover(tuple(named[first : first + _MOST_NAMED]), start)
        signed = partial(
            signatures.request, seed, public, connection.identifier, history.address, action
        )
        done = changes.holds(partial(_is_recovered, action, public, dated=since is not None))
        changes.make(connection, history, signed, done)


def find_key(history: History, name: str) -> str:
    """Return the fingerprint of the key with this label, or whose fingerprint starts so."""
    start = "".join(name.lower().split())
    found = [key for key in history.keys if len(start) >= 8 and key.startswith(start)]
    labelled = [key for key, record in history.keys.items() if record.label == name]
    in_use = history.in_use(signatures.now())
    found = found or [key for key in labelled if history.keys[key] in in_use] or labelled
    if len(found) != 1:
        raise InputError(
            f"{len(found) or 'no'} keys of {history.address} go by {name!r}",
            "name it by its fingerprint",
            Code.UNCLEAR_KEY,
            address=history.address,
        )
    return found[0]


def listing(records: Sequence[KeyRecord]) -> str:
    """Name keys so that `find_key` finds them."""
    return ", ".join(
        record.key.digest.hex()[:8] + f" ({record.label})" * bool(record.label)
        for record in records
    )


def _is_recovered(action: wire.Recover, code: bytes, history: History, *, dated: bool) -> bool:
    """A date cannot be moved later, so asking for that must go on to be refused."""
    starts = [history.keys[name].stolen_since for name in action.keys or history.keys]
    waiting = history.deletion or any(
        record.state(signatures.now()) == "pending" for record in history.keys.values()
    )
    if history.codes[:1] != [code.hex()] or waiting:
        return False
    return max(starts) == action.since if dated else max(starts) <= action.since
