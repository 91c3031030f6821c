"""Where a passphrase comes from: the environment, the system's keyring, or the keyboard."""

import os

import click

from identitylm import Home, Identity, PassphraseError
from identitylm.cli import console
from identitylm.operations.keychain import Keychain

VARIABLE = "IDENTITYLM_PASSPHRASE"
_TRIES = 3


def is_typed(variable: str = VARIABLE) -> bool:
    return variable not in os.environ


def get(prompt: str = "Passphrase", variable: str = VARIABLE, *, twice: bool = False) -> str:
    if not is_typed(variable):
        return os.environ[variable]
    if not console.has_keyboard():
        raise PassphraseError(
            "a passphrase is needed", f"run this on a terminal, or set {variable}"
        )
    try:
        typed: str = click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True)
    except UnicodeDecodeError as error:
        raise PassphraseError(
            f"what was typed is not {error.encoding.upper()}", "set the terminal to that encoding"
        ) from None
    return typed


def keychain() -> Keychain:
    def wait(seconds: int) -> None:
        console.say(f"The directory is busy. Waiting {seconds} seconds...")

    ask = _unlock_by_typing if is_typed() and console.has_keyboard() else None
    return Keychain(Home(), os.environ.get(VARIABLE), ask, wait)


def _unlock_by_typing(home: Home) -> Identity:
    prompt = f"Passphrase for {home.public_key().address}"
    for _ in range(_TRIES - 1):
        try:
            return home.unlock(get(prompt), remember=True)
        except PassphraseError:
            console.say("That is not the passphrase.")
    return home.unlock(get(prompt), remember=True)
