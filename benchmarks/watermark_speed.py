"""Time marking and reading, each in turns with its baseline from transformers."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import (
    AutoConfig,
    SynthIDTextWatermarkingConfig,
    TopKLogitsWarper,
    WatermarkDetector,
    WatermarkingConfig,
)

from benchmarks.setting import Setting
from benchmarks.tables import Table, Tables, duration
from benchmarks.timing import cpu_seconds
from benchmarks.watermark_runs import MODEL, NAMES, RUNS, key_of
from benchmarks.watermark_texts import marked_texts
from identitylm.models import load_tokenizer
from identitylm.watermarks import Gumbel, Watermark, WeaveMark

# The example in the documentation of transformers has this many; the paper's 30 are slower.
SYNTHID_LAYERS = 9
Shape = tuple[int, int | None, int]
"""The vocabulary, the top k or None for all of it, and the rows."""
SHAPES: list[Shape] = [
    (49_152, 50, 1),
    (49_152, 50, 32),
    (49_152, None, 1),
    (128_256, 50, 1),
    (128_256, None, 1),
    (128_256, None, 32),
]


def median_step(processors: dict[str, Any], scores: Any, steps: int) -> dict[str, float]:
    tokens = torch.randint(scores.shape[1], (len(scores), 100 + steps), device=scores.device)
    times: dict[str, list[float]] = {name: [] for name in processors}
    for step in range(steps):
        for name, processor in processors.items():
            start = time.perf_counter()
            # Fetching a value waits for the device.
            processor(tokens[:, : 100 + step], scores)[0, 0].item()
            times[name].append(time.perf_counter() - start)
    # The first steps warm up, and are not yet marked.
    return {name: statistics.median(each[4:]) for name, each in times.items()}


def marking_table(name: str, shapes: list[Shape], device: str, steps: int = 12) -> Table:
    """Time one step of each processor, on random logits. This needs no model."""
    synthid: Any = SynthIDTextWatermarkingConfig(ngram_len=5, keys=list(range(SYNTHID_LAYERS)))
    lines = []
    for size, top_k, rows in shapes:
        tokenizer = Tokenizer(WordLevel({f"w{token}": token for token in range(size)}, "w0"))
        configs = {"SynthID": synthid} | {
            NAMES[kind.name]: Watermark(key_of("speed"), tokenizer, kind(32)).config(42)
            for kind in (Gumbel, WeaveMark)
        }
        logits: Any = 3 * torch.randn(rows, size, device=device)
        processors = {who: each.construct_processor(size, device) for who, each in configs.items()}
        times = median_step(processors, TopKLogitsWarper(top_k or size)(logits, logits), steps)
        shape = f"{size:,}", f"top {top_k}" if top_k else "all", rows
        ratio = max(times["ours"], times["WeaveMark"]) / times["SynthID"]
        lines.append((*shape, *map(duration, times.values()), f"{ratio:.2f}"))
    header = "vocabulary", "candidates", "rows", *times, "the slower to SynthID"
    return Table(name, header, lines)


def marking(setting: Setting) -> Tables:
    yield marking_table("marking-speed", setting.size(SHAPES, SHAPES[:1]), "cpu")


def reading(setting: Setting) -> Tables:
    """The baseline is handed tokens, and our readers start from the text."""
    tokenizer, config = load_tokenizer(MODEL), AutoConfig.from_pretrained(MODEL)
    detector: Any = WatermarkDetector(config, "cpu", WatermarkingConfig())
    runs = {label: f"{name}-32" for name, label in NAMES.items()} | {
        "ours at 128 bits": "gumbel-128"
    }
    marks = {who: Watermark(key_of(run), MODEL, RUNS[run].scheme) for who, run in runs.items()}
    human = tokenizer.encode(" ".join(setting.speeches())).ids

    def compare(what: str, rows: dict[str, list[list[int]]]) -> list[str]:
        def jobs(index: int) -> Iterator[tuple[str, Callable[[], object]]]:
            yield "transformers", partial(detector, torch.tensor([rows["ours"][index]]))
            for who, mark in marks.items():
                yield who, partial(mark.read, tokenizer.decode(rows[who][index]))

        rounds = [{n: cpu_seconds(job) for n, job in jobs(i)} for i in range(len(rows["ours"]))]
        times = {who: statistics.median(each[who] for each in rounds) for who in rounds[0]}
        ratio = times["ours"] / times["transformers"]
        return [what, *map(duration, times.values()), f"{ratio:.2f}"]

    marked = {
        who: [each.tokens[:200] for each in marked_texts(setting, run)[:50]]
        for who, run in runs.items()
    }
    lines = [compare("200, marked", marked)]
    for size, count in setting.size([(200, 50), (2_000, 5), (20_000, 1)], [(200, 3)]):
        rows = [human[index * size : (index + 1) * size] for index in range(count)]
        lines.append(compare(f"{size:,}, unmarked", dict.fromkeys(runs, rows)))
    header = "tokens", "transformers", *runs, "ours to transformers"
    yield Table("reading-speed", header, lines)
