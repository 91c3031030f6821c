"""What the meet-in-the-middle search chooses among."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Wordings:
    """The ways to word one unit. Costs are whole numbers, and some wording costs 0."""

    count: int
    highest_cost: int
    at_cost: Callable[[int], Sequence[str]]

    @classmethod
    def only(cls, wording: str) -> "Wordings":
        return cls(1, 0, lambda cost: [] if cost else [wording])

    def after(self, prefix: str) -> "Wordings":
        return Wordings(
            self.count, self.highest_cost, lambda cost: [prefix + w for w in self.at_cost(cost)]
        )
