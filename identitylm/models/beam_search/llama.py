"""Llama's architecture, which SmolLM2 has too, from its weights alone.

Importing transformers takes longer than signing a mail does, so this needs only torch.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import silu

from identitylm.models.beam_search.layers import Layer, gated, norm
from identitylm.models.beam_search.tree import Predict, Tree

Attend = Callable[[int, Tensor, Tensor], Tensor]
"""From a layer's number, the rows' queries and their keys and values, as in `Tree.attend`."""


def is_plain_llama(config: Mapping[str, Any]) -> bool:
    """`config` is what a model's config.json holds, from any version of transformers."""
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {"rope_type": "default"}
    return (
        config.get("model_type") == "llama"
        and config.get("hidden_act") == "silu"
        and rope.get("rope_type") == "default"
        and not (config.get("attention_bias") or config.get("mlp_bias"))
    )


class Llama:
    def __init__(
        self,
        config: Mapping[str, Any],
        weights: Mapping[str, Tensor],
        join: Callable[..., Layer],
    ) -> None:
        self._embeddings = weights["model.embed_tokens.weight"]
        self.dtype = self._embeddings.dtype
        self._blocks = [
            _Block(number, config, weights, join) for number in range(config["num_hidden_layers"])
        ]
        self._norm = norm(weights["model.norm.weight"], config["rms_norm_eps"])
        self.logits = join(weights.get("lm_head.weight", self._embeddings))
        size, base = self._blocks[0].size, (config.get("rope_parameters") or config)["rope_theta"]
        frequencies = 1 / base ** (torch.arange(0, size, 2) / size)
        # The sign lets one roll of a head stand for the rotation's two halves.
        self._frequencies = torch.cat([-frequencies, frequencies]).to(self._embeddings.device)

    def states(self, tokens: Tensor, positions: Tensor, attend: Attend) -> Tensor:
        states = self._embeddings[tokens]
        angles = positions[:, None, None] * self._frequencies
        cosines, sines = angles.cos().to(states.dtype), angles.sin().to(states.dtype)
        for block in self._blocks:
            block.add_to(states, attend, cosines, sines)
        return self._norm(states)

    def start(self, tree: Tree, sources: Sequence[Sequence[int]]) -> Predict:
        def predict(tokens: Tensor, wanted: Tensor | None) -> Tensor:
            states = self.states(tokens, tree.positions, tree.attend)
            return self.logits(states if wanted is None else states[wanted])

        return predict


class _Block:
    def __init__(
        self,
        number: int,
        config: Mapping[str, Any],
        weights: Mapping[str, Tensor],
        join: Callable[..., Layer],
    ) -> None:
        def own(*names: str) -> list[Tensor]:
            return [weights[f"model.layers.{number}.{name}.weight"] for name in names]

        queries, keys, values, merge = own(*(f"self_attn.{part}_proj" for part in "qkvo"))
        gate, up, down = own("mlp.gate_proj", "mlp.up_proj", "mlp.down_proj")
        self._number, self._heads = number, config["num_attention_heads"]
        self.size = len(queries) // self._heads
        self._shared = len(keys) // self.size
        self._first_norm, self._second_norm = (
            norm(weight, config["rms_norm_eps"])
            for weight in own("input_layernorm", "post_attention_layernorm")
        )
        self._project, self._merge = join(queries, keys, values), join(merge)
        self._up, self._down = gated(silu, join(gate, up)), join(down)

    def add_to(self, states: Tensor, attend: Attend, cosines: Tensor, sines: Tensor) -> None:
        rows = states.shape[0]
        heads = self._project(self._first_norm(states)).view(rows, -1, self.size)
        turned = heads[:, : self._heads + self._shared]
        torch.addcmul(turned * cosines, turned.roll(self.size // 2, 2), sines, out=turned)
        pairs = heads[:, self._heads :].view(rows, 2, self._shared, self.size)
        states += self._merge(attend(self._number, heads[:, : self._heads], pairs))
        states += self._down(self._up(self._second_norm(states)))
