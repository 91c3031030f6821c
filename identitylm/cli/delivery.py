"""Where a signed text goes: to a file, to standard output or into its JSON object."""

import base64
import re
import sys
from dataclasses import asdict
from pathlib import Path

from identitylm import InputError, Message, Signed
from identitylm.cli import batch, console
from identitylm.cli.hints import HINTS
from identitylm.operations import output

_TERMINAL_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


def check(draft: Message, target: Path | None, *, as_json: bool) -> None:
    """Refuse before the work of signing what could not be delivered after it."""
    if target:
        output.refuse_existing(target)
    elif (
        not as_json
        and console.is_terminal(sys.stdout)
        and _TERMINAL_CONTROL.search(draft.to_bytes().decode(errors="replace"))
    ):
        raise InputError("the text has terminal control codes", "use --out-dir, or > FILE")


def deliver(signed: Signed, target: Path | None, *, as_json: bool) -> batch.Result:
    data = signed.message.to_bytes()
    if target:
        output.create(target, data)
    elif not as_json:
        unended = console.is_terminal(sys.stdout) and not data.endswith(b"\n")
        console.output(data, end_line=unended)
    return {
        "status": "signed",
        "bits": signed.level,
        "padding": signed.padding,
        "edits": [asdict(edit) for edit in signed.edits],
        "added": [edit.after.strip() for edit in signed.added],
        "notes": [note.worded(HINTS) for note in signed.notes],
        **({"output": str(target)} if target else _inline(signed.message)),
    }


def _inline(message: Message) -> batch.Result:
    if isinstance(message.source, bytes):
        return {"text": message.text, "eml": base64.b64encode(message.source).decode()}
    return {"text": message.text, message.form: message.source}
