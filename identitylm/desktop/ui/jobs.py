"""Work that runs beside the window, and reports back in the window's thread."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal, Slot
from shiboken6 import isValid

from identitylm import Progress
from identitylm.desktop.problems import Problem, as_problem
from identitylm.operations import Cancelled

T = TypeVar("T")
Work = Callable[[Progress], T]


class _Courier(QObject):
    posted = Signal(object)

    @Slot(object)
    def deliver(self, call: Callable[[], None]) -> None:
        call()


@cache
def _courier() -> _Courier:
    courier = _Courier()
    courier.posted.connect(courier.deliver, Qt.ConnectionType.QueuedConnection)
    return courier


class Job:
    """Once it is cancelled, or its owner is gone, none of its callbacks is called.

    The work stops at its next report of progress. It must touch no widget.
    """

    def __init__(
        self,
        owner: QObject,
        work: Work[T],
        done: Callable[[T], object],
        failed: Callable[[Problem], object],
        progressed: Progress | None = None,
    ) -> None:
        self._owner, self._courier = owner, _courier()
        self.active = True

        def progress(stage: str, share: float) -> None:
            if not self.active:
                raise Cancelled
            if progressed:
                self._post(progressed, stage, share, last=False)

        def run() -> None:
            try:
                self._post(done, work(progress))
            except Cancelled:
                pass
            except Exception as error:
                self._post(failed, as_problem(error))

        # A daemon, so that a server that never answers cannot keep the program from closing.
        threading.Thread(target=run, daemon=True).start()

    def cancel(self) -> None:
        self.active = False

    def _post(self, callback: Callable[..., object], *values: Any, last: bool = True) -> None:
        def call() -> None:
            wanted = self.active and isValid(self._owner)
            self.active = wanted and not last
            if wanted:
                callback(*values)

        with suppress(RuntimeError):  # The program is closing.
            self._courier.posted.emit(call)


class Latest:
    """Runs jobs of which only the newest matters, such as a search as one types."""

    def __init__(self, owner: QObject) -> None:
        self._owner = owner
        self._job: Job | None = None

    @property
    def active(self) -> bool:
        return bool(self._job and self._job.active)

    def run(
        self,
        work: Work[T],
        done: Callable[[T], object],
        failed: Callable[[Problem], object],
        progressed: Progress | None = None,
    ) -> None:
        self.cancel()
        self._job = Job(self._owner, work, done, failed, progressed)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
