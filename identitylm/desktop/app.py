"""Starting the program."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QLockFile
from PySide6.QtWidgets import QApplication

from identitylm import IdentityLMError
from identitylm.desktop.problems import Problem, as_problem
from identitylm.desktop.window import Window
from identitylm.operations import key_folder
from identitylm.operations.letters.store import Store


def application() -> QApplication:
    if isinstance(running := QApplication.instance(), QApplication):
        app = running
    else:
        app = QApplication(["IdentityLM"])
    # A job that drops Python's lock and takes it back within this time can starve the window.
    sys.setswitchinterval(0.001)
    app.setApplicationName("IdentityLM")
    app.setDesktopFileName("identitylm")
    # The one style that every system has, and that takes a style sheet in the same way.
    app.setStyle("Fusion")
    if (font := app.font()).pointSizeF() < 10:
        font.setPointSizeF(10)
        app.setFont(font)
    return app


def main(message: Path | None = None) -> int:
    app, store = application(), Store(key_folder())
    # Two windows would save their drafts over each other. A crashed one's lock is taken over.
    lock = QLockFile(str(store.folder / "window.lock"))
    lock.setStaleLockTime(0)
    try:
        store.make_folder()
        if not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
            raise Problem("IdentityLM is open already.", "Look for its window behind the others.")
    except IdentityLMError as error:
        return _refuse(as_problem(error))
    window = Window(store.folder.parent)
    sys.excepthook = lambda kind, error, trace: window.complain(as_problem(error))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.show()
    if message:
        window.check_file(message)
    gc.enable()
    code = app.exec()
    lock.unlock()
    return code


def _refuse(problem: Problem) -> int:
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QMessageBox

    notice = QMessageBox(QMessageBox.Icon.Information, "IdentityLM", f"{problem} {problem.hint}")
    notice.setTextFormat(Qt.TextFormat.PlainText)
    notice.exec()
    return 2
