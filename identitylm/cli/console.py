"""Talking to the user. Data goes to standard output, and all else to standard error."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import TextIO

import click

from identitylm import IdentityLMError, Note, StorageError
from identitylm.cli.hints import HINTS
from identitylm.operations.output import one_line, visible

_STAGES = {
    "loading": "Loading the model",
    "judging": "Judging edits",
    "rewriting": "Trying rewrites",
    "detecting": "Looking for a mark",
    "searching": "Searching for a wording",
}


class OutputError(StorageError):
    """Standard output takes no more, so there is no use in going on."""


def is_terminal(stream: TextIO | None) -> bool:
    """Python has None for a standard stream that is closed."""
    return stream is not None and stream.isatty()


def say(line: str = "", *, end_line: bool = True) -> None:
    """A remark that cannot be shown changes neither the result nor the exit code."""
    try:
        click.echo(line, nl=end_line, err=True)
    except OSError:
        # Otherwise Python tries what is left again as it exits, and then exits with 120.
        sys.stderr = None


def output(data: str | bytes, *, end_line: bool = True) -> None:
    if sys.stdout is None:
        raise OutputError("standard output is closed")
    try:
        click.echo(data, nl=end_line)
    except OSError as error:
        sys.stdout = None
        raise OutputError(f"cannot write to standard output: {error.strerror}") from error


@contextmanager
def watching_output() -> Iterator[None]:
    """click prints help and the version itself. What it failed to write fails here again."""
    try:
        yield
    except OSError:
        output("", end_line=False)
        raise


def output_text(text: str, *, end_line: bool = True) -> None:
    """A file or pipe gets the very text, in UTF-8. A terminal gets no control codes."""
    output(visible(text) if is_terminal(sys.stdout) else text.encode(), end_line=end_line)


def complain(error: IdentityLMError, subject: str = "", label: str = "error") -> None:
    where = f"{subject}: " if subject and subject not in str(error) else ""
    say(click.style(f"{label}: ", fg="red", bold=True) + one_line(f"{where}{error}"))
    if hint := error.hint_from(HINTS):
        say(f"hint: {one_line(hint)}")


def note(news: Note) -> None:
    say(f"note: {one_line(news.worded(HINTS))}")


def keyboard() -> TextIO | None:
    """Open the terminal for answers, also when a text is piped in."""
    if not is_terminal(sys.stderr):
        return None
    if is_terminal(sys.stdin):
        return os.fdopen(sys.stdin.fileno(), errors="replace", closefd=False)
    try:
        return Path("CON" if os.name == "nt" else "/dev/tty").open(errors="replace")
    except OSError:
        return None


def has_keyboard() -> bool:
    if opened := keyboard():
        opened.close()
    return opened is not None


def ask(question: str) -> str:
    opened = keyboard()
    if opened is None:
        raise click.Abort
    say(question, end_line=False)
    with opened:
        answer = opened.readline()
    if not answer:
        raise click.Abort
    return answer.strip()


class ProgressLine:
    """Shows work that takes long: in place on a terminal, and elsewhere a line now and then."""

    def __init__(self) -> None:
        self._terminal = is_terminal(sys.stderr)
        self._pause = 0.3 if self._terminal else 10.0
        self._due = time.monotonic() + self._pause
        self._width = 0

    def __call__(self, stage: str, share: float) -> None:
        if time.monotonic() < self._due and not (self._terminal and stage == "loading"):
            return
        self._due = time.monotonic() + self._pause
        line = f"{_STAGES[stage]}..." + (f" {share:.0%}" if share else "")
        if self._terminal:
            self.clear()
            self._width = len(line)
        say(line, end_line=not self._terminal)

    def clear(self) -> None:
        if self._width:
            say(f"\r{' ' * self._width}\r", end_line=False)
            self._width = 0

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.clear()
