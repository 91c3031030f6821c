"""The key folder as the window sees it. Its methods may wait, so they belong in a job."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from identitylm import (
    Home,
    Identity,
    PassphraseError,
    PublicKey,
    UnknownKeyError,
)
from identitylm.desktop.core.problems import Locked, Problem
from identitylm.directory import Directory, History, Owner, refresh
from identitylm.directory.client.contacts import best_key
from identitylm.directory.client.owner import Publication
from identitylm.directory.client.registering import Unregistered


@dataclass(frozen=True)
class Contact:
    key: PublicKey
    state: str
    compared: bool


@dataclass(frozen=True)
class Overview:
    me: PublicKey | None
    contacts: list[Contact]
    directory: str
    """The one that the key was published to, if any."""


class Keychain:
    def __init__(self, folder: Path) -> None:
        self.home = Home(folder)
        self.unlocked: Identity | None = None

    def identity(self) -> Identity:
        """The key in memory counts only while it is the one on disk, which others may change."""
        if not self.unlocked or self.unlocked.public != self.home.public_key():
            try:
                self.unlocked = self.home.unlock()
            except PassphraseError:
                raise Locked(
                    "Your key is locked.", "Try again, and give your passphrase."
                ) from None
        return self.unlocked

    def lock(self) -> None:
        self.unlocked = None
        self.home.lock()

    def overview(self) -> Overview:
        contacts = self.home.contacts
        return Overview(
            self.home.public_key() if self.home.has_key() else None,
            [Contact(key, contacts.state(key), contacts.is_confirmed(key)) for key in contacts],
            (self.home.records.get("default", "directory") or b"").decode(),
        )

    def directory(self, url: str | None = None) -> Directory:
        if url is not None and not url.strip():
            raise Problem(
                "The directory’s address is missing.",
                "Whoever runs the directory can tell you. It looks like keys.example.org.",
            )
        return Directory(url and url.strip(), self.home)

    def owner(self, url: str | None = None) -> Owner:
        return Owner(self.directory(url), self.identity())

    def own_history(self, url: str | None = None) -> History | None:
        """As `Owner.history`, but without the passphrase."""
        with suppress(UnknownKeyError):
            return self.directory(url).look_up(self.home.public_key().address, accept=True)
        return None

    def publish(
        self, url: str, label: str, earlier_code: str, lost: list[str] | None, since: float | None
    ) -> Publication | None:
        """Return None if the key is listed already, as a colleague's is."""
        owner, code = self.owner(url), earlier_code.strip() or None
        if owner.join():
            return None
        return owner.begin(label.strip(), revocation_code=code, replaces=lost, since=since)

    def look_up(self, url: str, name: str, accept: bool) -> PublicKey:
        directory = self.directory(url)
        return best_key(directory, directory.look_up(name, accept=accept), accept=accept)

    def refresh(self, url: str) -> list[tuple[bool, str]]:
        directory = self.directory(url)
        directory.connection.keys(fresh=True)
        return list(refresh(directory))

    def forget_directory(self) -> None:
        self.directory().forget()
        self.home.records.forget("default", "directory")

    def rotate(self, passphrase: str, unregistered: Unregistered | None) -> None:
        home = self.home
        with home.changing():
            self.unlocked = home.unlock(passphrase)
            history = home.records.get("default", "directory") and self.own_history()
            if history and self.unlocked.public.digest.hex() in history.keys:
                self.unlocked = self.owner().rotate(passphrase, unregistered=unregistered)
            else:
                self.unlocked = home.switch_key(home.successor(passphrase), passphrase)

    def start_again(self) -> Path:
        self.unlocked = None
        kept = self.home.set_key_aside()
        self.home.records.forget("default", "directory")
        return kept
