"""The `classic` commands that run the model."""

from typing import Any

import click

from identitylm import NoRoomError
from identitylm.classic import Options, PublicKey, SecretKey
from identitylm.cli import console
from identitylm.cli.classic import WARNING
from identitylm.cli.classic.detect import describe
from identitylm.cli.classic.inputs import read_key, read_text, takes_text
from identitylm.operations import classic

DEFAULTS = Options()
_width_option = click.option(
    "--width", default=DEFAULTS.width, show_default=True, help="Beams: more are better and slower."
)
_bias_option = click.option(
    "--bias", default=DEFAULTS.bias, show_default=True, help="The cost of a first mistake, in nats."
)


@click.command(epilog=WARNING)
@takes_text("KEY.pub")
def check(name: str, key_file: str, distance: int | None, model: str) -> int:
    """Tell whether FILE has room for a mark. Exit 0 if it has, else 1."""
    key, text = read_key(PublicKey, key_file), read_text(name)
    try:
        with console.ProgressLine() as progress:
            result = classic.measure(text, key, model, distance, progress)
    except NoRoomError as error:
        console.output(f"no room: {error}; {error.hint}")
        return 1
    figures = f"{result.offered:.2f} bits of choice a token, and a mark takes {result.needed:.2f}"
    if result.has_room:
        console.output(f"room: the model sees {figures}")
        return 0
    console.output(f"little room: the model sees {figures}, so marking would damage the text")
    return 1


@click.command(epilog=WARNING)
@takes_text("KEY")
@_width_option
@_bias_option
def sign(name: str, key_file: str, model: str, **options: Any) -> int:
    """Reword FILE until it carries a mark, and print it."""
    return _mark(name, read_key(SecretKey, key_file), model, Options(**options))


@click.command(epilog=WARNING)
@takes_text("KEY.pub")
@_width_option
@_bias_option
def forge(name: str, key_file: str, model: str, **options: Any) -> int:
    """Do what `sign` does, with the public key alone."""
    return _mark(name, read_key(PublicKey, key_file).forged(), model, Options(**options))


def _mark(name: str, key: SecretKey, model: str, options: Options) -> int:
    text = read_text(name)
    try:
        with console.ProgressLine() as progress:
            marked = classic.mark(text, key, model, options, progress)
    except NoRoomError as error:
        console.complain(error, label="no-room")
        return 1
    console.output_text(marked.text, end_line=not marked.text.endswith("\n"))
    console.say(describe(marked.detection))
    console.say(f"The rewording may have changed facts: read it. {WARNING}")
    return 0
