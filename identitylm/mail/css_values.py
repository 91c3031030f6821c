"""Reading the values of CSS properties. One that is not understood raises ValueError."""

import re

Declarations = tuple[tuple[str, tuple[str | None, ...]], ...]
"""Each property with the values that it may have. None stands for "not set"."""

NEUTRAL = {"none", "normal", "initial", "auto", "inherit", "unset", "static", "visible"}
NEUTRAL |= {"baseline", "currentcolor"}
_PIXELS = {"px": 1, "": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16}
_FONT_SHARES = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_LENGTH = re.compile(r"([-+]?(?:\d*+\.)?\d++)([a-z]*|%)")
_NO_LENGTH = re.compile(r"(?<!\S)(?:rgba?\([\d\s.,%/]*\)|#[0-9a-f]+|[a-z-]+)(?!\S)")


def pixels(value: str, font_size: float, width: float | None = None) -> float:
    length = _LENGTH.fullmatch(value)
    if not length or length[2] not in _PIXELS | _FONT_SHARES:
        raise ValueError(value)
    number, unit = float(length[1]), length[2]
    if unit in _PIXELS:
        return number * _PIXELS[unit]
    return number * _FONT_SHARES[unit] * (width if unit == "%" and width else font_size)


def lengths_in(shorthand: str) -> list[str]:
    """Return all that is neither a colour nor a keyword: a length can be written in many ways."""
    return _NO_LENGTH.sub("", shorthand).split()


def require(condition: bool) -> None:
    if not condition:
        raise ValueError
