"""Cutting a stream into batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")


def batches(
    items: Iterable[_Item], ends_before: Callable[[list[_Item], _Item], bool]
) -> Iterator[list[_Item]]:
    batch: list[_Item] = []
    for item in items:
        if batch and ends_before(batch, item):
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch
