"""Time marking and reading, each in turns with its baseline from transformers."""

import statistics
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from benchmarks.timing import command
from benchmarks.watermark_runs import MODEL, RUNS, key_of, load, read_speeches
from identitylm.models import load_tokenizer
from identitylm.watermarks import SCHEMES, Gumbel, Watermark, WeaveMark

# The example in the documentation of transformers has this many; the paper's 30 are slower.
SYNTHID_LAYERS = 9


@click.group(help=__doc__)
def main() -> None:
    pass


def median_step(processors: dict[str, Any], scores: Any, steps: int) -> dict[str, float]:
    import torch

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


@main.command()
@click.option("--device", default="cpu")
@click.option("--steps", default=12)
def marking(device: str, steps: int) -> None:
    """Time one step of each processor, on random logits. This needs no model."""
    import torch
    from transformers import SynthIDTextWatermarkingConfig, TopKLogitsWarper

    synthid: Any = SynthIDTextWatermarkingConfig(ngram_len=5, keys=list(range(SYNTHID_LAYERS)))
    for size in (49_152, 128_256):
        tokenizer = Tokenizer(WordLevel({f"w{token}": token for token in range(size)}, "w0"))
        configs = {"synthid": synthid} | {
            kind.name: Watermark(key_of("speed"), tokenizer, kind(32)).config(42)
            for kind in (Gumbel, WeaveMark)
        }
        for rows, top_k in ((1, 50), (32, 50), (1, size), (32, size)):
            logits: Any = 3 * torch.randn(rows, size, device=device)
            processors = {name: c.construct_processor(size, device) for name, c in configs.items()}
            times = median_step(processors, TopKLogitsWarper(top_k)(logits, logits), steps)
            print(f"vocabulary {size:,}, top {top_k:,}, {rows} rows: {_ratios(times)}", flush=True)


def _cpu_seconds(job: Callable[[], object]) -> float:
    return timeit.timeit(job, timer=time.process_time, number=1)


def _ratios(times: dict[str, float]) -> str:
    baseline = next(iter(times.values()))
    return ", ".join(f"{name} {t * 1e3:.2f} ms ({t / baseline:.2f})" for name, t in times.items())


@main.command()
@click.argument("speeches", type=Path)
@click.argument("texts", type=Path)
def reading(speeches: Path, texts: Path) -> None:
    """Time the API. The baseline is handed tokens, and our readers start from the text."""
    import torch
    from transformers import AutoConfig, WatermarkDetector, WatermarkingConfig

    tokenizer, config = load_tokenizer(MODEL), AutoConfig.from_pretrained(MODEL)
    detector: Any = WatermarkDetector(config, "cpu", WatermarkingConfig())
    names = [f"{scheme}-32" for scheme in SCHEMES] + ["gumbel-128"]
    marks = {name: Watermark(key_of(name), MODEL, RUNS[name].scheme) for name in names}
    human = tokenizer.encode(" ".join(read_speeches(speeches))).ids

    def compare(label: str, rows: dict[str, list[list[int]]]) -> None:
        def jobs(index: int) -> Iterator[tuple[str, Callable[[], object]]]:
            yield "transformers", partial(detector, torch.tensor([rows[names[0]][index]]))
            for name, mark in marks.items():
                yield name, partial(mark.read, tokenizer.decode(rows[name][index]))

        runs = [{n: _cpu_seconds(job) for n, job in jobs(i)} for i in range(len(rows[names[0]]))]
        medians = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
        print(f"{label}: {_ratios(medians)}", flush=True)

    compare("200 marked", {n: [each.tokens[:200] for each in load(texts, n)[:50]] for n in names})
    for size, count in ((200, 50), (2_000, 5), (20_000, 1)):
        rows = [human[index * size : (index + 1) * size] for index in range(count)]
        compare(f"{size:,} unmarked", dict.fromkeys(names, rows))


@main.command()
@click.argument("texts", type=Path)
def commands(texts: Path) -> None:
    """Time the command line, with its peak memory. Long texts join many marked ones."""
    name = "gumbel-32"
    marked = load_tokenizer(MODEL).decode_batch([each.tokens for each in load(texts, name)])
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        key_of(name).save(folder / "key")
        shared = ("--key", str(folder / "key"), "--model", MODEL)
        for count in (1, 10, 100, 1000):
            (folder / "text").write_text("\n".join((marked * 3)[:count]), encoding="utf-8")
            options = ("--bits", "32", "--min-confidence", "0", folder / "text")
            taken = command(folder, "watermark", "read", *shared, *options)
            print(f"read {200 * count:,} tokens: {taken}", flush=True)
        for tokens in ("200", "2000"):
            asked = ("--message", "0000002a", "--tokens", tokens, "The town")
            print(f"generate {tokens}: {command(folder, 'watermark', 'generate', *shared, *asked)}")


if __name__ == "__main__":
    main()
