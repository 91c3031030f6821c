"""The `classic detect` command."""

from decimal import Decimal
from fractions import Fraction

import click

from identitylm.classic import Detection, PublicKey
from identitylm.cli import console
from identitylm.cli.classic import WARNING
from identitylm.cli.classic.inputs import read_key, read_text, takes_text
from identitylm.operations import classic


@click.command(epilog=WARNING)
@takes_text("KEY.pub")
def detect(name: str, key_file: str, distance: int | None, model: str) -> int:
    """Look for a mark in FILE. Exit 0 if one is found, else 1."""
    key, text = read_key(PublicKey, key_file), read_text(name)
    with console.ProgressLine() as progress:
        result = classic.detect(text, key, model, distance, progress)
    console.output(describe(result))
    if result.found:
        console.say(WARNING)
    elif result.long_enough:
        console.say("hint: --distance and --model must be those that the text was marked with")
    return 0 if result.found else 1


def describe(result: Detection) -> str:
    size, matched = result.size, len(result.mistakes)
    if not result.long_enough:
        return f"no mark: the text has {result.tokens} tokens, and K = {size} needs {2 * size}"
    settings = f"K = {size}, distance {result.distance}"
    if result.found:
        return (
            f"mark found: {result.tokens:,} tokens, {sum(result.mistakes):,} of them off "
            f"({settings}); an unmarked text matches by chance once in {_times(result.chance)}"
        )
    first = (matched + 1) * size
    return (
        f"no mark: tokens {first + 1:,} to {min(first + size, result.tokens):,} of "
        f"{result.tokens:,} do not match ({settings})"
    )


def _times(chance: Fraction) -> str:
    times = chance.denominator // chance.numerator
    return f"{times:,}" if times < 10**12 else f"{Decimal(times):.1e}"
