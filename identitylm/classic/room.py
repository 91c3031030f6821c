"""What a text must be to be marked at all. Checking it needs no model."""

from identitylm.classic.keys import SIZES, PublicKey
from identitylm.classic.passages import passage_spans
from identitylm.classic.reading import Reader
from identitylm.errors import NoRoomError
from identitylm.text.limits import check_text

MAX_CHARACTERS = 100_000


def check_length(text: str, key: PublicKey, reader: Reader) -> None:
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
