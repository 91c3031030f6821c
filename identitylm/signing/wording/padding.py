"""How padding joins a text."""

from dataclasses import dataclass

from identitylm.signing.search.wordings import Wordings


@dataclass(frozen=True)
class Padding:
    """New units at one place in a text. Each wording starts with the white space before it."""

    kind: str
    position: int
    units: tuple[Wordings, ...]
    topics: tuple[frozenset[str], ...] = ()
    """What each courtesy sentence is about."""


@dataclass(frozen=True)
class Fixed:
    wording: str
    count: int = 1
    highest_cost: int = 0

    def at_cost(self, cost: int) -> list[str]:
        return [] if cost else [self.wording]


@dataclass(frozen=True)
class Prefixed:
    """An added unit that begins with the writer's last words, because they end in no mark."""

    prefix: str
    rest: Wordings

    @property
    def count(self) -> int:
        return self.rest.count

    @property
    def highest_cost(self) -> int:
        return self.rest.highest_cost

    def at_cost(self, cost: int) -> list[str]:
        return [self.prefix + wording for wording in self.rest.at_cost(cost)]


def line_break(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
