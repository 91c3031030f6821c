"""Whether each of two wordings follows from the other, by a model trained to tell."""

from collections.abc import Sequence

import torch
from torch.nn.utils.rnn import pad_sequence

from identitylm.models import load_model, load_tokenizer, running

_BATCH, _MOST_TOKENS = 32, 512
# What the model cannot read whole is taken not to follow: cutting it might cut the difference.
_UNREAD = [-14.0, 0.0]


class Entailment:
    def __init__(self, name: str, revision: str | None, device: str | None = None) -> None:
        self._tokenizer = load_tokenizer(name, revision)
        self._model = load_model(name, revision, device, classifier=True)

    @running()
    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        """Return the log-odds of entailment and contradiction for each premise and hypothesis."""
        config, encoded = self._model.config, self._tokenizer.encode_batch(list(pairs))
        readable = (n for n, each in enumerate(encoded) if len(each) <= _MOST_TOKENS)
        order = sorted(readable, key=lambda n: len(encoded[n]))
        labels = [config.label2id[name] for name in ("entailment", "contradiction")]
        found: dict[int, list[float]] = {}
        for first in range(0, len(order), _BATCH):
            batch = order[first : first + _BATCH]
            rows = [torch.tensor(encoded[n].ids) for n in batch]
            tokens = pad_sequence(rows, True, config.pad_token_id).to(self._model.device)
            logits = self._model(tokens, tokens != config.pad_token_id).logits
            odds = logits.float().softmax(1)[:, labels].logit(1e-6).tolist()
            found.update(zip(batch, odds, strict=True))
        return [found.get(n, _UNREAD) for n in range(len(pairs))]
