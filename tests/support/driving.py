"""Using the real window by keyboard alone, for the tests, the timings and the screenshots."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QRadioButton,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from identitylm.desktop.app import application
from identitylm.desktop.ui.marked import MarkedText
from identitylm.desktop.ui.panel import Panel
from identitylm.desktop.window import Window

_MOST_TABS = 60


class User:
    """Finds controls by the names that a screen reader says, and reaches them with Tab."""

    def __init__(self, folder: Path, passphrase: str = "") -> None:
        self.app = application()
        self.window = Window(folder)
        self.session = self.window.session
        if passphrase:
            self.session.keys.unlocked = self.session.keys.home.unlock(passphrase)
        self.longest_pause = 0.0
        """The longest that the window has gone without handling events."""
        self.window.resize(1100, 740)
        self.window.show()
        self.window.activateWindow()
        self.wait(lambda: self.session.overview or self.window.current.banner.isVisible())

    @property
    def front(self) -> QWidget:
        return QApplication.activeModalWidget() or self.window

    @property
    def page(self) -> str:
        return type(self.window.current).__name__.removesuffix("Page").lower()

    def said(self) -> str:
        labels = self.front.findChildren(QLabel)
        return "\n".join(each.text().replace("\u200b", "") for each in labels if each.isVisible())

    def wait(self, condition: Callable[[], object], seconds: float = 180) -> None:
        deadline = time.monotonic() + seconds
        while True:
            start = time.monotonic()
            time.sleep(0.001)
            self.app.processEvents()
            self.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.longest_pause = max(self.longest_pause, time.monotonic() - start)
            if condition():
                return
            assert time.monotonic() < deadline, self.said()

    def see(self, words: str, seconds: float = 20) -> None:
        self.wait(lambda: words in self.said(), seconds)

    def settle(self) -> None:
        def is_idle() -> bool:
            busy = any(panel.busy for panel in self.window.findChildren(Panel))
            filling = any(text.filling for text in self.window.findChildren(MarkedText))
            return not (busy or filling or self.session.reloading)

        self.wait(is_idle)

    def key(self, keys: str, *, settle: bool = True) -> None:
        # With no window manager, nothing else activates a window after its dialog has closed.
        if QApplication.activeWindow() is not self.front:
            self.front.activateWindow()
            self.wait(lambda: QApplication.activeWindow() is self.front, 5)
        pressed = QKeySequence(keys)[0]  # type: ignore[index]
        start = time.monotonic()
        QTest.keyClick(self.front.windowHandle(), pressed.key(), pressed.keyboardModifiers())
        self.longest_pause = max(self.longest_pause, time.monotonic() - start)
        if settle:
            self.settle()

    def find(self, name: str) -> QWidget:
        for widget in self.front.findChildren(QWidget):
            text = widget.text() if isinstance(widget, QAbstractButton) else ""
            if name in (widget.accessibleName(), text) and widget.isVisible():
                return widget
        raise LookupError(f"nothing is called {name!r} in:\n{self.said()}")

    def reach(self, target: str | QWidget) -> QWidget:
        widget = self.find(target) if isinstance(target, str) else target
        for _ in range(_MOST_TABS):
            focus = self.front.focusWidget()
            if focus is widget:
                return widget
            within = isinstance(focus, QRadioButton) and isinstance(widget, QRadioButton)
            self.key("Down" if within else "Tab", settle=False)
        raise LookupError(f"Tab does not reach {target!r}")

    def press(self, name: str, *, settle: bool = True) -> None:
        self.reach(name)
        self.key("Space", settle=settle)

    def fill(self, name: str, text: str) -> None:
        field = self.reach(name)
        self.key("Ctrl+A", settle=False)
        self.key("Backspace", settle=False)
        QTest.keyClicks(field, text)

    def paste(self, name: str, text: str, html: str = "") -> None:
        data = QMimeData()
        data.setText(text)
        if html:
            data.setHtml(html)
        self.app.clipboard().setMimeData(data)
        self.reach(name)
        self.key("Ctrl+V")

    def choose(self, name: str, text: str) -> None:
        choices = self.reach(name)
        assert isinstance(choices, QComboBox)
        self.key("Home")
        for _ in range(choices.findText(text)):
            self.key("Down")
        assert choices.currentText() == text

    def open_tab(self, text: str) -> None:
        self.key("Ctrl+4")
        tabs = self.window.current.findChild(QTabBar)
        assert tabs
        self.reach(tabs)
        wanted = [tabs.tabText(number) for number in range(tabs.count())].index(text)
        for _ in range(abs(steps := wanted - tabs.currentIndex())):
            self.key("Right" if steps > 0 else "Left")

    def pick(self, path: Path) -> None:
        """Answer the file dialog that is open."""
        dialog = self.front
        assert isinstance(dialog, QFileDialog)
        name = dialog.findChild(QLineEdit, "fileNameEdit")
        assert name
        name.setText(str(path))
        QTest.keyClick(name, Qt.Key.Key_Return)
        self.settle()

    def close(self) -> None:
        if not isValid(self.window):
            return
        self.window.close()
        self.window.deleteLater()
        self.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.app.clipboard().clear()
