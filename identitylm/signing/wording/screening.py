"""Putting edits before the judge, a batch at a time and only as far as is needed."""

from collections.abc import Callable, Iterable
from typing import Generic, Protocol, TypeVar

from identitylm.progress import Progress
from identitylm.signing.wording.batching import batches
from identitylm.signing.wording.judge import Judge
from identitylm.signing.wording.weights import Weights
from identitylm.text.edits import Edit

_BATCH = 120


class _HasEdit(Protocol):
    @property
    def edit(self) -> Edit: ...


_Item = TypeVar("_Item", bound=_HasEdit)


class Screening(Generic[_Item]):
    """A batch ends only between two items that are `apart`, so each batch's bits add up."""

    def __init__(
        self,
        text: str,
        items: Iterable[_Item],
        weights: Weights,
        judge: Callable[[], Judge],
        progress: Progress,
        apart: Callable[[_Item, _Item], bool],
    ) -> None:
        self._text, self._weights = text, weights
        self._judge, self._progress = judge, progress
        self._batches = batches(items, lambda b, item: len(b) >= _BATCH and apart(b[-1], item))

    def fill(
        self, held: float, wanted: float, take: Callable[[list[tuple[_Item, int]]], float]
    ) -> None:
        """`take` gets a batch's items that pass, with their costs, and returns their bits."""
        text, weights = self._text, self._weights
        while held < wanted and (batch := next(self._batches, None)):
            judge = self._judge()
            self._progress("judging", max(batch[0].edit.start / len(text), held / wanted))
            costs = map(weights.cost, judge.risks(text, [item.edit for item in batch], weights))
            held += take([(item, cost) for item, cost in zip(batch, costs, strict=True) if cost])
