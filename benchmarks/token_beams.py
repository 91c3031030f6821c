"""Time the token beam search beside `generate`, with the same model, rule, width and texts."""

import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click
import torch
import transformers
from torch import Tensor

from benchmarks.corpus import read_corpus
from benchmarks.timing import seconds
from identitylm.mixing import mix
from identitylm.models import fastest_dtype, load_model, load_tokenizer
from identitylm.search.tokens import BeamSearch, Candidates, Predictions, Prompt

BIAS = 3.0
"""The rule: a token costs this much more if it is in the half that the token before selects."""
SIDES = ("ours", "generate", "bare")


@dataclass(frozen=True)
class Case:
    model: str
    device: str
    random_weights: bool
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
    def candidates(self, state: Beams, predictions: Predictions) -> Candidates:
        tokens = predictions.top(32)
        scores = predictions.of(tokens) - penalties(state.last, tokens)
        return Candidates(tokens, scores, (state.left == 1)[:, None].expand_as(tokens))

    def advance(self, state: Beams, tokens: Tensor) -> Beams:
        return Beams(tokens, state.left - 1)


class Processor(transformers.LogitsProcessor):
    def __call__(self, input_ids: Tensor, scores: Tensor) -> Any:
        tokens = torch.arange(scores.shape[1], device=scores.device)
        return scores - penalties(input_ids[:, -1], tokens)


def model_for(case: Case) -> Any:
    if not case.random_weights:
        return load_model(case.model, device=case.device)
    config = transformers.AutoConfig.from_pretrained(case.model)
    kind: Any = transformers.AutoModelForCausalLM
    if config.is_encoder_decoder:
        kind = transformers.AutoModelForSeq2SeqLM
    torch.manual_seed(0)
    dtype = fastest_dtype(torch.device(case.device))
    return kind.from_config(config, dtype=dtype).to(case.device).eval()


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


def measure(side: str, case: Case, repeats: int) -> tuple[float, float, float]:
    """Return tokens a second, peak gigabytes and the score a token. Run it in a new process."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    model = model_for(case)
    run, results = job(side, case, model), []
    # Linux forgets the peak of loading, which would hide that of the search.
    Path("/proc/self/clear_refs").write_text("5")
    taken = seconds(lambda: results.append(run()), repeats)
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    if case.device != "cpu":
        peak = torch.cuda.max_memory_allocated()
    return len(case.texts) * case.steps / taken, peak / 1e9, mean_score(case, model, results[0])


@click.command()
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="google/flan-t5-small", show_default=True)
@click.option("--device", default="cuda" if torch.cuda.is_available() else "cpu")
@click.option("--random-weights", is_flag=True, help="Needs only a configuration and a tokenizer.")
@click.option("--texts", default=1, help="How many are searched in one batch.")
@click.option("--length", default=64, help="Tokens of each text.")
@click.option("--steps", default=32)
@click.option("--width", "widths", multiple=True, default=[4, 16, 64, 256])
@click.option("--repeats", default=3, help="The fastest run counts.")
def main(
    corpus: Path, texts: int, length: int, widths: list[int], repeats: int, **settings: Any
) -> None:
    tokenizer = load_tokenizer(settings["model"])
    encoded = (tokenizer.encode(" ".join(text.split())).ids for text in read_corpus(corpus))
    chosen = [tokens[:length] for tokens in encoded if len(tokens) >= length][:texts]
    print(f"width | tokens a second, peak GB and score a token of {', '.join(SIDES)} | speed-ups")
    for width in widths:
        case = Case(texts=chosen, width=width, **settings)
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            rows = [pool.submit(measure, side, case, repeats).result() for side in SIDES]
        cells = [f"{speed:.1f}, {peak:.2f}, {score:.3f}" for speed, peak, score in rows]
        ratios = ", ".join(f"{rows[0][0] / row[0]:.1f}" for row in rows[1:])
        print(" | ".join([str(width), *cells, ratios]), flush=True)


if __name__ == "__main__":
    main()
