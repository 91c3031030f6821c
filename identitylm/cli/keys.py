"""The commands for one's own key and for contacts."""

from functools import partial
from pathlib import Path

import click

from identitylm import Home, PublicKey
from identitylm.cli import batch, console, passphrases
from identitylm.operations import output
from identitylm.operations.opening import read_key


def _describe(key: PublicKey) -> str:
    name = f" ({key.name})" if key.name else ""
    return f"{key.address}{name}\n  fingerprint {key.fingerprint}"


@click.command()
@click.option("--email", required=True, metavar="ADDR", help="The address that you write from.")
@click.option("--name", default="", help="Your name.")
def keygen(email: str, name: str) -> None:
    """Make your key."""
    keys, passphrase = (
        passphrases.keychain(),
        partial(passphrases.get, "New passphrase", twice=True),
    )
    identity = keys.create(email, name, passphrase, remember=passphrases.is_typed())
    console.say(f"Made a key in {keys.home.folder} for {_describe(identity.public)}")
    console.say("Next: give contacts the output of `identitylm export`, and make a `backup`.")


@click.command()
def export() -> None:
    """Print your public key, to give to others."""
    console.output(Home().public_key().to_text(), end_line=False)


@click.command("import")
@click.argument("file")
def import_(file: str) -> None:
    """Add a contact's public key from FILE (- for standard input)."""
    if not passphrases.keychain().add_contact(key := read_key(batch.source(file))):
        console.say("That is your own key, so there is nothing to import.")
        return
    console.say(f"Imported {_describe(key)}")
    console.say("Anyone can make a key for any address. Compare this fingerprint with its owner,")
    console.say("in person or by phone: `identitylm contacts` shows them their own.")


@click.command()
@click.option("--remove", metavar="ADDR", help="Forget this contact's key.")
def contacts(remove: str | None) -> None:
    """List your own and your contacts' fingerprints."""
    home = Home()
    if remove is not None:
        home.contacts.remove(remove)
        console.say(f"Removed {output.one_line(remove)}")
        return
    if home.has_key():
        console.output(f"you: {_describe(home.public_key())}")
    for key in home.contacts:
        state = home.contacts.state(key)
        console.output(_describe(key) + f"\n  This key is {state}." * (state != "active"))


@click.command()
@click.argument("file", type=Path)
def backup(file: Path) -> None:
    """Write your key, contacts and journal to a new, encrypted FILE."""
    home = Home()
    address = home.public_key().address
    output.refuse_existing(file)
    # Never from the keyring: a backup is of no use to someone who has forgotten the passphrase.
    home.backup(file, passphrases.get(f"Passphrase for {address}"))
    console.say("Wrote the backup. It opens with your present passphrase, also after a change.")


@click.command()
@click.argument("file", type=Path)
def restore(file: Path) -> None:
    """Bring back what a backup FILE holds."""
    identity = Home().restore(file, passphrases.get("Passphrase of the backup"))
    console.say(f"Restored {_describe(identity.public)}")


@click.command()
def passphrase() -> None:
    """Change your passphrase. Scripts give the new one in IDENTITYLM_NEW_PASSPHRASE."""
    home = Home()
    old = passphrases.get(f"Present passphrase for {home.public_key().address}")
    home.unlock(old)
    new = passphrases.get("New passphrase", "IDENTITYLM_NEW_PASSPHRASE", twice=True)
    home.change_passphrase(old, new)
    console.say("Changed the passphrase. Earlier backups still open with the old one.")


@click.command()
def lock() -> None:
    """Take your key out of the system's keyring."""
    Home().lock()
    console.say("The next command will ask for your passphrase.")
