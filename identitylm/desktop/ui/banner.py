"""A message in a tinted box, with a picture whose shape tells its tone."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel

from identitylm.desktop.problems import Problem
from identitylm.desktop.ui.glyphs import glyph
from identitylm.desktop.ui.widgets import Label, column, row


class Banner(QFrame):
    """A tone is "good", "care", "bad" or "info"."""

    shown = Signal()

    def __init__(self, tone: str = "", title: str = "", text: str = "", *, large: bool = False):
        super().__init__()
        self.tone, self._size = tone, 40 if large else 20
        self._picture = QLabel()
        self.title, self.text = Label(role="title" if large else "strong"), Label()
        if large:
            self.text = Label(role="headline")
        self.words = column(self.title, self.text, gap=4 if large else 2)
        layout = row(self._picture, self.words, gap=12, margin=16 if large else 11)
        layout.setAlignment(self._picture, Qt.AlignmentFlag.AlignTop)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        if tone:
            self._set(tone, title, text)
        else:
            self.hide()

    def say(self, tone: str, title: str, text: str = "") -> None:
        from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent  # Slow to load.

        self._set(tone, title, text)
        self.style().unpolish(self)
        self.style().polish(self)
        self.show()
        self.shown.emit()
        if QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, f"{title} {text}"))

    def complain(self, problem: Problem) -> None:
        self.say("bad", str(problem), problem.hint)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.tone:
            self._picture.setPixmap(glyph(self.tone, self.tone, self._size))
        super().changeEvent(event)

    def _set(self, tone: str, title: str, text: str) -> None:
        self.tone = tone
        self.setObjectName(tone)
        self._picture.setPixmap(glyph(tone, tone, self._size))
        self.title.setText(title)
        self.text.tell(text)
