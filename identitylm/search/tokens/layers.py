"""Layers that cost less to call than a model's own. A step of a narrow search is mostly calls."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear, rms_norm

Layer = Callable[[Tensor], Tensor]


def joined(*parts: Any) -> Layer:
    """Return one product for several linear layers without bias. It may copy their weights."""
    weights = [part.weight.detach() for part in parts]
    weight = torch.cat(weights) if len(weights) > 1 else weights[0]
    if not (weight.is_cpu and weight.dtype == torch.bfloat16 and _has_onednn()):
        return partial(linear, weight=weight)
    # oneDNN would otherwise rearrange the weights in every call: half of the time for a few rows.
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 16)
    product = torch.ops.mkldnn._linear_pointwise.default
    return lambda rows: product(rows, packed, None, "none", [], "")


def norm(layer: Any) -> Layer:
    weight = layer.weight.detach()
    return partial(
        rms_norm, normalized_shape=list(weight.shape), weight=weight, eps=layer.variance_epsilon
    )


def gated(activation: Layer, gate: Any, linear_part: Any) -> Layer:
    both = joined(gate, linear_part)

    def layer(rows: Tensor) -> Tensor:
        gates, values = both(rows).chunk(2, 1)
        return activation(gates).mul_(values)

    return layer


def _has_onednn() -> bool:
    return hasattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported") and bool(
        torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
