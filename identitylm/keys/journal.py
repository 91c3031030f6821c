"""The signer's record of released halves, which stops splices (spec/addressed.md)."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from identitylm.errors import DamagedKeyError, StorageError
from identitylm.files import reporting

Pair = tuple[bytes, bytes]
"""The tags of one text's even and odd half. They reveal nothing of the text."""

_VERSION = 1
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS released (even BLOB, odd BLOB, PRIMARY KEY (even, odd))
        WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS released_odd ON released (odd);
    PRAGMA user_version = {_VERSION};
"""
_LOCK_WAIT_SECONDS = 30


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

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

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with reporting("open", self.path):
            if not self.path.exists():
                self.path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(self.path, _LOCK_WAIT_SECONDS)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > _VERSION:
                    raise DamagedKeyError(
                        f"the journal {self.path} is from a later release", "upgrade IdentityLM"
                    )
                if version == 0:
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.OperationalError as error:
            raise StorageError(f"cannot use the journal {self.path}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise DamagedKeyError(
                f"the journal {self.path} is damaged: {error}",
                "move it away, then run `identitylm restore` with your latest backup",
            ) from error


def _allows(database: sqlite3.Connection, pair: Pair) -> bool:
    rows = database.execute("SELECT even, odd FROM released WHERE even = ? OR odd = ?", pair)
    return all(row == pair for row in rows)
