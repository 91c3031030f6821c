"""A job in a worker's own threads must be brief. One that is not is begun again in a child."""

from contextvars import ContextVar

_IS_BRIEF = ContextVar("is_brief", default=False)


class NotBriefError(Exception):
    pass


def keep_brief() -> None:
    """Hold every later job of this thread to that."""
    _IS_BRIEF.set(True)


def may_take_long() -> None:
    """Call this before work whose cost a caller can choose, and before anything is written."""
    if _IS_BRIEF.get():
        raise NotBriefError
