"""Running one job over several files, with a status for each and one exit code for all."""

import json
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import click

from identitylm import IdentityLMError, InputError, Message, NoRoomError, Public, PublicKey, files
from identitylm.cli import console
from identitylm.keys.contacts import MAX_KEY_BYTES
from identitylm.mail import sources
from identitylm.mail.limits import MAX_MESSAGE_BYTES
from identitylm.mail.sources import Format, Loader
from identitylm.schemes.suites import SUITES
from identitylm.text.limits import MAX_BYTES

Result = dict[str, object]
Input = tuple[str, Loader]
Job = Callable[[str, Loader], Result]

STDIN = "-"
# The most serious first: with several files, the first code here that any has is the exit code.
_EXIT_CODES = {
    "error": 2,
    "unsigned": 1,
    "quoted": 1,
    "revoked": 1,
    "withdrawn": 1,
    "no-room": 1,
    "unknown": 4,
    "partial": 3,
    "signed": 0,
    "equivalent": 0,
    "measured": 0,
    "done": 0,
}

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
public_option = click.option(
    "--public", is_flag=True, help="For anyone who has your public key, offline."
)
suite_option = click.option(
    "--suite", type=click.Choice(list(SUITES)), help="With --public. The default is bls."
)
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["text", "eml", "html", "mbox"]),
    help="What the input is, where its file name does not tell.",
)


def public_audience(public: bool, suite: str | None, paraphrase: bool | None) -> Public | None:
    if public and paraphrase:
        raise InputError("rewrites add no room for a public signature", "leave out --paraphrase")
    if suite and not public:
        raise InputError("--suite is for public signatures", "add --public")
    return (Public(suite) if suite else Public()) if public else None


def read_bytes(name: str, limit: int) -> bytes:
    if name != STDIN:
        return files.read(Path(name), limit)
    if sys.stdin is None:
        raise InputError("standard input is closed", "name a file")
    if sys.stdin.isatty():
        console.say("Type or paste the text, then press Ctrl-D (on Windows, Ctrl-Z and Enter).")
    with files.reporting("read", "standard input"):
        return files.read_stream(sys.stdin.buffer, limit)


def read(name: str, form: Format | None = None) -> Message:
    if name != STDIN:
        form = form or sources.file_format(Path(name))
    data = read_bytes(name, MAX_BYTES if form == "text" else MAX_MESSAGE_BYTES)
    if form is None:
        redirected = name == STDIN and stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
        form = sources.apparent_format(data) if redirected else sources.pasted_format(data)
    return sources.read(data, form)


def read_key(name: str) -> PublicKey:
    return PublicKey.from_text(files.decode(read_bytes(name, MAX_KEY_BYTES)))


def inputs(names: Sequence[str], form: Format | None) -> Iterator[Input]:
    return ((name, partial(read, name, form)) for name in names or [STDIN])


def run(given: Iterable[Input], prepare: Callable[[], Job], *, as_json: bool) -> int:
    """An error in `prepare` is every file's error. One in the job stops that file alone."""
    statuses = set()
    try:
        job = prepare()
    except IdentityLMError as error:
        console.complain(error)
        job = _always(_failure(error))
    for name, load in given:
        try:
            result = job(name, load)
        except IdentityLMError as error:
            result = _failure(error)
            console.complain(error, "" if name == STDIN else name, str(result["status"]))
        statuses.add(result["status"])
        if as_json:
            console.output(json.dumps({"file": name, **result}))
    return next(code for status, code in _EXIT_CODES.items() if status in statuses)


def _always(result: Result) -> Job:
    return lambda name, load: result


def _failure(error: IdentityLMError) -> Result:
    result: Result = {"status": "error", "error": str(error), "hint": error.hint}
    if isinstance(error, NoRoomError):
        result |= {"status": "no-room", "missing_bits": error.missing_bits}
    return result
