"""Generating hundreds of texts at once on a CPU, in less than half the usual time.

At each step transformers copies the whole cache, and reads it once for each query head. The
arithmetic here is the same. Prompts must be of one length, because there is no mask.
"""

from functools import partial
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, Cache, DynamicLayer

Pair = tuple[torch.Tensor, torch.Tensor]


class _ReservedLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    def __init__(self, length: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._length = length

    def update(self, key_states: Any, value_states: Any, *args: Any, **kwargs: Any) -> Pair:
        keys, values = key_states, value_states
        if not self.is_initialized:
            self.lazy_initialization(keys, values)
            self._room = keys.new_empty(2, *keys.shape[:2], self._length, keys.shape[3])
        start = self.get_seq_length()
        used = self._room[:, :, :, : start + keys.shape[2]]
        used[:, :, :, start:] = torch.stack([keys, values])
        self.keys, self.values = used
        return used[0], used[1]


def _attend(
    module: Any, query: Any, keys: Any, values: Any, mask: Any, scaling: float, **_: Any
) -> tuple[torch.Tensor, None]:
    attend = partial(scaled_dot_product_attention, key=keys, value=values, scale=scaling)
    rows, heads, length, size = query.shape
    if length > 1:
        return attend(query, is_causal=True, enable_gqa=True).transpose(1, 2), None
    # Heads that share their keys pass as several queries of one head.
    output = attend(query.reshape(rows, keys.shape[1], -1, size))
    return output.reshape(rows, 1, heads, size), None


def generate(model: Any, prompts: list[list[int]], tokens: int, processor: Any) -> list[list[int]]:
    """Return exactly so many new tokens for each prompt. The processor must do the sampling."""
    AttentionInterface.register("grouped", _attend)
    model.set_attn_implementation("grouped")
    given = torch.tensor(prompts, device=model.device)
    layers: Any = [
        _ReservedLayer(given.shape[1] + tokens) for _ in range(model.config.num_hidden_layers)
    ]
    output = model.generate(
        given,
        attention_mask=torch.ones_like(given),
        cache=Cache(layers=layers),
        logits_processor=[processor],
        max_new_tokens=tokens,
        min_new_tokens=tokens,
        do_sample=False,
    )
    rows: list[list[int]] = output[:, given.shape[1] :].tolist()
    return rows
