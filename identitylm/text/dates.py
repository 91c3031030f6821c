"""Times as they are shown to people."""

from datetime import UTC, datetime


def date(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
