"""The key folder: one person's secret key, contacts and journal."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from identitylm import files
from identitylm.errors import DamagedKeyError, InputError, PassphraseError
from identitylm.framing import frame, unframe
from identitylm.keys import armor, system_keyring
from identitylm.keys.bundle import PublicKey, SecretKey
from identitylm.keys.contacts import MAX_KEY_BYTES, Contacts
from identitylm.keys.journal import Journal
from identitylm.keys.names import parse_address
from identitylm.keys.sealed import Sealed

MAX_BACKUP_BYTES = 500_000_000


@dataclass(frozen=True)
class Identity:
    """An unlocked key, with its owner's journal and contacts."""

    key: SecretKey
    journal: Journal
    contacts: Contacts

    @property
    def public(self) -> PublicKey:
        return self.key.public

    def key_for(self, address: str) -> PublicKey:
        """Return a contact's key, or the owner's own for their own address."""
        own = parse_address(address) == self.key.address
        return self.public if own else self.contacts.get(address)


class Home:
    """By default the folder is IDENTITYLM_HOME, or else the user's data folder."""

    def __init__(self, folder: str | Path | None = None) -> None:
        folder = folder or os.environ.get("IDENTITYLM_HOME")
        self.folder = Path(folder or platformdirs.user_data_dir("identitylm", False)).expanduser()
        self.contacts = Contacts(self.folder / "contacts")
        self._secret_file = self.folder / "secret.key"
        self._journal = Journal(self.folder / "journal.sqlite")

    def has_key(self) -> bool:
        with files.reporting("read", self.folder):
            return self._secret_file.exists()

    def require_no_key(self) -> None:
        if self.has_key():
            raise InputError(
                f"{self.folder} holds a key already, and a key is never overwritten",
                "set IDENTITYLM_HOME to another folder for a second key",
            )

    def create(
        self, address: str, name: str = "", *, passphrase: str, remember: bool = False
    ) -> Identity:
        """Make a new key. With `remember`, the system's keyring can unlock it from now on."""
        self.require_no_key()
        key = SecretKey.generate(address, name)
        self._store(key, passphrase)
        return (
            self.unlock(passphrase, remember=True)
            if remember
            else Identity(key, self._journal, self.contacts)
        )

    def public_key(self) -> PublicKey:
        return self._sealed().owner

    def unlock(self, passphrase: str | None = None, *, remember: bool = False) -> Identity:
        """Open the secret key with the passphrase or, without one, through the keyring."""
        sealed = self._sealed()
        if passphrase is not None:
            file_key = sealed.file_key(passphrase)
        elif recalled := system_keyring.recall(sealed):
            file_key = recalled
        else:
            raise PassphraseError(
                f"the key of {sealed.owner.address} needs its passphrase",
                "run this on a terminal, or set IDENTITYLM_PASSPHRASE",
            )
        key = _owned_key(sealed, sealed.open(file_key))
        if remember:
            system_keyring.remember(sealed, file_key)
        return Identity(key, self._journal, self.contacts)

    def lock(self) -> None:
        """Take the key out of the keyring, so that it needs its passphrase again."""
        system_keyring.forget(self._sealed())

    def change_passphrase(self, old: str, new: str) -> None:
        before = self._sealed()
        text = _seal(self.unlock(old).key, new)
        files.replace(self._secret_file, text)
        system_keyring.forget(before)

    def backup(self, path: str | Path, passphrase: str) -> None:
        """Write the key, contacts and journal to a new file, under the key's passphrase."""
        key = self.unlock(passphrase).key
        content = frame(
            key.to_bytes(),
            frame(*(contact.to_bytes() for contact in self.contacts)),
            frame(*(frame(*pair) for pair in self._journal.pairs())),
        )
        sealed = Sealed.seal("backup", key.public, content, passphrase)
        files.create(Path(path), sealed.to_text().encode())

    def restore(self, path: str | Path, passphrase: str) -> Identity:
        """Bring a backup in. What this folder has already, newer contacts included, stays."""
        sealed = Sealed.from_text("backup", files.decode(files.read(Path(path), MAX_BACKUP_BYTES)))
        if self.has_key() and self.public_key() != sealed.owner:
            self.require_no_key()
        with armor.reporting_damage("backup"):
            secret, listed, journal = armor.expect(sealed.open(sealed.file_key(passphrase)), 3)
            key = _owned_key(sealed, unframe(secret))
            contacts = [PublicKey.from_fields(unframe(contact)) for contact in unframe(listed)]
            pairs = [(even, odd) for even, odd in map(unframe, unframe(journal))]
        self._make_folder()
        # The key comes last, so that an interrupted restore cannot sign without its journal.
        self._journal.merge(pairs)
        for contact in contacts:
            if self.contacts.find(contact.address) is None:
                self.contacts.add(contact)
        if not self.has_key():
            self._store(key, passphrase)
        return Identity(key, self._journal, self.contacts)

    def _make_folder(self) -> None:
        with files.reporting("create", self.folder):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _store(self, key: SecretKey, passphrase: str) -> None:
        text = _seal(key, passphrase)
        self._make_folder()
        files.create(self._secret_file, text)

    def _sealed(self) -> Sealed:
        if not self.has_key():
            raise InputError(
                f"you have no key yet in {self.folder}",
                "make one with `identitylm keygen --email ADDRESS`",
            )
        try:
            text = files.decode(files.read(self._secret_file, MAX_KEY_BYTES))
            return Sealed.from_text("secret key", text)
        except (DamagedKeyError, InputError) as error:
            raise DamagedKeyError(
                f"{self._secret_file}: {error}",
                "if a later release wrote it, upgrade; if not, move it away and run "
                "`identitylm restore` with a backup",
            ) from error


def _seal(key: SecretKey, passphrase: str) -> bytes:
    return Sealed.seal("secret key", key.public, key.to_bytes(), passphrase).to_text().encode()


def _owned_key(sealed: Sealed, fields: list[bytes]) -> SecretKey:
    key = SecretKey.from_fields(fields)
    with armor.reporting_damage(sealed.kind):
        if key.public != sealed.owner:
            raise ValueError("its secret and public keys do not belong together")
    return key
