"""What the owner of an identity can do in a directory."""

from collections.abc import Iterable
from contextlib import suppress

from identitylm.directory import signatures, wire
from identitylm.directory.client import Directory
from identitylm.directory.history import History
from identitylm.errors import DirectoryError, InputError
from identitylm.keys.bundle import PublicKey
from identitylm.keys.home import Identity
from identitylm.keys.names import parse_address

USUAL_THEFT = 7 * 86400


class Owner:
    def __init__(self, directory: Directory, identity: Identity) -> None:
        self._directory, self._identity = directory, identity

    def history(self) -> History:
        """The owner must be able to see their own identity, whatever has happened to it."""
        return self._directory.look_up(self._identity.key.address, accept=True)

    def publish(self, label: str = "", *, revocation_code: str | None = None) -> str:
        """Ask for a mailed code, and return the revocation code to keep. It is stored nowhere.

        With the identity's first revocation code, a new key need not wait.
        """
        code, vouch = revocation_code or signatures.new_revocation_code(), b""
        if revocation_code:
            vouching = signatures.message("vouch", self._identity.public.digest)
            vouch = signatures.signer(signatures.revocation_seed(code)).sign(vouching)
        self._do(wire.Publish(label, signatures.revocation_key(code).hex(), vouch))
        self._directory.home.records.put("default", "directory", self._directory.url.encode())
        return code

    def confirm(self, mailed_code: str) -> float | None:
        """Return when the key becomes active, if it has to wait."""
        until = self._do(wire.Confirm(mailed_code))
        self.history()
        return until

    def domain_record(self) -> tuple[str, str]:
        """Return the name and value of the TXT record that `prove_domain` needs."""
        return signatures.domain_record(self._identity.public)

    def prove_domain(self) -> None:
        self._do(wire.Domain())

    def add(self, key: PublicKey, label: str) -> None:
        self._do(wire.Add(key.to_bytes(), label))

    def rotate(self, passphrase: str) -> Identity:
        """Hand over to a new key. The old one stays in the key file, to check old mail."""
        home = self._directory.home
        home.unlock(passphrase)
        # Texts that wait must get their dates while the old key still can register.
        with suppress(DirectoryError):
            self._directory.send_queued(self._identity)
        own = self.history().keys.get(self._identity.public.digest.hex())
        # The new key is on disk before the directory hears of it, so a lost reply loses nothing.
        spares = [key.public for key in self._identity.other_keys]
        key = next((key for key in spares if own and key.digest.hex() == own.successor), None)
        if key is None:
            key = home.add_spare_key(passphrase)
            self._do(wire.Rotate(key.to_bytes()))
        self._identity = home.switch_key(key, passphrase)
        return self._identity

    def retire(self) -> None:
        self._do(wire.Retire())

    def revoke(self, key: str | None = None, *, since: float | None = None) -> float | None:
        """Revoke this key, or remove another. Return until when that one can undo it."""
        own = self._identity.public.digest.hex()
        return self._do(wire.Revoke(find_key(self.history(), key) if key else own, since))

    def undo(self, key: str | None = None) -> None:
        """Cancel another key's removal; or this key's, a waiting key and a deletion."""
        self._do(wire.Undo(find_key(self.history(), key) if key else None))

    def configure(self, *, notice: str | None = None, check_wording: bool | None = None) -> None:
        now = self.history().settings
        wording = now.check_wording if check_wording is None else check_wording
        self._do(wire.Settings(now.notice if notice is None else notice, wording))

    def delete(self) -> float | None:
        """Return when the identity will be erased."""
        return self._do(wire.Delete())

    def _do(self, action: wire.Action) -> float | None:
        return self._directory.request(self._identity, action).until


def revoke_with_code(
    directory: Directory,
    address: str,
    code: str,
    *,
    keys: Iterable[str] = (),
    since: float | None = None,
) -> None:
    """Revoke the named keys, or all, and void what they did from `since`, or a week ago."""
    since = signatures.now() - USUAL_THEFT if since is None else since
    address, seed = parse_address(address), signatures.revocation_seed(code)
    named = tuple(find_key(directory.look_up(address, accept=True), key) for key in keys)
    public, identifier = signatures.revocation_key(code), directory.connection.identifier
    made = signatures.request(seed, public, identifier, address, wire.Recover(named, since))
    directory.connection.call("/v1/requests", wire.Outcome, made)


def find_key(history: History, name: str) -> str:
    """Return the fingerprint of the key with this label, or whose fingerprint starts so."""
    start = "".join(name.lower().split())
    found = [key for key in history.keys if len(start) >= 8 and key.startswith(start)]
    labelled = [key for key, record in history.keys.items() if record.label == name]
    in_use = [
        key
        for key in labelled
        if history.keys[key].state(signatures.now()) not in ("retired", "revoked")
    ]
    found = found or in_use or labelled
    if len(found) != 1:
        raise InputError(
            f"{len(found) or 'no'} keys of {history.address} go by {name!r}",
            f"`identitylm lookup {history.address}` shows their fingerprints",
        )
    return found[0]
