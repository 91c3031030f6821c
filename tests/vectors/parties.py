"""The throw-away people of the vectors."""

from pathlib import Path

from identitylm import Home, Identity

Case = dict[str, object]
PASSPHRASE = "caf\u00e9 table lantern"


def person(folder: Path, name: str) -> Identity:
    return Home(folder / name).create(f"{name}@example.org", name.title(), passphrase=PASSPHRASE)
