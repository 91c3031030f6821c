"""The language model: whether it is here, its download, and the process that runs it."""

from PySide6.QtCore import QObject, Signal

from identitylm import Progress
from identitylm.desktop.problems import Problem
from identitylm.desktop.ui.jobs import Latest

UNKNOWN, NOT_INSTALLED, MISSING, DOWNLOADING, READY = range(5)


class Model(QObject):
    changed = Signal()
    progressed = Signal(str, float)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = UNKNOWN
        self.problem: Problem | None = None
        self._job = Latest(self)

    def look(self, *, download: bool) -> None:
        """Find out whether the model is here, and if it is not and `download` is set, fetch it."""

        def found(state: int) -> None:
            if state == MISSING and download:
                self._set(DOWNLOADING)
                self._job.run(_fetch, self._set, self._failed, self.progressed.emit)
            else:
                self._set(state)

        if self.state not in (DOWNLOADING, READY):
            self._job.run(lambda _: _state_on_disk(), found, self._failed)

    def stop(self) -> None:
        if self.state == DOWNLOADING:
            self._job.cancel()
            self._set(MISSING)

    def _failed(self, problem: Problem) -> None:
        self._set(MISSING, problem)

    def _set(self, state: int, problem: Problem | None = None) -> None:
        self.state, self.problem = state, problem
        self.changed.emit()


def _state_on_disk() -> int:
    from identitylm.operations import download

    if not download.is_installed():
        return NOT_INSTALLED
    return READY if download.is_ready() else MISSING


def _fetch(progress: Progress) -> int:
    from identitylm.operations.download import Downloader, wanted_models
    from identitylm.operations.worker import Worker

    worker = Worker(Downloader)
    try:
        worker.call(Downloader.fetch, progress, wanted_models())
    finally:
        worker.close()
    return READY
