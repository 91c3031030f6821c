"""The key and the text that most `classic` commands take."""

from collections.abc import Callable
from typing import TypeVar

import click

from identitylm import DamagedKeyError, InputError
from identitylm.classic import PublicKey, SecretKey
from identitylm.cli import batch
from identitylm.operations import opening
from identitylm.operations.classic import DEFAULT_MODEL

_Key = TypeVar("_Key", PublicKey, SecretKey)
_Read = TypeVar("_Read")
_Command = Callable[..., int]


def takes_text(key: str) -> Callable[[_Command], _Command]:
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


def read_key(kind: type[_Key], name: str) -> _Key:
    return _naming(name, kind.from_text)


def read_text(name: str) -> str:
    return _naming(name, str)


def _naming(name: str, parse: Callable[[str], _Read]) -> _Read:
    """There are two files, so an error must say which."""
    try:
        return parse(opening.read_text(batch.source(name)))
    except (DamagedKeyError, InputError) as error:
        raise error.retold(f"{name}: {error}") from None
