"""Generate marked texts into TEXTS, from the openings of sentences in the folder SPEECHES.

Without NAMES, this makes every set that TEXTS lacks. Each takes about a minute for 200 texts.
"""

import random
import re
import time
from pathlib import Path
from typing import Any

import click
import torch
from tokenizers import Tokenizer

from benchmarks import batch_decoding
from benchmarks.watermark_runs import MODEL, RUNS, Generated, key_of, read_speeches, save
from identitylm.models import load_model, load_tokenizer
from identitylm.watermarks import Watermark

PROMPT_TOKENS = 16
BATCH = 200
# The reader's scores were fitted on prompts from the speeches before these.
FIRST_SPEECH = 10


def read_prompts(speeches: Path, tokenizer: Tokenizer) -> list[list[int]]:
    sentences = re.split(r"(?<=\.)\s+", " ".join(read_speeches(speeches)[FIRST_SPEECH:]))
    random.Random(0).shuffle(sentences)
    encoded = (tokenizer.encode(sentence).ids for sentence in sentences[:2000])
    return [tokens[:PROMPT_TOKENS] for tokens in encoded if len(tokens) >= PROMPT_TOKENS + 2]


def generate(model: Any, name: str, prompts: list[list[int]]) -> list[Generated]:
    run = RUNS[name]
    chance = random.Random(name + run.seed)
    torch.manual_seed(chance.getrandbits(32))
    mark = Watermark(key_of(name), MODEL, run.scheme)
    jobs = [(prompt, chance.getrandbits(run.scheme.bits)) for prompt in prompts[: run.texts]]
    if run.one_prompt:
        jobs = jobs[:1] * run.texts
    texts = []
    for start in range(0, len(jobs), BATCH):
        texts += _batch(model, mark, name, jobs[start : start + BATCH])
    return texts


def _batch(
    model: Any, mark: Watermark, name: str, jobs: list[tuple[list[int], int]]
) -> list[Generated]:
    messages = [message for _, message in jobs]
    processor = mark.processor(messages, RUNS[name].sampling)
    losses = []

    def recording(tokens: torch.Tensor, scores: torch.Tensor) -> Any:
        marked = processor(tokens, scores)
        losses.append(scores.logsumexp(dim=1) - (scores + marked).amax(dim=1))
        return marked

    rows = batch_decoding.generate(model, [job[0] for job in jobs], RUNS[name].tokens, recording)
    means = torch.stack(losses).mean(dim=0).tolist()
    return list(map(Generated, map(hex, messages), rows, means))


@click.command(help=__doc__)
@click.argument("speeches", type=Path)
@click.argument("texts", type=Path)
@click.argument("names", nargs=-1, type=click.Choice(list(RUNS)))
def main(speeches: Path, texts: Path, names: tuple[str, ...]) -> None:
    texts.mkdir(parents=True, exist_ok=True)
    model, prompts = load_model(MODEL), read_prompts(speeches, load_tokenizer(MODEL))
    for name in names or [name for name in RUNS if not (texts / f"{name}.json").exists()]:
        start = time.perf_counter()
        save(texts, name, generate(model, name, prompts))
        print(f"{name}: {time.perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
