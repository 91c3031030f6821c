"""T5's decoder on the rows of a tree. All beams of a prompt share its encoder's keys and values."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from identitylm.models.beam_search.layers import Layer, activation, gated, joined, norm
from identitylm.models.beam_search.tree import Predict, Tree, additive


class T5:
    def __init__(self, model: Any) -> None:
        self._model, decoder = model, model.decoder
        self._blocks = [
            _Block(number, each, model.config) for number, each in enumerate(decoder.block)
        ]
        self._norm, self._head = _norm(decoder.final_layer_norm), _joined(model.lm_head)
        self._scale = model.config.d_model**-0.5 if model.config.scale_decoder_outputs else 1.0
        self._reach = model.config.relative_attention_max_distance
        first = decoder.block[0].layer[0].SelfAttention
        bias = first.compute_bias(1, self._reach + 1, past_seen_tokens=self._reach)
        self._bias_by_distance = bias[0, :, 0].flip(1).contiguous()

    def start(self, tree: Tree, sources: Sequence[Sequence[int]]) -> Predict:
        model = self._model
        padded = pad_sequence([torch.tensor(each) for each in sources], True, -1).to(model.device)
        encoded = model.encoder(padded.clamp(min=0), attention_mask=padded >= 0)[0]
        source_mask = additive(padded >= 0, encoded.dtype)[:, None, None]
        memories = [(*block.remember(encoded), source_mask) for block in self._blocks]

        def predict(tokens: Tensor, wanted: Tensor | None) -> Tensor:
            states = model.decoder.embed_tokens(tokens)
            mask = self._bias(tree) + tree.mask(states.dtype)
            for block, memory in zip(self._blocks, memories, strict=True):
                block.add_to(states, tree, mask, memory)
            states = self._norm(states if wanted is None else states[wanted])
            return self._head(states * self._scale)

        return predict

    def _bias(self, tree: Tree) -> Tensor:
        distances = tree.grid.spread(tree.positions)[:, :, None] - tree.slot_positions[:, None]
        distances = distances.clamp_(0, self._reach).flatten(1)[:, None]
        table = self._bias_by_distance.expand(len(distances), -1, -1)
        bias: Tensor = table.gather(2, distances.expand(-1, table.shape[1], -1))
        return bias.view(*table.shape[:2], tree.grid.height, -1)


class _Block:
    def __init__(self, number: int, block: Any, config: Any) -> None:
        own, cross = block.layer[0].SelfAttention, block.layer[1].EncDecAttention
        feed = block.layer[2].DenseReluDense
        self._number, self._heads = number, (config.num_heads, config.d_kv)
        self._norms = [_norm(layer.layer_norm) for layer in block.layer]
        self._project, self._merge = _joined(own.q, own.k, own.v), _joined(own.o)
        self._ask, self._recall = _joined(cross.q), _joined(cross.o)
        self._store = _joined(cross.k, cross.v)
        function = activation(config.dense_act_fn)
        if config.is_gated_act:
            self._up = gated(function, _joined(feed.wi_0, feed.wi_1))
        else:
            widen = _joined(feed.wi)
            self._up = lambda rows: function(widen(rows))
        self._down = _joined(feed.wo)

    def remember(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        pairs = self._store(encoded).view(*encoded.shape[:2], 2, *self._heads)
        keys, values = pairs.permute(2, 0, 3, 1, 4).contiguous()
        return keys, values

    def add_to(
        self, states: Tensor, tree: Tree, mask: Tensor, memory: tuple[Tensor, Tensor, Tensor]
    ) -> None:
        rows = states.shape[0]
        heads = self._project(self._norms[0](states)).view(rows, 3, *self._heads)
        states += self._merge(tree.attend(self._number, heads[:, 0], heads[:, 1:], 1.0, mask))
        query = self._ask(self._norms[1](states)).view(rows, *self._heads)
        states += self._recall(tree.grid.attend(query, *memory, 1.0))
        states += self._down(self._up(self._norms[2](states)))


def _joined(*layers: Any) -> Layer:
    return joined(*(layer.weight for layer in layers))


def _norm(layer: Any) -> Layer:
    return norm(layer.weight, layer.variance_epsilon)
