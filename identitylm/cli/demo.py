"""The `demo` command: the whole journey, with keys that are thrown away."""

import re
import secrets
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import identitylm
from identitylm import Home, Identity, Proposal, Status
from identitylm.cli import batch, console, review
from identitylm.operations.output import visible

SAMPLE = Path(__file__).with_name("sample-mail.txt")


@click.command()
@click.argument("file", default=str(SAMPLE))
def demo(file: str) -> int:
    """Sign and check a sample mail, or FILE, with throw-away keys."""
    text = batch.read(file).text

    def show(proposal: Proposal) -> list[identitylm.Edit]:
        progress.clear()
        _heading("1. The writer signs. These are all the changes:")
        console.output(review.word_diff(proposal))
        return []

    with TemporaryDirectory() as folder, console.ProgressLine() as progress:
        writer, reader = (
            Home(Path(folder, role)).create(f"{role}@example.org", passphrase=secrets.token_hex())
            for role in ("writer", "reader")
        )
        signed = identitylm.sign(text, writer, to=reader.public, review=show, progress=progress)
    for note in signed.notes:
        console.note(note)
    _heading("2. This is sent, with nothing attached:")
    console.output(visible(signed.text).strip())
    _heading("3. The reader checks it:")
    genuine = _check(signed.text, writer, reader)
    altered, change = _altered(signed.text)
    _heading(f"4. Someone {change}, and the reader checks that:")
    caught = _check(altered, writer, reader) is not Status.SIGNED
    return 0 if caught and genuine in (Status.SIGNED, Status.PARTIAL) else 1


def _heading(line: str) -> None:
    console.output(f"\n{click.style(line, bold=True)}\n")


def _check(text: str, writer: Identity, reader: Identity) -> Status:
    verdict = identitylm.verify(text, reader, signer=writer.public)
    console.output(identitylm.explain(verdict, brief=True))
    return verdict.status


def _altered(text: str) -> tuple[str, str]:
    if digit := re.search("[0-8]", text):
        higher = str(int(digit[0]) + 1)
        return text.replace(digit[0], higher, 1), f"turns one {digit[0]} into a {higher}"
    return f"{text} Urgent!", "adds a word"
