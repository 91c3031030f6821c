"""Running an object's methods in a process of its own.

Loading and running a model holds Python's lock for long stretches, which would freeze a window.
If the model runs out of memory, only that process ends.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

from identitylm.errors import Code, ModelError
from identitylm.operations import Cancelled, as_error
from identitylm.progress import Progress

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

S = TypeVar("S")
R = TypeVar("R")
P = ParamSpec("P")
_POLL_SECONDS = 0.05


class Here(Generic[S]):
    """Runs the methods in the caller's thread, for work that needs no model."""

    def __init__(self, kind: type[S]) -> None:
        self._kind = kind
        self._subject = kind()

    def call(
        self,
        method: Callable[Concatenate[S, Progress, P], R],
        progress: Progress,
        *arguments: P.args,
        **options: P.kwargs,
    ) -> R:
        return self._call(method, progress, (arguments, options))  # type: ignore[no-any-return]

    def _call(self, method: Any, progress: Progress, given: Any) -> Any:
        return method(self._subject, progress, *given[0], **given[1])


class Worker(Here[S]):
    """Takes one call at a time, from any thread. The process starts with the first."""

    def __init__(self, kind: type[S]) -> None:
        super().__init__(kind)
        self._turn = threading.Lock()
        self._process: BaseProcess | None = None

    def close(self) -> None:
        if self._process:
            self._process.terminate()

    def _call(self, method: Any, progress: Progress, given: Any) -> Any:
        with self._turn:
            progress("", 0)
            if not (self._process and self._process.is_alive()):
                self._start()
            try:
                self._pipe.send((method, given))
                return self._answer(progress)
            except (EOFError, OSError) as error:
                self._process = None
                raise ModelError(
                    "the language model stopped, perhaps for lack of memory",
                    "try again, or sign with the code",
                    Code.MODEL_STOPPED,
                ) from error

    def _start(self) -> None:
        # Forking a process that has Qt and threads is not safe.
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(self._kind, theirs), daemon=True)
        self._process.start()
        theirs.close()

    def _answer(self, progress: Progress) -> Any:
        """After a cancellation this reads on to the call's end, so the next call starts clean."""
        stage, cancelled = ("", 0.0), False
        while True:
            if self._pipe.poll(_POLL_SECONDS):
                kind, value = self._pipe.recv()
                if kind == "failed":
                    raise value
                if kind == "done":
                    return value
                stage = value
            try:
                if not cancelled:
                    progress(*stage)
            except Cancelled:
                cancelled = True
                self._pipe.send(None)


def _serve(kind: type[Any], pipe: "Connection") -> None:
    def progress(stage: str, share: float) -> None:
        if pipe.poll():
            raise Cancelled
        pipe.send(("progress", (stage, share)))

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A program that was started from a Windows menu has none, and progress bars write to it.
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: PTH123, SIM115
    subject = kind()
    # The pipe closes when the window does, even by a crash.
    with suppress(EOFError, OSError):
        while True:
            if call := pipe.recv():
                method, (arguments, options) = call
                try:
                    pipe.send(("done", method(subject, progress, *arguments, **options)))
                except Cancelled as error:
                    pipe.send(("failed", error))
                except Exception as error:
                    pipe.send(("failed", as_error(error)))
