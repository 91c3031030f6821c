"""Labels: tokens without their white space and case, so that layout does not touch a mark."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np
import unicodedata2

from identitylm.text.standard import INVISIBLE, SPACES, WORD
from identitylm.watermarks.arrays import Integers

if TYPE_CHECKING:
    from tokenizers import Encoding, Tokenizer

BLANK = -1
"""The label of white space and of special tokens. It is never marked, and is in no context."""

_WITHOUT_INVISIBLE = str.maketrans("", "", INVISIBLE)


@dataclass(frozen=True)
class LabelledText:
    labels: Integers
    lengths: Integers
    _indices: Integers
    _encoding: "Encoding"
    _word_spans: list[tuple[int, int]]
    _word_starts: list[int]

    def span(self, start: int, stop: int) -> tuple[int, int]:
        """Return the characters of the original text that a range of labels covers."""
        first, last = map(self._encoding.token_to_chars, self._indices[[start, stop - 1]].tolist())
        assert first and last  # Only a token that the tokenizer adds has no place.
        return self._original(first[0]), self._original(last[1] - 1) + 1

    def _original(self, offset: int) -> int:
        # A token's offsets may take in the space before its word.
        word = bisect_right(self._word_starts, offset + 1) - 1
        start, end = self._word_spans[word]
        return min(start + max(offset - self._word_starts[word], 0), end - 1)


class Vocabulary:
    def __init__(self, tokenizer: "Tokenizer") -> None:
        self.tokenizer = tokenizer
        size = max(tokenizer.get_vocab().values()) + 1
        decoded = tokenizer.decode_batch([[token] for token in range(size)])
        texts = [text.strip(SPACES + INVISIBLE) for text in decoded]
        first = {b"": BLANK}
        # Pieces of characters all decode alike, and must stay apart. Only ASCII is folded,
        # because the rest would depend on Python's version of Unicode.
        self.labels = np.array(
            [
                token if "\ufffd" in text else first.setdefault(text.encode().lower(), token)
                for token, text in enumerate(texts)
            ],
            np.int64,
        )
        self._lengths = np.array([len(text) for text in texts], np.int64)

    def label(self, text: str) -> LabelledText:
        spans, words = [], []
        for match in WORD.finditer(text):
            if word := _plain(match[0]):
                spans.append(match.span())
                words.append(" " + word)
        encoding = self.tokenizer.encode("".join(words), add_special_tokens=False)
        tokens = np.array(encoding.ids, np.int64)
        kept = np.flatnonzero(self.labels[tokens] != BLANK)
        starts = list(accumulate(map(len, words[:-1]), initial=1))
        tokens = tokens[kept]
        return LabelledText(
            self.labels[tokens], self._lengths[tokens], kept, encoding, spans, starts
        )


def _plain(word: str) -> str:
    # Unlike the signing standard, this keeps curly quotes: models write them, as other tokens.
    if word.isascii():
        return word
    return str(unicodedata2.normalize("NFC", word.translate(_WITHOUT_INVISIBLE)))
