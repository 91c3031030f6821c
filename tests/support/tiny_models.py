"""Real architectures with few, random weights."""

from functools import cache

import pytest
import torch
import transformers
from torch.overrides import TorchFunctionMode

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

SIZE = 1024
_LAYERS = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.3,
}
_T5 = {
    "d_model": 32,
    "d_kv": 8,
    "d_ff": 48,
    "num_layers": 2,
    "num_heads": 3,
    "relative_attention_num_buckets": 8,
    "relative_attention_max_distance": 10,
    "decoder_start_token_id": 0,
}
CONFIGS = {
    "llama": ("llama", _LAYERS),
    "qwen": ("qwen2", _LAYERS),
    "gpt2": ("gpt2", {"n_embd": 32, "n_layer": 2, "n_head": 4, "initializer_range": 0.3}),
    "t5": ("t5", _T5),
    "flan": ("t5", _T5 | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}),
}


def build(kind, size=SIZE, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=size, bos_token_id=0, eos_token_id=1, **settings
    )
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@cache
def tiny(name):
    kind, settings = CONFIGS[name]
    return build(kind, **settings)


class HostReads(TorchFunctionMode):
    """Counts the calls that would make the host wait for a GPU, whatever the device is."""

    _WAITING = frozenset(
        [
            "__bool__",
            "__int__",
            "__index__",
            "__float__",
            "item",
            "tolist",
            "numpy",
            "cpu",
            "nonzero",
            "bincount",
            "unique",
            "unique_consecutive",
            "masked_select",
            "tensor",
        ]
    )
    count = 0

    def __torch_function__(self, function, types, arguments=(), options=None):
        name = function.__name__
        index = arguments[1] if name in ("__getitem__", "__setitem__") else ()
        parts = index if isinstance(index, tuple) else (index,)
        by_mask = any(torch.is_tensor(part) and part.dtype == torch.bool for part in parts)
        self.count += by_mask or name in self._WAITING
        return function(*arguments, **(options or {}))
