"""T5's decoder on the rows of a tree. All beams of a prompt share its encoder's keys and values."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from identitylm.search.tokens.tree import Tree, additive


class T5:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._heads = (model.config.num_heads, model.config.d_kv)

    def start(
        self, tree: Tree, sources: Sequence[Sequence[int]]
    ) -> Callable[[Tensor, Tensor | None], Tensor]:
        model = self._model
        padded = pad_sequence([torch.tensor(each) for each in sources], True, -1).to(model.device)
        encoded = model.encoder(padded.clamp(min=0), attention_mask=padded >= 0)[0]
        source_mask = additive(padded >= 0, model.dtype)[:, None, None]
        memory = [
            [part(encoded).unflatten(2, self._heads).transpose(1, 2) for part in (cross.k, cross.v)]
            for cross in (block.layer[1].EncDecAttention for block in model.decoder.block)
        ]
        reach = model.config.relative_attention_max_distance
        first = model.decoder.block[0].layer[0].SelfAttention
        by_distance = first.compute_bias(1, reach + 1, past_seen_tokens=reach)[0, :, 0].flip(1)

        def predict(tokens: Tensor, wanted: Tensor | None) -> Tensor:
            distances = tree.grid.spread(tree.positions)[:, :, None] - tree.slot_positions[:, None]
            mask = by_distance[:, distances.clamp(0, reach)].transpose(0, 1)
            mask = mask + tree.mask(model.dtype)
            states = model.decoder.embed_tokens(tokens)
            for number, block in enumerate(model.decoder.block):
                own, cross, feed = block.layer
                normed, parts = own.layer_norm(states), own.SelfAttention
                query, *pair = (
                    part(normed).unflatten(1, self._heads) for part in (parts.q, parts.k, parts.v)
                )
                mixed = tree.attend(number, query, torch.stack(pair, 1), 1.0, mask)
                states = states + parts.o(mixed.flatten(1))
                query = cross.EncDecAttention.q(cross.layer_norm(states)).unflatten(1, self._heads)
                keys, values = memory[number]
                mixed = tree.grid.attend(query, keys, values, source_mask, 1.0)
                states = feed(states + cross.EncDecAttention.o(mixed.flatten(1)))
            states = model.decoder.final_layer_norm(states if wanted is None else states[wanted])
            if model.config.scale_decoder_outputs:
                states = states * model.config.d_model**-0.5
            logits: Tensor = model.lm_head(states)
            return logits

        return predict
