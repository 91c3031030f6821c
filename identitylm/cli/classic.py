"""The `classic` commands."""

import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from identitylm import IdentityLMError, NoRoomError, files
from identitylm.classic import Detection, Options, PublicKey, Reader, SecretKey, ball, detecting
from identitylm.classic.keys import DEFAULT_SIZE
from identitylm.classic.options import DEFAULTS
from identitylm.classic.reading import DEFAULT_MODEL
from identitylm.classic.room import check_length
from identitylm.cli import batch, console
from identitylm.errors import DamagedKeyError, InputError
from identitylm.keys.contacts import MAX_KEY_BYTES
from identitylm.models import needing_extra
from identitylm.text.display import one_line, visible
from identitylm.text.limits import MAX_BYTES

if TYPE_CHECKING:
    from identitylm.classic.paraphraser import Paraphraser

_Key = TypeVar("_Key", PublicKey, SecretKey)
_Read = TypeVar("_Read")
_Command = Callable[..., int]

WARNING = "This mark proves nothing, as the public key alone can forge it: use `identitylm sign`."


def _takes_text(key: str) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for add in (
            click.option(
                "--model",
                default=DEFAULT_MODEL,
                show_default=True,
                metavar="NAME",
                help="A model's name or folder. Its tokenizer is part of the mark.",
            ),
            click.option(
                "--distance", type=int, help="Mistakes allowed in a chunk.  [default: 5 at K = 32]"
            ),
            click.option("--key", "key_file", required=True, metavar=key, help="From `keygen`."),
            click.argument("name", metavar="[FILE]", default=batch.STDIN),
        ):
            command = add(command)
        return command

    return decorate


_width_option = click.option(
    "--width", default=DEFAULTS.width, show_default=True, help="Beams: more are better and slower."
)
_bias_option = click.option(
    "--bias", default=DEFAULTS.bias, show_default=True, help="The cost of a first mistake, in nats."
)


@click.group(epilog=WARNING)
def classic() -> None:
    """Study the original proposal, and how it is forged."""


@classic.command(epilog=WARNING)
@click.argument("key", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-K",
    "-k",
    "--chunk",
    "size",
    default=DEFAULT_SIZE,
    show_default=True,
    help="Tokens in a chunk, from 8 to 128. A text needs twice as many.",
)
def keygen(key: Path, size: int) -> int:
    """Write a throw-away key to KEY, and its public half to KEY.pub."""
    public = Path(f"{key}.pub")
    for path in (key, public):
        files.refuse_existing(path)
    secret = SecretKey.generate(size)
    files.create(key, secret.to_text().encode())
    try:
        files.create(public, secret.public.to_text().encode())
    except IdentityLMError:
        key.unlink()
        raise
    console.say(one_line(f"Wrote {key} and {public}, for K = {size}."))
    return 0


@classic.command(epilog=WARNING)
@_takes_text("KEY.pub")
def check(name: str, key_file: str, distance: int | None, model: str) -> int:
    """Tell whether FILE has room for a mark. Exit 0 if it has, else 1."""
    key = _read_key(PublicKey, key_file)
    distance, text = ball.checked_distance(key.size, distance), _read_text(name)
    try:
        with console.ProgressLine() as progress:
            paraphraser = _paraphraser_for(text, key, model, progress)
            from identitylm.classic.suitability import suitability

            result = suitability(text, key, paraphraser, distance, progress)
    except NoRoomError as error:
        console.output(f"no room: {error}; {error.hint}")
        return 1
    figures = f"{result.offered:.2f} bits of choice a token, and a mark takes {result.needed:.2f}"
    if result.has_room:
        console.output(f"room: the model sees {figures}")
        return 0
    console.output(f"little room: the model sees {figures}, so marking would damage the text")
    return 1


@classic.command(epilog=WARNING)
@_takes_text("KEY")
@_width_option
@_bias_option
def sign(name: str, key_file: str, model: str, **options: Any) -> int:
    """Reword FILE until it carries a mark, and print it."""
    return _mark(name, _read_key(SecretKey, key_file), model, Options(**options))


@classic.command(epilog=WARNING)
@_takes_text("KEY.pub")
@_width_option
@_bias_option
def forge(name: str, key_file: str, model: str, **options: Any) -> int:
    """Do what `sign` does, with the public key alone."""
    return _mark(name, _read_key(PublicKey, key_file), model, Options(**options))


@classic.command(epilog=WARNING)
@_takes_text("KEY.pub")
def detect(name: str, key_file: str, distance: int | None, model: str) -> int:
    """Look for a mark in FILE. Exit 0 if one is found, else 1."""
    key = _read_key(PublicKey, key_file)
    distance, text = ball.checked_distance(key.size, distance), _read_text(name)
    with console.ProgressLine() as progress:
        result = detecting.detect(text, key, Reader(model), distance, progress)
    console.output(_describe(result))
    if result.found:
        console.say(WARNING)
    elif result.long_enough:
        console.say("hint: --distance and --model must be those that the text was marked with")
    return 0 if result.found else 1


def _mark(name: str, key: SecretKey | PublicKey, model: str, options: Options) -> int:
    public = key.public if isinstance(key, SecretKey) else key
    ball.checked_distance(public.size, options.distance)
    text = _read_text(name)
    try:
        with console.ProgressLine() as progress:
            paraphraser = _paraphraser_for(text, public, model, progress)
            from identitylm.classic import marking

            if isinstance(key, SecretKey):
                (marked,) = marking.sign([text], key, paraphraser, options, progress)
            else:
                (marked,) = marking.forge([text], key, paraphraser, options, progress)
    except NoRoomError as error:
        console.complain(error, label="no-room")
        return 1
    shown = visible(marked.text) if sys.stdout.isatty() else marked.text
    console.output(shown.encode(), end_line=not shown.endswith("\n"))
    console.say(_describe(marked.detection))
    console.say(f"The rewording may have changed facts: read it. {WARNING}")
    return 0


def _paraphraser_for(
    text: str, key: PublicKey, model: str, progress: console.ProgressLine
) -> "Paraphraser":
    """Refuse what can be refused before the seconds that torch takes to load."""
    reader = Reader(model)
    check_length(text, key, reader)
    progress("loading", 0)
    with needing_extra("rewording"):
        from identitylm.classic.paraphraser import Paraphraser
    return Paraphraser(reader)


def _describe(result: Detection) -> str:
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


def _read_key(kind: type[_Key], name: str) -> _Key:
    return _naming(name, MAX_KEY_BYTES, kind.from_text)


def _read_text(name: str) -> str:
    return _naming(name, MAX_BYTES, str)


def _naming(name: str, limit: int, parse: Callable[[str], _Read]) -> _Read:
    """There are two files, so an error must say which."""
    try:
        return parse(files.decode(batch.read_bytes(name, limit)))
    except (DamagedKeyError, InputError) as error:
        raise type(error)(f"{name}: {error}", error.hint) from error
