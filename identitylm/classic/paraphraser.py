"""A model that says a passage again in other words, and what its tokens are."""

from collections.abc import Sequence

import torch

from identitylm.classic.tokens import Reader
from identitylm.errors import ModelError
from identitylm.models import load_model
from identitylm.models.beam_search import BeamSearch, Prompt

_ORDER = "Rewrite this text in other words:"
_EXAMPLES = (
    "Text: I will call you when the parcel arrives, so please stay near the phone.\n"
    "Same meaning: I will ring you once the parcel is here, so please keep close to the phone.\n"
    "Text: Thanks, Ada\n"
    "Same meaning: Many thanks, Ada\n"
    "Text: Did the board approve our plan for 2 new shops?\n"
    "Same meaning: Has the board agreed to our plan to open 2 more shops?\n"
    "Text:"
)
_CUE = "\nSame meaning:"
_MARKS = frozenset(",.;:?!")


class Paraphraser:
    """The tables have an entry for each token, and lie on the model's device."""

    def __init__(self, reader: Reader, device: str | None = None) -> None:
        self.reader = reader
        self.model = load_model(reader.model, reader.revision, device)
        self.search = BeamSearch(self.model)
        config, tokenizer = self.model.config, reader.tokenizer
        if tokenizer.get_vocab_size() > config.vocab_size:
            raise ModelError(f"the tokenizer of {reader.model} has tokens that its model lacks")
        self.end: int = (
            config.eos_token_id if config.is_encoder_decoder else reader.encode("\n")[-1]
        )
        tokens = range(config.vocab_size)
        # A decoder may drop the space before a text's first token, so each token follows another.
        anchor = reader.tokens("a")
        lead = len(tokenizer.decode(anchor))
        texts = [text[lead:] for text in tokenizer.decode_batch([[*anchor, n] for n in tokens])]
        read_back = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        words = [
            text[:1] == " " and text[1:].isalnum() and again.ids == [token]
            for token, text, again in zip(tokens, texts, read_back, strict=True)
        ]
        self.values = self.tensor([reader.value(token) for token in tokens])
        self.words = self.tensor(words)
        """Tokens that are a space and a word, and are read back as themselves."""
        self.marks = self.tensor([text in _MARKS for text in texts])

    def prompt(self, source: Sequence[int], written: Sequence[int]) -> Prompt:
        config, encode = self.model.config, self.reader.encode
        if config.is_encoder_decoder:
            order = [*encode(_ORDER), *source, self.end]
            return Prompt([config.decoder_start_token_id, *written], source=order)
        start = [] if config.bos_token_id is None else [config.bos_token_id]
        return Prompt([*start, *encode(_EXAMPLES), *source, *encode(_CUE), *written])

    def tensor(self, values: Sequence[object]) -> torch.Tensor:
        return torch.tensor(values, device=self.search.device)
