"""The light and the dark look."""

import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QWidget

ART = Path(__file__).parent.parent / "art"
# Each colour in the light theme, then in the dark one.
COLORS = {
    "window": ("#f6f7f9", "#16191f"),
    "sidebar": ("#eceef3", "#101217"),
    "card": ("#ffffff", "#1f232b"),
    "hover": ("#e4e7ee", "#2a2f39"),
    "chosen": ("#d8e1fb", "#283556"),
    "line": ("#d9dde5", "#323845"),
    "edge": ("#aeb5c2", "#515a6b"),
    "ink": ("#1a1e26", "#e8ebf1"),
    "faint": ("#565f6e", "#a3acbb"),
    "off": ("#868e9c", "#737c8c"),
    "fill": ("#2f54d4", "#4266e0"),
    "fill_hover": ("#2645b5", "#3658cc"),
    "info": ("#2f54d4", "#8fabff"),
    "info_back": ("#ebf0fe", "#1d2539"),
    "good": ("#16703a", "#6bd694"),
    "good_back": ("#e3f5e9", "#163022"),
    "care": ("#875400", "#f0bd5a"),
    "care_back": ("#fdf1d7", "#362b13"),
    "bad": ("#b3202c", "#ff959a"),
    "bad_back": ("#fdeaeb", "#3a1d22"),
}
_ROLES = {
    "Window": "window",
    "Base": "card",
    "AlternateBase": "window",
    "Button": "card",
    "WindowText": "ink",
    "Text": "ink",
    "ButtonText": "ink",
    "PlaceholderText": "faint",
    "Highlight": "fill",
    "Link": "info",
}
_dark = False


def color(name: str) -> QColor:
    return QColor(COLORS[name][_dark])


def apply(window: QWidget, choice: str) -> None:
    """`choice` is "light", "dark", or anything else for the system's."""
    global _dark
    hints = QGuiApplication.styleHints()
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    # For the title bar and the system's own dialogs.
    hints.setColorScheme(schemes.get(choice, Qt.ColorScheme.Unknown))
    _dark = schemes.get(choice, hints.colorScheme()) == Qt.ColorScheme.Dark
    palette = QPalette(color("card"), color("window"))
    for role, name in _ROLES.items():
        palette.setColor(QPalette.ColorRole[role], color(name))
        if name == "ink":
            palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], color("off"))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    QGuiApplication.setPalette(palette)
    values = {name: pair[_dark] for name, pair in COLORS.items()} | {"art": ART.as_posix()}
    sheet = (ART / "style.qss").read_text(encoding="utf-8")
    window.setStyleSheet(re.sub(r"@(\w+)", lambda name: values[name[1]], sheet))
