"""The `watermark read` command."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from identitylm.cli import batch, console
from identitylm.cli.watermark.inputs import (
    key_option,
    load_key,
    model_option,
    read_text,
    scheme_option,
)
from identitylm.operations.output import one_line
from identitylm.operations.watermarks import FALSE_POSITIVE_RATE, MIN_CONFIDENCE
from identitylm.watermarks import SCHEMES, Reading, Watermark

_SHOWN_CANDIDATES = 5
_EXCERPT = 30


@click.command(context_settings={"show_default": True})
@key_option
@click.option("--bits", required=True, type=int, help="The message's size: 4 for each hex digit.")
@model_option
@scheme_option
@click.option(
    "--false-positive-rate",
    default=FALSE_POSITIVE_RATE,
    help="The largest p-value that counts as a mark.",
)
@click.option("--min-confidence", default=MIN_CONFIDENCE, help="Give no message below this.")
@batch.json_option
@batch.files_argument
def read(
    key: Path,
    bits: int,
    model: str,
    scheme: str,
    false_positive_rate: float,
    min_confidence: float,
    as_json: bool,
    names: tuple[str, ...],
) -> int:
    """Read the mark in each text FILE. Of the model, only the tokenizer is loaded.

    The exit code is 0 if each has a message, 1 if not, and 2 for an error.
    """

    def prepare() -> Callable[[str, Callable[[], str]], batch.Result]:
        chosen = SCHEMES[scheme](bits)
        return partial(job, Watermark(load_key(key), model, chosen))

    def job(mark: Watermark, name: str, load: Callable[[], str]) -> batch.Result:
        text = load()
        reading = mark.read(
            text, false_positive_rate=false_positive_rate, min_confidence=min_confidence
        )
        if not as_json:
            heading = f"{one_line(name)}: " if len(names) > 1 else ""
            console.output(heading + "\n".join(_as_lines(reading, bits, text)))
            if not (reading.marked or heading):
                console.say("hint: key, bits, model and scheme must be those that made the text")
        return _as_object(reading, bits)

    given = ((name, partial(read_text, name)) for name in names or [batch.STDIN])
    return batch.run(given, prepare, as_json=as_json)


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
