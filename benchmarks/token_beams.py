"""Time the token beam search beside `generate`, with the same model, rule, width and texts."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from benchmarks.setting import Setting
from benchmarks.tables import Table, Tables, memory
from benchmarks.timing import fastest, seconds
from identitylm.models import load_model, load_tokenizer
from identitylm.models.beam_search import BeamSearch, NextTokens, Predictions, Prompt
from identitylm.models.splitmix import mix

BIAS = 3.0
"""The rule: a token costs this much more if it is in the half that the token before selects."""
MODELS = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M"
WIDTHS = 4, 16, 64, 256
_SIDES = "ours", "generate", "bare"
_LENGTH = 64


@dataclass(frozen=True)
class Case:
    model: str
    device: str
    texts: list[list[int]]
    steps: int
    width: int


@dataclass(frozen=True)
class Beams:
    last: Tensor
    left: Tensor


def penalties(last: Tensor, tokens: Tensor) -> Tensor:
    return (mix(last[:, None], tokens) < 0) * BIAS


class Guide:
    def candidates(self, state: Beams, predictions: Predictions) -> NextTokens:
        tokens = predictions.top(32)
        scores = predictions.of(tokens) - penalties(state.last, tokens)
        return NextTokens(tokens, scores, (state.left == 1)[:, None].expand_as(tokens))

    def advance(self, state: Beams, tokens: Tensor) -> Beams:
        return Beams(tokens, state.left - 1)


class Processor(transformers.LogitsProcessor):
    def __call__(self, input_ids: Tensor, scores: Tensor) -> Any:
        tokens = torch.arange(scores.shape[1], device=scores.device)
        return scores - penalties(input_ids[:, -1], tokens)


def job(side: str, case: Case, model: Any) -> Callable[[], list[list[int]]]:
    """Return a run that gives each text's best sequel. `bare` is `generate` with no processor."""
    config, steps = model.config, case.steps
    if side == "ours":
        search, prompts = BeamSearch(model), [Prompt(text) for text in case.texts]
        if config.is_encoder_decoder:
            prompts = [Prompt([config.decoder_start_token_id], source=text) for text in case.texts]
        last = torch.tensor([prompt.tokens[-1] for prompt in prompts], device=case.device)
        state = Beams(last, torch.full_like(last, steps))
        return lambda: [
            list(best.tokens)
            for (best,) in search.run(prompts, Guide(), state, width=case.width, steps=steps)
        ]
    tokens = torch.tensor(case.texts, device=case.device)
    # Neither side may stop early, so that both write the same number of tokens.
    model.generation_config.eos_token_id = None
    return lambda: model.generate(
        tokens,
        attention_mask=torch.ones_like(tokens),
        num_beams=case.width,
        max_new_tokens=steps,
        do_sample=False,
        logits_processor=[Processor()] if side == "generate" else [],
    )[:, -steps:].tolist()


@torch.inference_mode()
def mean_score(case: Case, model: Any, sequels: list[list[int]]) -> float:
    """Score both sides' results afresh with the model's own code."""
    texts, tokens = (torch.tensor(each, device=case.device) for each in (case.texts, sequels))
    if model.config.is_encoder_decoder:
        read = model.prepare_decoder_input_ids_from_labels(tokens)
        logits = model(texts, decoder_input_ids=read).logits
    else:
        read = torch.cat([texts, tokens[:, :-1]], 1)
        logits = model(read, logits_to_keep=case.steps).logits
    chances = logits.float().log_softmax(2).gather(2, tokens[:, :, None]).flatten()
    costs = penalties(read[:, -case.steps :].flatten(), tokens.view(-1, 1)).flatten()
    return float((chances - costs).mean())


def _measure(side: str, case: Case) -> tuple[float, float, float]:
    """Return tokens a second, peak bytes and the score a token."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    model = load_model(case.model, device=case.device)
    run, results = job(side, case, model), []

    def keep() -> None:
        results.append(run())

    if case.device == "cpu":
        # Linux forgets the peak of loading, which would hide that of the search.
        Path("/proc/self/clear_refs").write_text("5")
        taken = fastest(keep)
        peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    else:
        torch.cuda.reset_peak_memory_stats()
        # The first run builds kernels for its shapes, which the baseline does for every length.
        taken, peak = seconds(keep, 4), torch.cuda.max_memory_allocated()
    return len(case.texts) * case.steps / taken, peak, mean_score(case, model, results[0])


def _sides(case: Case) -> list[tuple[float, float, float]]:
    if case.device != "cpu":
        return [_measure(side, case) for side in _SIDES]
    # A process does not give all its memory back, so each side needs a new one.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return [pool.submit(_measure, side, case).result() for side in _SIDES]


def beam_table(
    name: str, setting: Setting, models: Iterable[str], device: str, batch: int
) -> Table:
    """The last row of each model searches a `batch` of texts at once."""
    rows = []
    for model in models:
        tokenizer = load_tokenizer(model)
        encoded = (tokenizer.encode(" ".join(text.split())).ids for text in setting.emails())
        texts = [tokens[:_LENGTH] for tokens in encoded if len(tokens) >= _LENGTH]
        shapes = [*((1, width) for width in WIDTHS), (batch, WIDTHS[0])]
        for count, width in setting.size(shapes, shapes[:1]):
            case = Case(model, device, texts[:count], setting.size(32, 4), width)
            speeds, peaks, scores = zip(*_sides(case), strict=True)
            rows.append([
                Path(model).name, len(case.texts), width,
                f"{speeds[0]:,.1f}, {speeds[1]:,.1f}",
                f"{memory(peaks[0])}, {memory(peaks[1])}",
                f"{scores[0] - scores[1]:+.2f}",
                f"{speeds[0] / speeds[2]:.1f}",
                f"{speeds[0] / speeds[1]:.1f}",
            ])  # fmt: skip
    header = [
        "model", "texts", "width", "tokens a second: ours, `generate`", "peak memory",
        "our gain in nats a token", "speed against no processor", "speed",
    ]  # fmt: skip
    return Table(name, header, rows)


def on_one_thread(setting: Setting) -> Tables:
    yield beam_table("beams", setting, MODELS, "cpu", batch=8)
