"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes a stage, such as "loading" or "searching", and its share done. Raise in it to cancel."""


def quiet(stage: str, share: float) -> None:
    """Report nothing."""
