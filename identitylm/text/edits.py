"""A change to a text, and how changes are made."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Edit:
    """`before`, which is original[start:end], becomes `after`."""

    start: int
    end: int
    before: str
    after: str
    kind: str
    """A kind from the lexicon, or "courtesy", "code" or "cover" for an addition."""


def apply(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """Return text[start:end] with the edits, which are in order and inside it, made."""
    parts = []
    for edit in edits:
        parts += [text[start : edit.start], edit.after]
        start = edit.end
    return "".join([*parts, text[start:end]])
