"""Talking to the user. Data goes to standard output, and all else to standard error."""

import os
import sys
import time
from pathlib import Path
from types import TracebackType
from typing import TextIO

import click

from identitylm import IdentityLMError, files
from identitylm.text.display import one_line

_STAGES = {
    "loading": "Loading the model",
    "judging": "Judging edits",
    "rewriting": "Trying rewrites",
    "detecting": "Looking for a mark",
    "searching": "Searching for a wording",
}


def say(line: str = "") -> None:
    click.echo(line, err=True)


def output(data: str | bytes, *, end_line: bool = True) -> None:
    with files.reporting("write to", "standard output"):
        click.echo(data, nl=end_line)


def complain(error: IdentityLMError, subject: str = "", label: str = "error") -> None:
    where = f"{subject}: " if subject and subject not in str(error) else ""
    say(click.style(f"{label}: ", fg="red", bold=True) + one_line(f"{where}{error}"))
    if error.hint:
        say(f"hint: {one_line(error.hint)}")


def keyboard() -> TextIO | None:
    """Open the terminal for answers, also when a text is piped in."""
    if not sys.stderr.isatty():
        return None
    if sys.stdin and sys.stdin.isatty():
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
    click.echo(question, nl=False, err=True)
    with opened:
        answer = opened.readline()
    if not answer:
        raise click.Abort
    return answer.strip()


class ProgressLine:
    """Shows work that takes long: in place on a terminal, and elsewhere a line now and then."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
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
        click.echo(line, nl=not self._terminal, err=True)

    def clear(self) -> None:
        if self._width:
            click.echo(f"\r{' ' * self._width}\r", nl=False, err=True)
            self._width = 0

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.clear()
