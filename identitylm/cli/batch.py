"""Running one job over several files, with a status for each and one exit code for all."""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from identitylm import IdentityLMError, NoRoomError, files
from identitylm.cli import console
from identitylm.text.limits import MAX_BYTES

Result = dict[str, object]
Job = Callable[[str], Result]

STDIN = "-"
# The most serious first: with several files, the first code here that any has is the exit code.
_EXIT_CODES = {"error": 2, "unsigned": 1, "no-room": 1, "unknown": 4, "signed": 0, "measured": 0}

files_argument = click.argument("names", metavar="[FILE]...", nargs=-1)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one object for each file."
)
keep_option = click.option(
    "--keep", multiple=True, metavar="PHRASE", help="Never edit this phrase. Can be repeated."
)
context_option = click.option(
    "--context", default="", help="Text that signer and reader both give, such as an order number."
)


def read_bytes(name: str, limit: int = MAX_BYTES) -> bytes:
    if name != STDIN:
        return files.read(Path(name), limit)
    if sys.stdin.isatty():
        console.say("Type or paste the text, then press Ctrl-D (on Windows, Ctrl-Z and Enter).")
    with files.reporting("read", "standard input"):
        return files.read_stream(sys.stdin.buffer, limit)


def read(name: str, limit: int = MAX_BYTES) -> str:
    return files.decode(read_bytes(name, limit))


def run(names: Sequence[str], prepare: Callable[[], Job], *, as_json: bool) -> int:
    """An error in `prepare` is every file's error. One in the job stops that file alone."""
    statuses = set()
    try:
        job = prepare()
    except IdentityLMError as error:
        console.complain(error)
        job = _always(_failure(error))
    for name in names or [STDIN]:
        try:
            result = job(name)
        except IdentityLMError as error:
            result = _failure(error)
            console.complain(error, "" if name == STDIN else name, str(result["status"]))
        statuses.add(result["status"])
        if as_json:
            console.output(json.dumps({"file": name, **result}))
    return next(code for status, code in _EXIT_CODES.items() if status in statuses)


def _always(result: Result) -> Job:
    return lambda name: result


def _failure(error: IdentityLMError) -> Result:
    result: Result = {"status": "error", "error": str(error), "hint": error.hint}
    if isinstance(error, NoRoomError):
        result |= {"status": "no-room", "missing_bits": error.missing_bits}
    return result
