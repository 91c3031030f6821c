"""GPT-2's architecture on the rows of a tree."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from identitylm.models.beam_search.layers import activation, product
from identitylm.models.beam_search.tree import Predict, Tree


class GPT2:
    def __init__(self, model: Any) -> None:
        self._body = model.transformer
        self._blocks = [_Block(block, model.config) for block in self._body.h]
        self._head = product(model.lm_head.weight)

    def start(self, tree: Tree, sources: Sequence[Sequence[int]]) -> Predict:
        def predict(tokens: Tensor, wanted: Tensor | None) -> Tensor:
            states = self._body.wte(tokens) + self._body.wpe(tree.positions)
            for block in self._blocks:
                block.add_to(states, tree)
            return self._head(self._body.ln_f(states if wanted is None else states[wanted]))

        return predict


class _Block:
    def __init__(self, block: Any, config: Any) -> None:
        self._block, self._attention, feed = block, block.attn, block.mlp
        self._project, self._merge, self._up, self._down = (
            product(part.weight.T, part.bias)
            for part in (block.attn.c_attn, block.attn.c_proj, feed.c_fc, feed.c_proj)
        )
        self._activation = activation(config.activation_function)

    def add_to(self, states: Tensor, tree: Tree) -> None:
        own = self._attention
        heads = self._project(self._block.ln_1(states)).view(-1, 3, own.num_heads, own.head_dim)
        states += self._merge(tree.attend(own.layer_idx, heads[:, 0], heads[:, 1:], own.scaling))
        states += self._down(self._activation(self._up(self._block.ln_2(states))))
