"""The options that ask for a public signature."""

import click

from identitylm import InputError, Public
from identitylm.operations.choices import SUITES

public_option = click.option(
    "--public", is_flag=True, help="For anyone who has your public key, offline."
)
suite_option = click.option(
    "--suite", type=click.Choice(list(SUITES)), help="With --public. The default is bls."
)


def public_audience(public: bool, suite: str | None, paraphrase: bool | None) -> Public | None:
    if public and paraphrase:
        raise InputError("rewrites add no room for a public signature", "leave out --paraphrase")
    if suite and not public:
        raise InputError("--suite is for public signatures", "add --public")
    return (Public(suite) if suite else Public()) if public else None
