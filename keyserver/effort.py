"""A job in a worker's own threads must be brief. One that is not is begun again in a child."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IS_BRIEF = ContextVar("is_brief", default=False)


class NotBriefError(Exception):
    pass


@contextmanager
def briefly() -> Iterator[None]:
    token = _IS_BRIEF.set(True)
    try:
        yield
    finally:
        _IS_BRIEF.reset(token)


def may_take_long() -> None:
    """Call this before work whose cost a caller can choose, and before anything is written."""
    if _IS_BRIEF.get():
        raise NotBriefError
