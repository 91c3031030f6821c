"""Cutting a message into digits, the most significant first."""

from collections.abc import Iterable, Sequence


def even_widths(bits: int, count: int) -> list[int]:
    """Share bits among digits, with the wider ones first."""
    return [bits // count + (index < bits % count) for index in range(count)]


def split(number: int, widths: Sequence[int]) -> list[int]:
    digits = []
    for width in reversed(widths):
        number, digit = divmod(number, 1 << width)
        digits.append(digit)
    return digits[::-1]


def join(digits: Iterable[int], widths: Sequence[int]) -> int:
    number = 0
    for digit, width in zip(digits, widths, strict=True):
        number = number << width | int(digit)
    return number
