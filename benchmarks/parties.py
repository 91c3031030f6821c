"""Throw-away keys for a measurement."""

from pathlib import Path

from identitylm import Home, Identity

PASSPHRASE = "benchmark"


def parties(folder: Path) -> tuple[Identity, Identity]:
    """Return writer@example.org and reader@example.org, whose homes are made in the folder."""
    homes = {role: Home(folder / role) for role in ("writer", "reader")}
    for role, home in homes.items():
        if not home.has_key():
            home.create(f"{role}@example.org", passphrase=PASSPHRASE)
    writer, reader = (home.unlock(PASSPHRASE) for home in homes.values())
    homes["writer"].contacts.add(reader.public)
    homes["reader"].contacts.add(writer.public)
    return writer, reader
