"""Test whether marking changes the next token's distribution on average."""

import numpy as np
import torch
from scipy.stats import chi2

from benchmarks.setting import Setting
from benchmarks.tables import Table, Tables
from benchmarks.watermark_runs import MODEL, NAMES, key_of
from identitylm.models import load_model, load_tokenizer
from identitylm.watermarks import SCHEMES, Sampling, Watermark
from identitylm.watermarks.arrays import Integers

PROMPTS = (
    "The committee met on Monday and",
    "Thank you for your letter of the",
    "It rained all night.",
    "She opened the door to find a",
    "In conclusion,\n",
)


def marked_draws(mark: Watermark, logits: torch.Tensor, rows: int, sampling: Sampling) -> Integers:
    """Draw a token from the same logits in many rows, each with a random context of its own."""
    processor = mark.processor((1 << mark.scheme.bits) - 1, sampling)
    tokens = torch.randint(len(logits), (rows, 3))
    # Two steps of a wide choice fill the context, and end the unmarked opening.
    wide = torch.rand(len(logits)).expand(rows, -1)
    for length in (1, 2):
        processor(tokens[:, :length], wide)
    drawn: Integers = processor(tokens, logits.expand(rows, -1)).argmax(dim=1).numpy()
    return drawn


def chi_square(drawn: Integers, logits: torch.Tensor, top_k: int) -> tuple[float, int]:
    """Return the statistic and its degrees of freedom. Rare tokens are counted as one."""
    top = logits.double().topk(top_k)
    expected = top.values.softmax(dim=0).numpy() * len(drawn)
    observed = np.bincount(drawn, minlength=len(logits))[top.indices.numpy()]
    assert observed.sum() == len(drawn), "a token from outside the top k was drawn"
    starts = np.arange(min((expected >= 5).sum(), top_k - 1) + 1)
    expected, observed = np.add.reduceat(expected, starts), np.add.reduceat(observed, starts)
    return float(((observed - expected) ** 2 / expected).sum()), len(starts) - 1


def bias(setting: Setting) -> Tables:
    model, tokenizer, sampling = load_model(MODEL, device="cpu"), load_tokenizer(MODEL), Sampling()
    # In bfloat16, logits tie at the edge of the top k.
    with torch.no_grad():
        outputs = [model.float()(torch.tensor([tokenizer.encode(each).ids])) for each in PROMPTS]
    torch.manual_seed(0)
    (batches, rows), p_values = setting.size((20, 200), (1, 40)), []
    for name in NAMES:
        mark, tests = Watermark(key_of(name), tokenizer, SCHEMES[name](32)), []
        for logits in (output.logits[0, -1] for output in outputs):
            drawn = [marked_draws(mark, logits, rows, sampling) for _ in range(batches)]
            tests.append(chi_square(np.concatenate(drawn), logits, sampling.top_k))
        p_values.append(f"{chi2.sf(*np.sum(tests, axis=0)):.2g}")
    what = f"p-value of {batches * rows * len(PROMPTS):,} draws"
    yield Table("bias", ("", *NAMES.values()), [(what, *p_values)])
