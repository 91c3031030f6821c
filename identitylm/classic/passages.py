"""Cutting a text into passages that are short enough to be reworded one at a time."""

import re
from collections.abc import Iterator

from identitylm.classic.keys import SIZES, PublicKey
from identitylm.classic.tokens import Reader
from identitylm.errors import InputError, NoRoomError
from identitylm.text.limits import check_text
from identitylm.text.standard import WORD

MAX_CHARACTERS = 100_000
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


def check_length(text: str, key: PublicKey, reader: Reader) -> None:
    """Refuse a text that cannot be marked at all. This needs no model."""
    check_text(text, MAX_CHARACTERS)
    tokens = sum(len(reader.read(text[start:end])) for start, end in passage_spans(text))
    if tokens < 2 * key.size:
        smaller = f", or make a key with K = {tokens // 2}" if tokens // 2 in SIZES else ""
        raise NoRoomError(
            f"the text has {tokens} tokens of words and numbers, "
            f"and K = {key.size} needs {2 * key.size}",
            f"write more{smaller}",
            missing_bits=min(2 * key.size - tokens, key.size),
        )
