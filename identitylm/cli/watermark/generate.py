"""The `watermark generate` command."""

from pathlib import Path

import click

from identitylm import IdentityLMError
from identitylm.cli import batch, console
from identitylm.cli.watermark.inputs import (
    key_option,
    load_key,
    model_option,
    read_text,
    scheme_option,
)
from identitylm.operations import watermarks
from identitylm.watermarks import SCHEMES, Sampling, Watermark


@click.command(context_settings={"show_default": True})
@key_option
@click.option("--message", required=True, metavar="HEX", help="2 to 32 hexadecimal digits.")
@model_option
@click.option("--tokens", required=True, type=click.IntRange(1), help="How many to generate.")
@scheme_option
@click.option("--bits", type=int, help="The message's size.  [default: 4 for each digit]")
@click.option("--temperature", default=Sampling.temperature)
@click.option("--top-k", default=Sampling.top_k, help="0 keeps all tokens.")
@click.option("--top-p", default=Sampling.top_p)
@click.option("--may-stop", is_flag=True, help="Let the model end the text early.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="Makes a run repeatable.")
@click.argument("prompt")
def generate(
    key: Path,
    message: str,
    model: str,
    tokens: int,
    scheme: str,
    bits: int | None,
    temperature: float,
    top_k: int,
    top_p: float,
    may_stop: bool,
    seed: int | None,
    prompt: str,
) -> None:
    """Continue PROMPT (- for standard input) with marked text, and print the new text."""
    number, written_bits = watermarks.parse_message(message)
    chosen = SCHEMES[scheme](written_bits if bits is None else bits)
    chosen.check_message(number)
    sampling, secret = Sampling(temperature, top_k, top_p), load_key(key)
    if prompt == batch.STDIN:
        prompt = read_text(prompt).rstrip("\n")
    mark = Watermark(secret, model, chosen)
    with console.ProgressLine() as progress:
        text, readable = watermarks.generate(
            mark, model, prompt, number, tokens, sampling, may_stop=may_stop, seed=seed,
            progress=progress,
        )  # fmt: skip
    console.output_text(text)
    if not readable:
        problem = "the text is too short or too predictable to give its message back"
        hint = "ask for more tokens, a higher temperature or a shorter message"
        console.complain(IdentityLMError(problem, hint), label="warning")
