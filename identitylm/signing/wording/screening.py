"""Putting offered edits before the judge, a batch at a time and only as far as is needed."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from identitylm.progress import Progress
from identitylm.signing.wording.judge import Judge
from identitylm.signing.wording.weights import Source, weights
from identitylm.text.edits import Edit

_BATCH = 120


class _HasEdit(Protocol):
    @property
    def edit(self) -> Edit: ...


Offer = TypeVar("Offer", bound=_HasEdit)


class Screening(Generic[Offer]):
    """A batch ends only between two offers that are `apart`, so each batch's bits add up."""

    def __init__(
        self,
        text: str,
        offers: Iterable[Offer],
        source: Source,
        judge: Callable[[], Judge],
        progress: Progress,
        apart: Callable[[Offer, Offer], bool],
    ) -> None:
        self._text, self._weights = text, weights(source)
        self._judge, self._progress = judge, progress
        self._batches = _batches(offers, apart)

    def fill(
        self, held: float, wanted: float, take: Callable[[list[tuple[Offer, int]]], float]
    ) -> None:
        """`take` gets a batch's offers that pass, with their costs, and returns their bits."""
        text, fitted = self._text, self._weights
        while held < wanted and (batch := next(self._batches, None)):
            judge = self._judge()
            self._progress("judging", max(batch[0].edit.start / len(text), held / wanted))
            risks = judge.risks(text, [offer.edit for offer in batch], fitted)
            pairs = zip(batch, risks, strict=True)
            held += take(
                [(o, fitted.cost(risk)) for o, risk in pairs if risk <= fitted.highest_risk]
            )


def _batches(
    offers: Iterable[Offer], apart: Callable[[Offer, Offer], bool]
) -> Iterator[list[Offer]]:
    batch: list[Offer] = []
    for offer in offers:
        if len(batch) >= _BATCH and apart(batch[-1], offer):
            yield batch
            batch = []
        batch.append(offer)
    yield batch
