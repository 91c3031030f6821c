"""The signer's record of released halves, which stops splices (spec/addressed.md)."""

import sqlite3
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from identitylm.keys.database import connect

Pair = tuple[bytes, bytes]
"""The tags of one text's even and odd half. They reveal nothing of the text."""

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS released (even BLOB, odd BLOB, PRIMARY KEY (even, odd))
        WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS released_odd ON released (odd)
"""


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._connect = partial(connect, path, _SCHEMA, "journal")

    def allows(self, pair: Pair) -> bool:
        """Tell whether neither half was released, unless in this very text."""
        with self._connect() as database:
            return _allows(database, pair)

    def record(self, pair: Pair) -> bool:
        """Record a text under the write lock. False means that it must not be released."""
        with self._connect() as database:
            database.execute("BEGIN IMMEDIATE")
            if not _allows(database, pair):
                return False
            database.execute("INSERT OR IGNORE INTO released VALUES (?, ?)", pair)
            return True

    def pairs(self) -> list[Pair]:
        with self._connect() as database:
            return database.execute("SELECT even, odd FROM released").fetchall()

    def merge(self, pairs: Iterable[Pair]) -> None:
        with self._connect() as database:
            database.executemany("INSERT OR IGNORE INTO released VALUES (?, ?)", pairs)


def _allows(database: sqlite3.Connection, pair: Pair) -> bool:
    rows = database.execute("SELECT even, odd FROM released WHERE even = ? OR odd = ?", pair)
    return all(row == pair for row in rows)
