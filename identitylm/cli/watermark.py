"""The `watermark` commands. They import torch only to generate."""

import json
import math
import re
import sys
from pathlib import Path

import click

from identitylm import IdentityLMError, InputError, files
from identitylm.cli import batch, console
from identitylm.models import load_model, needing_extra
from identitylm.text.display import one_line, visible
from identitylm.text.standard import is_blank
from identitylm.watermarks import SCHEMES, Gumbel, Reading, Sampling, Watermark, WatermarkKey
from identitylm.watermarks.reading import FALSE_POSITIVE_RATE, MIN_CONFIDENCE
from identitylm.watermarks.scheme import MAX_BITS, MIN_BITS
from identitylm.watermarks.watermark import MAX_CHARACTERS

_SHOWN_CANDIDATES = 5
_EXCERPT = 30

_key_option = click.option(
    "--key", required=True, type=click.Path(path_type=Path), help="The file that `keygen` made."
)
_model_option = click.option(
    "--model", required=True, metavar="NAME", help="A model on the Hugging Face hub, or a folder."
)
_scheme_option = click.option(
    "--scheme", type=click.Choice(list(SCHEMES)), default=Gumbel.name, show_default=True
)


@click.group()
def watermark() -> None:
    """Hide a message in generated text, and read it back."""


@watermark.command()
@click.argument("key", type=click.Path(path_type=Path))
def keygen(key: Path) -> None:
    """Make a watermark key, in the new file KEY."""
    files.refuse_existing(key)
    WatermarkKey.generate().save(key)
    console.say(f"Made {one_line(str(key))}. Whoever has it can read marks, and forge them.")
    console.say("Keep it secret, and keep a copy: without it no mark can be read.")


@watermark.command(context_settings={"show_default": True})
@_key_option
@click.option("--message", required=True, metavar="HEX", help="2 to 32 hexadecimal digits.")
@_model_option
@click.option("--tokens", required=True, type=click.IntRange(1), help="How many to generate.")
@_scheme_option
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
    number, written_bits = _parse_message(message)
    chosen = SCHEMES[scheme](written_bits if bits is None else bits)
    chosen.check_message(number)
    sampling, secret = Sampling(temperature, top_k, top_p), _load_key(key)
    if prompt == batch.STDIN:
        prompt = _read_text(prompt).rstrip("\n")
    mark = Watermark(secret, model, chosen)
    with console.ProgressLine() as progress:
        progress("loading", 0)
        loaded = load_model(model)
    if seed is not None:
        with needing_extra("marking text"):
            import torch
        torch.manual_seed(seed)
    (text,) = mark.generate(loaded, prompt, number, tokens, sampling, may_stop=may_stop)
    console.output(visible(text) if sys.stdout.isatty() else text.encode())
    if is_blank(text) or mark.read(text.replace("\0", " ")).message != number:
        problem = "the text is too short or too predictable to give its message back"
        hint = "ask for more tokens, a higher temperature or a shorter message"
        console.complain(IdentityLMError(problem, hint), label="warning")


@watermark.command(context_settings={"show_default": True})
@_key_option
@click.option("--bits", required=True, type=int, help="The message's size: 4 for each hex digit.")
@_model_option
@_scheme_option
@click.option(
    "--false-positive-rate",
    default=FALSE_POSITIVE_RATE,
    help="The largest p-value that counts as a mark.",
)
@click.option("--min-confidence", default=MIN_CONFIDENCE, help="Give no message below this.")
@click.option("--json", "as_json", is_flag=True, help="Print the reading as one object.")
@click.argument("file", default=batch.STDIN)
def read(
    key: Path,
    bits: int,
    model: str,
    scheme: str,
    false_positive_rate: float,
    min_confidence: float,
    as_json: bool,
    file: str,
) -> int:
    """Read the mark in the text FILE. Of the model, only the tokenizer is loaded.

    The exit code is 0 with a message, 1 without, and 2 for an error.
    """
    try:
        chosen, secret, text = SCHEMES[scheme](bits), _load_key(key), _read_text(file)
        reading = Watermark(secret, model, chosen).read(
            text, false_positive_rate=false_positive_rate, min_confidence=min_confidence
        )
    except IdentityLMError as error:
        if as_json:
            failure = {"status": "error", "error": str(error), "hint": error.hint}
            console.output(json.dumps({"file": file, **failure}))
        raise
    if as_json:
        console.output(json.dumps({"file": file, **_as_object(reading, bits)}))
    else:
        console.output("\n".join(_as_lines(reading, bits, text)))
        if not reading.marked:
            console.say("hint: key, bits, model and scheme must be those that made the text")
    return 1 if reading.message is None else 0


def _parse_message(message: str) -> tuple[int, int]:
    digits = message.strip().lower().removeprefix("0x")
    if not re.fullmatch(f"[0-9a-f]{{{MIN_BITS // 4},{MAX_BITS // 4}}}", digits):
        raise InputError(
            f"the message must be {MIN_BITS // 4} to {MAX_BITS // 4} hexadecimal digits",
            "write it with its leading zeros, as in 0000002a for 32 bits",
        )
    return int(digits, 16), 4 * len(digits)


def _load_key(path: Path) -> WatermarkKey:
    """There are two files, so an error must say that it is about this one."""
    try:
        return WatermarkKey.load(path)
    except IdentityLMError as error:
        raise IdentityLMError(f"--key: {error}", error.hint) from error


def _read_text(name: str) -> str:
    text = files.decode(batch.read_bytes(name, 4 * MAX_CHARACTERS))
    return re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))


def _hex(message: int, bits: int) -> str:
    return f"{message:0{math.ceil(bits / 4)}x}"


def _as_object(reading: Reading, bits: int) -> dict[str, object]:
    return {
        "status": reading.status,
        "message": None if reading.message is None else _hex(reading.message, bits),
        "confidence": reading.confidence,
        "p_value": reading.p_value,
        "tokens": reading.tokens,
        "candidates": [
            {"message": _hex(each.message, bits), "confidence": each.confidence}
            for each in reading.candidates
        ],
        "stretches": [{"start": start, "end": end} for start, end in reading.stretches],
    }


def _as_lines(reading: Reading, bits: int, text: str) -> list[str]:
    if reading.message is not None:
        lines = [f"message {_hex(reading.message, bits)}, {_confidence(reading.confidence)}"]
    elif reading.marked:
        lines = ["unclear: the text is marked, but too short or too edited to name one message"]
        lines += [
            f"  perhaps {_hex(each.message, bits)}, {_confidence(each.confidence)}"
            for each in reading.candidates[:_SHOWN_CANDIDATES]
        ]
    else:
        lines = ["unmarked: no mark of this key was found"]
    lines.append(f"  p-value {reading.p_value:.2g}, from {reading.tokens:,} tokens")
    for start, end in reading.stretches:
        shown = one_line(text[start:end])
        if len(shown) > 2 * _EXCERPT:
            shown = f"{shown[:_EXCERPT]} ... {shown[-_EXCERPT:]}"
        lines.append(f"  marked from character {start:,} to {end:,}: {shown}")
    return lines


def _confidence(chance: float) -> str:
    # Rounded down, and never shown as certain.
    return f"confidence {min(math.floor(chance * 10_000), 9_999) / 10_000:.2%}"
