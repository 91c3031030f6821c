"""A tokenizer for the tiny models, and short ways to mark with them."""

import json
import random
from functools import cache
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from identitylm.watermarks import Watermark, WatermarkKey
from tests.support.tiny_models import SIZE, tiny

KEY = WatermarkKey(bytes(range(32)))
SAMPLES = json.loads(
    (Path(__file__).parents[1] / "watermarks/watermark-1.json").read_text(encoding="utf-8")
)
# The models have more logits than there are tokens, and some tokens differ only in their case.
WORDS = [f"w{index}" for index in range(SIZE - 124)] + [f"W{index}" for index in range(100)]


@cache
def tokenizer():
    made = Tokenizer(models.WordLevel({f"▁{word}": i for i, word in enumerate(WORDS)}, "▁w0"))
    made.pre_tokenizer, made.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    return made


@cache
def marker(scheme):
    return Watermark(KEY, tokenizer(), scheme)


@cache
def marked(scheme, messages, tokens):
    model = tiny("llama")
    torch.manual_seed(0)
    prompts = [f"w{index + 2}" for index in range(len(messages))]
    return marker(scheme).generate(model, prompts, messages, tokens)


def unmarked(words, seed=0):
    return " ".join(random.Random(seed).choices(WORDS, k=words))
