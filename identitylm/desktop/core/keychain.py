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
    UnreachableError,
)
from identitylm.desktop.core.problems import Locked, Problem
from identitylm.directory import Directory, History, Owner, refresh, signatures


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
            [Contact(key, contacts.state(key), self.is_compared(key)) for key in contacts],
            (self.home.records.get("default", "directory") or b"").decode(),
        )

    def is_compared(self, key: PublicKey) -> bool:
        return self.home.records.get("compared", key.digest.hex()) is not None

    def set_compared(self, key: PublicKey) -> None:
        self.home.records.put("compared", key.digest.hex(), b"")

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

    def own_state(self, url: str | None = None) -> str:
        """Ask the directory about this key. The answer is empty if it is not listed."""
        history = self.own_history(url)
        record = history.keys.get(self.home.public_key().digest.hex()) if history else None
        return record.state(signatures.now()) if record else ""

    def require_published(self) -> None:
        """Refuse to sign what nobody could check. Out of the directory's reach, signing goes on."""
        directory = self.directory()
        with suppress(UnreachableError):
            if (state := self.own_state()) != "active":
                raise Problem(
                    f"Your key is {state or 'not published'} in {directory.url}, so nobody could "
                    "check this message there.",
                    "See Keys and contacts, Directory.",
                )

    def publish(self, url: str, label: str, earlier_code: str) -> str | None:
        """Return the revocation code, or None if the key is listed already, as a colleague's is."""
        owner = self.owner(url)
        if self.own_state(url) in ("active", "pending", "suspended"):
            self.home.records.put("default", "directory", self.directory(url).url.encode())
            return None
        return owner.publish(label.strip(), revocation_code=earlier_code.strip() or None)

    def look_up(self, url: str, name: str, accept: bool) -> PublicKey:
        """Return someone's newest active key."""
        history = self.directory(url).look_up(name, accept=accept)
        now = signatures.now()
        for record in reversed(history.keys.values()):
            if record.state(now) == "active":
                return record.key
        raise Problem(f"{history.address} has no key in use.", "Ask them to publish a new one.")

    def refresh(self, url: str) -> list[tuple[bool, str]]:
        directory = self.directory(url)
        directory.connection.keys(fresh=True)
        return list(refresh(directory))

    def forget_directory(self) -> None:
        self.directory().forget()
        self.home.records.forget("default", "directory")

    def rotate(self, passphrase: str) -> None:
        self.unlocked = self.home.unlock(passphrase)
        if self.home.records.get("default", "directory") and self.own_state():
            self.unlocked = self.owner().rotate(passphrase)
        else:
            self.unlocked = self.home.switch_key(self.home.add_spare_key(passphrase), passphrase)

    def start_again(self) -> Path:
        self.unlocked = None
        kept = self.home.set_key_aside()
        self.home.records.forget("default", "directory")
        return kept
