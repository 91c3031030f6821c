"""Tables of figures, and the forms of their cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

MEASURED = ("what", "measured")


@dataclass(frozen=True)
class Table:
    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    """A short row is filled up with empty cells."""

    def markdown(self) -> str:
        def line(cells: Sequence[object]) -> str:
            filled = [*cells, *[""] * (len(self.header) - len(cells))]
            return "|" + "".join(f" {cell} |" if cell != "" else " |" for cell in filled)

        rule = "|---" * len(self.header) + "|"
        return "\n".join([line(self.header), rule, *map(line, self.rows)])


Tables = Iterator[Table]


def share(count: int, total: int) -> str:
    return f"{count:,} of {total:,}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{_rounded(seconds * scale)} {unit}"


def memory(size: float) -> str:
    return f"{_rounded(size / 1e9)} GB" if size >= 1e9 else f"{_rounded(size / 1e6)} MB"


def _rounded(value: float) -> str:
    return f"{value:.1f}" if value < 10 else f"{value:,.0f}"
