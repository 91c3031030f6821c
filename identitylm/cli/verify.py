"""The `verify` command."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click

from identitylm import (
    Home,
    IdentityLMError,
    InputError,
    Message,
    Verdict,
    Verifier,
    explaining,
    read_mailbox,
)
from identitylm.cli import batch, console, passphrases
from identitylm.cli.directory import directory_option, open_directory
from identitylm.mail import sources
from identitylm.mail.sources import Format, Loader
from identitylm.schemes.addressed import DEFAULT_LEVEL, LEVELS
from identitylm.text.display import one_line


@click.command(short_help="Check who wrote texts, mails or whole mailboxes.")
@batch.files_argument
@click.option(
    "--from",
    "sender",
    metavar="ADDR",
    help="Who should have written it. For an .eml the default is its From address.",
)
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
@batch.format_option
@batch.json_option
def verify(
    names: tuple[str, ...],
    sender: str | None,
    url: str | None,
    context: str,
    cover: tuple[str, ...],
    bits: int,
    form: Format | None,
    as_json: bool,
) -> int:
    """Check who wrote each FILE (text, HTML, .eml, mbox or Maildir), or standard input."""

    def prepare() -> batch.Job:
        check: Callable[..., Verdict]
        if url is None:
            check = Verifier(
                passphrases.unlock(Home()), context=context, level=bits, cover=cover
            ).verify
        elif bits > (directory := open_directory(url)).level:
            raise InputError(f"a directory checks {directory.level} bits", "leave out --bits")
        else:
            check = partial(directory.verify, context=context, cover=cover)

        def job(name: str, load: Loader) -> batch.Result:
            verdict = check(load(), signer=sender)
            if as_json:
                return explaining.as_json(verdict)
            if len(names) > 1 or name not in (*names, batch.STDIN):
                console.output(f"{one_line(name)}: {explaining.explain(verdict, brief=True)}")
            else:
                console.output(explaining.explain(verdict))
            return {"status": verdict.status}

        return job

    return batch.run(_messages(names, form), prepare, as_json=as_json)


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
