"""The `sign` command."""

import base64
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import click

import identitylm
from identitylm import Edit, Home, InputError, Message, Proposal, Signed, files
from identitylm.cli import batch, console, passphrases, review
from identitylm.mail.sources import Format, Loader
from identitylm.schemes.addressed import DEFAULT_LEVEL, LEVELS
from identitylm.signing import Pad
from identitylm.text.display import one_line

_TERMINAL_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


@click.command(short_help="Sign texts, HTML or .eml drafts for one reader.")
@batch.files_argument
@click.option("--to", required=True, metavar="ADDR", help="The one person who can check it.")
@click.option(
    "--pad",
    type=click.Choice(get_args(Pad)),
    default="auto",
    help="auto (the default) adds courtesy sentences or a code when edits are not enough; "
    "none never adds; code changes no word and adds one line.",
)
@batch.keep_option
@click.option(
    "--bits", type=click.Choice(LEVELS), default=DEFAULT_LEVEL, show_default=True, help="Strength."
)
@batch.context_option
@click.option(
    "--cover", multiple=True, metavar="FILE", help="Sign this attachment too. Can be repeated."
)
@click.option("--yes", "-y", is_flag=True, help="Accept the edits without review.")
@click.option("--out-dir", type=Path, metavar="DIR", help="Write each result here, by its name.")
@batch.format_option
@batch.json_option
def sign(
    names: tuple[str, ...],
    to: str,
    pad: Pad,
    keep: tuple[str, ...],
    bits: int,
    context: str,
    cover: tuple[str, ...],
    yes: bool,
    out_dir: Path | None,
    form: Format | None,
    as_json: bool,
) -> int:
    """Sign each FILE (text, HTML or .eml), or standard input, by changing a few words."""

    def prepare() -> batch.Job:
        if len(names) > 1 and not (out_dir or as_json):
            raise InputError(
                "several signed texts cannot share standard output", "add --out-dir DIR"
            )
        if out_dir and batch.STDIN in (names or [batch.STDIN]):
            raise InputError("standard input has no name to keep", "leave out --out-dir")
        identity = passphrases.unlock(Home())
        recipient = identity.key_for(to)

        def job(name: str, load: Loader) -> batch.Result:
            draft = load()
            target = out_dir / Path(name).name if out_dir else None
            if target:
                files.refuse_existing(target)
            elif (
                not as_json
                and sys.stdout.isatty()
                and _TERMINAL_CONTROL.search(draft.to_bytes().decode(errors="replace"))
            ):
                raise InputError("the text has terminal control codes", "use --out-dir, or > FILE")
            with console.ProgressLine() as progress:

                def decide(proposal: Proposal) -> list[Edit]:
                    progress.clear()
                    return _decide(proposal, name, yes=yes)

                signed = identitylm.sign(
                    draft, identity, to=recipient, pad=pad, keep=keep, level=bits, context=context,
                    cover=cover, review=decide, progress=progress,
                )  # fmt: skip
            result = _deliver(signed, target, as_json=as_json)
            for note in signed.notes:
                console.say(f"note: {one_line(note)}")
            console.say(f"{one_line(name)}: signed for {recipient.address}, {_summary(signed)}.")
            return result

        return job

    return batch.run(batch.inputs(names, form), prepare, as_json=as_json)


def _decide(proposal: Proposal, name: str, *, yes: bool) -> list[Edit]:
    changes_words = bool(proposal.edits) or proposal.padding == "courtesy"
    if changes_words and not yes and console.has_keyboard():
        console.say(f"Proposed for {one_line(name)}:")
        return review.ask(proposal)
    for line in review.listing(proposal):
        console.say(line)
    if changes_words and not yes:
        raise InputError(
            "these edits need your approval, and there is no terminal to ask on",
            "add --yes to accept them, or --pad code to change no word",
        )
    return []


def _deliver(signed: Signed, target: Path | None, *, as_json: bool) -> batch.Result:
    data = signed.message.to_bytes()
    if target:
        files.create(target, data)
    elif not as_json:
        unended = sys.stdout.isatty() and not data.endswith(b"\n")
        console.output(data, end_line=unended)
    return {
        "status": "signed",
        "bits": signed.level,
        "padding": signed.padding,
        "edits": [asdict(edit) for edit in signed.edits],
        "added": [edit.after.strip() for edit in signed.added],
        "notes": signed.notes,
        **({"output": str(target)} if target else _inline(signed.message)),
    }


def _inline(message: Message) -> batch.Result:
    if isinstance(message.source, bytes):
        return {"text": message.text, "eml": base64.b64encode(message.source).decode()}
    return {"text": message.text, message.form: message.source}


def _summary(signed: Signed) -> str:
    edits = f"{len(signed.edits)} edit{'s' * (len(signed.edits) != 1)}"
    sentences = f"{len(signed.added)} added sentence{'s' * (len(signed.added) != 1)}"
    summaries = {"none": edits, "courtesy": f"{edits} and {sentences}", "code": "the code"}
    return f"with {summaries[signed.padding]}. Any later change to it breaks the signature"
