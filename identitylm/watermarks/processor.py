"""The logits processor that marks text in `generate` of transformers."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from transformers import LogitsProcessor, TopPLogitsWarper
from transformers.generation.configuration_utils import BaseWatermarkingConfig

from identitylm.errors import InputError
from identitylm.watermarks.key import WatermarkKey
from identitylm.watermarks.labels import BLANK
from identitylm.watermarks.sampling import Sampling
from identitylm.watermarks.scheme import Array, Integers, Scheme, Step, beside, library

# Up to this many candidates in a batch, NumPy is faster than the calls of torch on any device.
_FEW = 2**14


@dataclass
class _Row:
    """What one text has gathered so far. Its prompt is no part of it: the reader has none."""

    context: tuple[int, ...] = ()
    used: set[tuple[int, ...]] = field(default_factory=set)
    surprise: float = 0.0

    def advance(self, label: int, width: int) -> None:
        if label != BLANK:
            self.used.add(self.context)
            self.context = (*self.context, label)[-width:]

    def is_ready(self, scheme: Scheme) -> bool:
        return (
            len(self.context) == scheme.context_width
            and self.context not in self.used
            and self.surprise >= scheme.opening_bits()
        )


class MarkingProcessor(LogitsProcessor):
    """Draws each token itself and leaves no other possible, so nothing later can undo the mark.

    It follows one call of `generate` at a time, and notices when the next one starts.
    """

    def __init__(
        self,
        key: WatermarkKey,
        scheme: Scheme,
        labels: Integers,
        symbols: Integers,
        sampling: Sampling,
    ) -> None:
        self._key, self._scheme, self._symbols, self._sampling = key, scheme, symbols, sampling
        # The last entry serves all logits past the tokenizer's vocabulary.
        self._labels = np.append(labels, BLANK)
        self._rows: list[_Row] = []
        self._previous = torch.empty(0, 0, dtype=torch.long)

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> Any:
        if len(scores) % len(self._symbols):
            raise InputError(
                f"there are {len(self._symbols)} messages for {len(scores)} rows",
                "give one message for each prompt, or one for all",
            )
        self._follow(input_ids)
        tokens, chances = self._candidates(scores)
        labels = beside(tokens, self._labels)[tokens.clip(max=len(self._labels) - 1)]
        rows = beside(tokens, np.arange(len(scores)))
        # An unmarked draw decides between a blank and a word, so the layout is the model's own.
        choices = _draw(chances)
        drawn = zip(labels[rows, choices].tolist(), chances[rows, choices].tolist(), strict=True)
        ready = []
        for index, (row, (label, chance)) in enumerate(zip(self._rows, drawn, strict=True)):
            if label != BLANK and row.is_ready(self._scheme):
                ready.append(index)
            else:
                row.surprise -= math.log2(chance)
        if ready:
            choices[ready] = self._marked_choices(ready, chances[ready], labels[ready])
        chosen = torch.asarray(tokens[rows, choices], device=scores.device)
        return torch.full_like(scores, -math.inf).scatter_(1, chosen[:, None], 0.0)

    def _follow(self, input_ids: torch.Tensor) -> None:
        previous, self._previous = self._previous, input_ids
        if previous.shape != input_ids[:, :-1].shape or previous.device != input_ids.device:
            self._rows = [_Row() for _ in range(len(input_ids))]
            return
        continues = (input_ids[:, :-1] == previous).all(dim=1)
        for index, token in enumerate(input_ids[:, -1].where(continues, -1).tolist()):
            if token < 0:
                self._rows[index] = _Row()
            else:
                label = int(self._labels[min(token, len(self._labels) - 1)])
                self._rows[index].advance(label, self._scheme.context_width)

    def _candidates(self, scores: torch.Tensor) -> tuple[Array, Array]:
        """Return the tokens that may be drawn and their chances, where work on them is fastest."""
        sampling, size = self._sampling, scores.shape[1]
        width = sampling.top_k or int(torch.count_nonzero(scores > -math.inf, dim=1).max())
        if width < size // 4 or 0 < sampling.top_k < size:
            logits, tokens = scores.topk(width)
        else:
            logits, tokens = scores, torch.arange(size, device=scores.device).expand_as(scores)
        few = logits.numel() <= _FEW
        # Apple's GPUs have no float64.
        if few or scores.device.type == "mps":
            logits, tokens = logits.cpu(), tokens.cpu()
        tempered: Any = logits.detach().double() / sampling.temperature
        if sampling.top_p < 1:
            tempered = TopPLogitsWarper(sampling.top_p)(tokens, tempered)
        chances = tempered.softmax(dim=1)
        return (tokens.numpy(), chances.numpy()) if few else (tokens, chances)

    def _marked_choices(self, ready: list[int], chances: Array, labels: Array) -> Array:
        chances = chances * (labels != BLANK)
        seeds = self._key.seeds(self._scheme, [self._rows[index].context for index in ready])
        # With `num_return_sequences`, each prompt has several rows in a run.
        symbols = self._symbols[np.array(ready) * len(self._symbols) // len(self._rows)]
        step = Step(chances / chances.sum(axis=1, keepdims=True), labels, seeds, symbols)
        return _draw(self._scheme.reweight(step))


def _draw(weights: Array) -> Array:
    # From the generator of torch, so that `torch.manual_seed` repeats a run on any device.
    shares = beside(weights, 1 - torch.rand(len(weights), 1, dtype=torch.float64).numpy())
    sums = library(weights).cumsum(weights, axis=1)
    return (sums < shares * sums[:, -1:]).sum(axis=1)


class MarkingConfig(BaseWatermarkingConfig):
    """For `generate(watermarking_config=...)`, which marks after all its own settings."""

    def __init__(self, name: str, make_processor: Callable[[], MarkingProcessor]) -> None:
        self._name, self._make_processor = name, make_processor

    def validate(self) -> None:
        """Everything was checked when the messages were encoded."""

    def construct_processor(self, vocab_size: int, device: object = None) -> MarkingProcessor:
        return self._make_processor()

    # transformers logs and saves these two, so neither may hold the key or a message.
    def to_dict(self) -> dict[str, Any]:
        return {"scheme": self._name}

    def to_json_string(self) -> str:
        return json.dumps(self.to_dict())
