"""Cutting a text into passages that are short enough to be reworded one at a time."""

import re
from collections.abc import Iterator

from identitylm.errors import InputError
from identitylm.text.standard import WORD

_LONGEST = 240
_SHORT_LINE = 40
_SENTENCE_END = re.compile(r"[a-z\d)]{2}[.!?][\"'’”)]*$|[。！？]$")
_TITLES = frozenset(["Mrs.", "Prof.", "etc.", "vs."])


def passage_spans(text: str) -> Iterator[tuple[int, int]]:
    """A passage is a sentence, or a line that ends early. Only white space lies between two."""
    start = end = line = -1
    closed = False
    for word in WORD.finditer(text):
        if len(word[0]) > _LONGEST:
            raise InputError(
                f"line {text.count(chr(10), 0, word.start()) + 1} has {len(word[0]):,} characters "
                f"with no space, and the limit is {_LONGEST}",
                "this scheme rewords prose: leave out encoded data and long links",
            )
        breaks = text.count("\n", end, word.start()) if end >= 0 else 0
        if start < 0:
            start = line = word.start()
        elif (
            closed
            or breaks > 1
            or (breaks and end - line < _SHORT_LINE)
            or word.end() - start > _LONGEST
        ):
            yield start, end
            start = word.start()
        if breaks:
            line = word.start()
        end, closed = word.end(), bool(_SENTENCE_END.search(word[0])) and word[0] not in _TITLES
    if start >= 0:
        yield start, end
