"""Llama's architecture, which SmolLM2 has too, on the rows of a tree."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from identitylm.search.tokens.layers import activation, gated, joined, norm
from identitylm.search.tokens.tree import Predict, Tree


class Llama:
    def __init__(self, model: Any) -> None:
        self._body = model.model
        self._blocks = [_Block(layer, model.config) for layer in self._body.layers]
        self._norm, self._head = norm(self._body.norm), joined(model.lm_head)

    def start(self, tree: Tree, sources: Sequence[Sequence[int]]) -> Predict:
        def predict(tokens: Tensor, wanted: Tensor | None) -> Tensor:
            states = self._body.embed_tokens(tokens)
            turns = self._body.rotary_emb(states, tree.positions[None])
            cosines, sines = (each[0, :, None] for each in turns)
            sines[:, :, : sines.shape[2] // 2].neg_()
            for block in self._blocks:
                block.add_to(states, tree, cosines, sines)
            return self._head(self._norm(states if wanted is None else states[wanted]))

        return predict


class _Block:
    def __init__(self, layer: Any, config: Any) -> None:
        attention, feed = layer.self_attn, layer.mlp
        self._number, self._size = attention.layer_idx, attention.head_dim
        self._heads, self._shared = config.num_attention_heads, config.num_key_value_heads
        self._first_norm = norm(layer.input_layernorm)
        self._project = joined(attention.q_proj, attention.k_proj, attention.v_proj)
        self._merge = joined(attention.o_proj)
        self._second_norm = norm(layer.post_attention_layernorm)
        self._up = gated(activation(config.hidden_act), feed.gate_proj, feed.up_proj)
        self._down = joined(feed.down_proj)

    def add_to(self, states: Tensor, tree: Tree, cosines: Tensor, sines: Tensor) -> None:
        rows = states.shape[0]
        heads = self._project(self._first_norm(states)).view(rows, -1, self._size)
        turned = heads[:, : self._heads + self._shared]
        torch.addcmul(turned * cosines, turned.roll(self._size // 2, 2), sines, out=turned)
        pairs = heads[:, self._heads :].view(rows, 2, self._shared, self._size)
        states += self._merge(tree.attend(self._number, heads[:, : self._heads], pairs, None))
        states += self._down(self._up(self._second_norm(states)))
