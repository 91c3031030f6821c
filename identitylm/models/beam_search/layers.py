"""Layers that cost less to call than a model's own. A step of a narrow search is mostly calls."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import gelu, linear, rms_norm

Layer = Callable[[Tensor], Tensor]


def joined(*weights: Tensor) -> Layer:
    """Return one product for several linear layers without bias. It copies their weights."""
    weight = _beside(weights, 0)
    if not (weight.is_cpu and weight.dtype == torch.bfloat16 and _has_onednn()):
        return partial(linear, weight=weight)
    # oneDNN would otherwise rearrange the weights in every call: half of the time for a few rows.
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 16)
    multiply = torch.ops.mkldnn._linear_pointwise.default
    return lambda rows: multiply(rows, packed, None, "none", [], "")


def in_place(*weights: Tensor) -> Layer:
    """The same with no copy, which takes a second to make and does not speed up many rows."""
    return lambda rows: _beside([linear(rows, weight) for weight in weights], -1)


def norm(weight: Tensor, epsilon: float) -> Layer:
    return partial(rms_norm, normalized_shape=list(weight.shape), weight=weight, eps=epsilon)


def activation(name: str) -> Layer:
    from transformers.activations import ACT2FN

    # The same function as transformers' own, in one call and not in eight.
    return partial(gelu, approximate="tanh") if name == "gelu_new" else ACT2FN[name].forward


def gated(function: Layer, both: Layer) -> Layer:
    def layer(rows: Tensor) -> Tensor:
        gates, values = both(rows).chunk(2, 1)
        return function(gates).mul_(values)

    return layer


def _beside(parts: Sequence[Tensor], dimension: int) -> Tensor:
    return torch.cat(tuple(parts), dimension) if parts[1:] else parts[0]


def _has_onednn() -> bool:
    return hasattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported") and bool(
        torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
