"""A key-value cache that is never copied for a beam, nor reordered.

Each prompt has one pool of slots, a token in each. A row attends through a mask to the slots of its
ancestors, and a slot that no row sees any more is used again.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

Predict = Callable[[Tensor, Tensor | None], Tensor]
"""From the tokens of a tree's rows to the logits of some of the rows, or of all."""

_ALIGNMENT = 16
"""CUDA's fused attention copies a mask whose rows have another length."""


@dataclass(frozen=True)
class Grid:
    """Rows, sorted by prompt, laid out as [prompts, height] for attention."""

    prompts: int
    height: int
    owners: Tensor
    ranks: Tensor

    @classmethod
    def of(cls, owners: Tensor, prompts: int, height: int) -> "Grid":
        ranks = torch.arange(len(owners), device=owners.device) - torch.searchsorted(owners, owners)
        return cls(prompts, height, owners, ranks)

    def spread(self, rows: Tensor, filler: float = 0) -> Tensor:
        shape = (self.prompts, self.height, *rows.shape[1:])
        if rows.shape[0] == self.prompts * self.height:
            return rows.view(shape)
        return rows.new_full(shape, filler).index_put_((self.owners, self.ranks), rows)

    def collect(self, cells: Tensor) -> Tensor:
        if self.owners.shape[0] == self.prompts * self.height:
            return cells.flatten(0, 1)
        return cells[self.owners, self.ranks]

    def attend(
        self, query: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float | None
    ) -> Tensor:
        """From [rows, heads, size] to flat rows."""
        return self.collect(attention(self.spread(query), keys, values, mask, scale)).flatten(1)


class Tree:
    """`grid` and `sees`, [rows, slots], describe the rows that the model is running now."""

    def __init__(self, lengths: list[int], device: torch.device) -> None:
        """Start with every token of every prompt as a row."""
        owners = [owner for owner, length in enumerate(lengths) for _ in range(length)]
        self.grid = Grid.of(torch.tensor(owners, device=device), len(lengths), max(lengths))
        self._taken = max(lengths)
        slots = torch.arange(_aligned(self._taken), device=device)
        self.sees = slots <= self.grid.ranks[:, None]
        self.positions = self._slots = self.grid.ranks
        self.slot_positions = slots.repeat(len(lengths), 1)
        self._layers: dict[int, Tensor] = {}
        self._mask: Tensor | None = None

    def branch(self, parents: Tensor, alive: Tensor, grid: Grid, *, look: bool) -> None:
        """Make the next rows. Unless it may `look` at the device, it allows for the worst case."""
        sees = self.sees[parents] & alive[:, None]
        taken = grid.spread(sees).any(1)
        if look:
            self._taken = int(taken.sum(1).max())
        self._taken += grid.height
        if (more := _aligned(self._taken) - sees.shape[1]) > 0:
            sees, taken = pad(sees, (0, more)), pad(taken, (0, more))
            self.slot_positions = pad(self.slot_positions, (0, more))
        self._slots = taken.byte().argsort(dim=1, stable=True)[grid.owners, grid.ranks]
        self.sees = sees.scatter_(1, self._slots[:, None], True)
        self.positions = torch.where(alive, self.positions[parents] + 1, 0)
        self.slot_positions[grid.owners, self._slots] = self.positions
        self.grid, self._mask = grid, None

    def attend(
        self,
        layer: int,
        query: Tensor,
        pairs: Tensor,
        scale: float | None = None,
        mask: Tensor | None = None,
    ) -> Tensor:
        """Store the rows' keys and values, [rows, 2, shared heads, size], and attend.

        A `mask` of [prompts, heads, height, slots] takes the place of the plain one.
        """
        pool = self._pool(layer, pairs)
        pool[self.grid.owners, :, :, self._slots] = pairs
        keys, values = pool[:, :, :, : self.sees.shape[1]].unbind(1)
        if mask is None:
            mask = self.mask(query.dtype, query.shape[1] // pairs.shape[2])
        return self.grid.attend(query, keys, values, mask, scale)

    def mask(self, dtype: torch.dtype, repeats: int = 1) -> Tensor:
        """Return what to add to the attention scores, as [prompts, 1, height * repeats, slots]."""
        if self._mask is None:
            cells = self.grid.spread(additive(self.sees, dtype))[:, :, None]
            self._mask = cells.expand(-1, -1, repeats, -1).flatten(1, 2)[:, None]
        return self._mask

    def _pool(self, layer: int, pairs: Tensor) -> Tensor:
        pool, needed = self._layers.get(layer), self.sees.shape[1]
        if pool is None:
            pool = pairs.new_zeros(self.grid.prompts, *pairs.shape[1:3], 0, pairs.shape[3])
        if pool.shape[3] < needed:
            pool = self._layers[layer] = pad(pool, (0, 0, 0, needed * 3 // 2 - pool.shape[3]))
        return pool


def attention(
    query: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float | None = None
) -> Tensor:
    """The query is [prompts, rows, heads, size], and keys are [prompts, shared heads, slots, size].

    Heads that share their keys become more rows, so the mask has each row once for each of them.
    """
    cells = torch.unflatten(query, 2, (keys.shape[1], -1)).transpose(1, 2)
    mixed = scaled_dot_product_attention(cells.flatten(2, 3), keys, values, mask, scale=scale)
    return mixed.view(cells.shape).transpose(1, 2)


def additive(sees: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.zeros_like(sees, dtype=dtype).masked_fill_(~sees, -torch.inf)


def _aligned(count: int) -> int:
    return -(-count // _ALIGNMENT) * _ALIGNMENT
