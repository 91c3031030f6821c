"""A list with columns, in which each row stands for a value."""

import time
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from identitylm.desktop.ui import theme

T = TypeVar("T")


class Table(QTreeWidget, Generic[T]):
    """`wide` is the column that takes the spare room, and `empty` is said when there is no row."""

    def __init__(self, name: str, columns: Sequence[str], wide: int, empty: str = "") -> None:
        super().__init__()
        self.empty = empty
        self.values: list[T] = []
        self.setAccessibleName(name)
        self.setHeaderLabels(list(columns))
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setMaximumSectionSize(900)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(wide, QHeaderView.ResizeMode.Stretch)
        header.setResizeContentsPrecision(50)

    @property
    def chosen(self) -> T | None:
        number = self.currentIndex().row()
        return self.values[number] if 0 <= number < len(self.values) else None

    def set_rows(self, rows: Iterable[tuple[T, Sequence[str]]]) -> None:
        rows, before = list(rows), max(self.currentIndex().row(), 0)
        self.values = []
        self.clear()
        self.values = [value for value, _ in rows]
        self.addTopLevelItems([QTreeWidgetItem(list(cells)) for _, cells in rows])
        self.choose(min(before, len(rows) - 1))

    def choose(self, number: int) -> None:
        if item := self.topLevelItem(number):
            self.setCurrentItem(item)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.values:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.color("faint"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(40, 0, -40, 0), flags, self.empty)


def local_time(seconds: float) -> str:
    return time.strftime("%d %b %Y, %H:%M", time.localtime(seconds)).lstrip("0")
