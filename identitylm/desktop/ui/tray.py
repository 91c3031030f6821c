"""A short list whose items can be taken off, such as attachments. It hides when it is empty."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from identitylm.desktop.ui.widgets import Button, Label, box, clear, column, order_tabs, row


class Tray(QFrame):
    changed = Signal()

    def __init__(self, heading: str, about: str, name: Callable[[str], str] = str) -> None:
        super().__init__()
        self.items: list[str] = []
        self._texts, self._name = (heading, about), name
        self._rows = column(gap=0)
        self.setObjectName("card")
        self.hide()

    def set_items(self, items: list[str]) -> None:
        self.items = list(dict.fromkeys(items))
        if self.items and not self.layout():
            heading, about = Label(self._texts[0], "heading"), Label(self._texts[1], "faint")
            self.setLayout(column(heading, self._rows, about, gap=6, margin=14))
        clear(self._rows)
        for item in self.items:
            name = " ".join(self._name(item).split())
            remove = Button("", partial(self._remove, item), "quiet", "close", "Remove")
            remove.setAccessibleName(f"Remove {name}")
            line = row(Label(name[:90] + "…" * (len(name) > 90)), remove)
            line.setStretch(0, 1)
            self._rows.addWidget(box(line))
        self.setVisible(bool(self.items))
        if self.isVisible() and (parent := self.parentWidget()):
            order_tabs(parent)
        self.changed.emit()

    def _remove(self, item: str) -> None:
        self.set_items([other for other in self.items if other != item])
