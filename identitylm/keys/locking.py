"""Letting one program at a time change a key folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from identitylm import files
from identitylm.errors import StorageError

# The holder may be waiting for a directory.
_WAIT_SECONDS = 180


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """A thread can take it again while it holds it. The system frees it if the holder dies."""
    # Slow to load, and checking a text does not need it.
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        with files.reporting("change", folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(folder.resolve() / "lock", _WAIT_SECONDS, 0o600, is_singleton=True)
            try:
                held.enter_context(lock)
            except Timeout:
                raise StorageError(
                    f"another program is changing the keys in {folder}",
                    "let it finish or stop it, and try again",
                ) from None
        yield
