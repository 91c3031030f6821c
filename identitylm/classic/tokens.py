"""From a text to the tokens that carry signal. This needs a tokenizer and no model."""

import hashlib
from collections.abc import Iterable
from functools import cache

from identitylm.models import load_tokenizer
from identitylm.text.standard import normal_form

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
# Another revision's tokenizer could lose every mark.
_DEFAULT_REVISION = "a10cc1512eabd3dde888204e902eca88bddb4951"
_STRETCH = 10_000
"""Words tokenized at a time, which bounds the memory."""


class Reader:
    """Knows a token by its letters and digits alone. One that has none carries no signal."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self.model = model
        self.revision = _DEFAULT_REVISION if model == DEFAULT_MODEL else None
        self.tokenizer = load_tokenizer(model, self.revision)
        # A text that spells out a control token is still only text.
        self.tokenizer.encode_special_tokens = True
        self.value = cache(self._value)

    def tokens(self, text: str) -> list[int]:
        words = normal_form(text).split(" ")
        stretches = (" ".join(words[at : at + _STRETCH]) for at in range(0, len(words), _STRETCH))
        return [token for stretch in stretches for token in self.encode(f" {stretch}")]

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def values(self, tokens: Iterable[int]) -> list[int]:
        return [value for value in map(self.value, tokens) if value]

    def read(self, text: str) -> list[int]:
        return self.values(self.tokens(text))

    def _value(self, token: int) -> int:
        letters = "".join(filter(str.isalnum, self.tokenizer.decode([token]))).casefold()
        if not letters:
            return 0
        return int.from_bytes(hashlib.sha256(letters.encode()).digest()[:8], signed=True) | 1
