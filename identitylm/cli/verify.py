"""The `verify` command."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from identitylm import (
    Home,
    Identity,
    IdentityLMError,
    InputError,
    Message,
    PassphraseError,
    Verdict,
    Verifier,
    read_mailbox,
)
from identitylm.cli import batch, console, passphrases
from identitylm.cli.directory import directory_option, open_directory
from identitylm.keys.names import parse_address
from identitylm.mail import sources
from identitylm.mail.sources import Format, Loader
from identitylm.schemes.addressed import DEFAULT_LEVEL, LEVELS
from identitylm.text.display import one_line
from identitylm.verifying import report as explaining
from identitylm.verifying.verdicts import CONFIRMABLE


@click.command(short_help="Check who wrote texts, mails or whole mailboxes.")
@batch.files_argument
@click.option(
    "--from",
    "sender",
    metavar="ADDR",
    help="Who should have written it. For an .eml the default is its From address.",
)
@click.option("--key", metavar="FILE", help="Their public key, in place of a contact's.")
@directory_option
@batch.context_option
@click.option(
    "--cover", multiple=True, metavar="FILE", help="A saved attachment to check. Can be repeated."
)
@click.option(
    "--bits",
    type=click.Choice(LEVELS),
    default=DEFAULT_LEVEL,
    show_default=True,
    help="The lowest strength to accept.",
)
@click.option("--full", is_flag=True, help="Show all of a long text.")
@batch.format_option
@batch.json_option
def verify(
    names: tuple[str, ...],
    sender: str | None,
    key: str | None,
    url: str | None,
    context: str,
    cover: tuple[str, ...],
    bits: int,
    full: bool,
    form: Format | None,
    as_json: bool,
) -> int:
    """Check who wrote each FILE (text, HTML, .eml, mbox or Maildir), or standard input."""

    def prepare() -> batch.Job:
        check: Callable[..., Verdict]
        signer = batch.read_key(key) if key else None
        if signer and (url is not None or (sender and parse_address(sender) != signer.address)):
            raise InputError(
                f"--key names the signer already, as {signer.address}",
                "leave out --from and --directory",
            )
        if url is None:
            home = Home()
            verifier = Verifier(
                _reader(home), context=context, level=bits, cover=cover, unlock=partial(_ask, home)
            )
            check = partial(verifier.verify, signer=signer or sender)
        elif bits > (directory := open_directory(url)).level:
            raise InputError(f"a directory checks {directory.level} bits", "leave out --bits")
        else:
            check = partial(directory.verifier(context=context, cover=cover).verify, signer=sender)

        def job(name: str, load: Loader) -> batch.Result:
            verdict = check(load())
            if as_json:
                return explaining.as_json(verdict)
            if len(names) > 1 or name not in (*names, batch.STDIN):
                console.output(f"{one_line(name)}: {explaining.explain(verdict, brief=True)}")
            else:
                console.output(explaining.explain(verdict, full=full))
            if verdict.signer and any(f.reason in CONFIRMABLE for f in verdict.findings):
                where = "" if url is None else f" --directory {url}".rstrip()
                console.say(
                    "hint: once they have read their fingerprint to you, not by mail, run "
                    f"`identitylm confirm {one_line(verdict.address)} FINGERPRINT{where}`"
                )
            return {"status": verdict.status}

        return job

    return batch.run(_messages(names, form), prepare, as_json=as_json)


def _reader(home: Home) -> Identity | Home:
    if home.has_key():
        with suppress(PassphraseError):
            return passphrases.unlock_without_asking(home)
    return home


def _ask(home: Home) -> Identity:
    try:
        return passphrases.unlock(home)
    except PassphraseError as error:
        raise PassphraseError(f"no public signature matched, and {error}", error.hint) from error


def _messages(names: tuple[str, ...], form: Format | None) -> Iterator[batch.Input]:
    for name, load in batch.inputs(names, form):
        path = Path(name)
        try:
            if name == batch.STDIN or (form or sources.file_format(path)) != "mbox":
                yield name, load
                continue
            yield from ((f"{name}#{key}", load_one) for key, load_one in read_mailbox(path))
        except IdentityLMError as error:
            yield name, _failing(error)


def _failing(error: IdentityLMError) -> Loader:
    def load() -> Message:
        raise error

    return load
