"""What the meet-in-the-middle search chooses among."""

from collections.abc import Sequence
from typing import Protocol


class Wordings(Protocol):
    """The ways to word one unit. Costs are whole numbers, and some wording costs 0."""

    @property
    def count(self) -> int: ...

    @property
    def highest_cost(self) -> int: ...

    def at_cost(self, cost: int) -> Sequence[str]: ...
