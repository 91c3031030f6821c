"""The small SQLite files of a key folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from identitylm.errors import DamagedKeyError, StorageError
from identitylm.files import reporting

_VERSION = 1
_LOCK_WAIT_SECONDS = 30


@contextmanager
def connect(path: Path, schema: str, what: str) -> Iterator[sqlite3.Connection]:
    """Open a file, making it if need be, for one transaction."""
    with reporting("open", path):
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)) as database, database:
            # By default a commit can be undone by a power cut, most of all on macOS.
            database.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise DamagedKeyError(
                    f"the {what} {path} is from a later release", "upgrade IdentityLM"
                )
            if version == 0:
                database.executescript(f"{schema}; PRAGMA user_version = {_VERSION}")
            yield database
    except sqlite3.OperationalError as error:
        raise StorageError(f"cannot use the {what} {path}: {error}") from error
    except sqlite3.DatabaseError as error:
        raise DamagedKeyError(
            f"the {what} {path} is damaged: {error}",
            "move it away, then restore your latest backup",
        ) from error
