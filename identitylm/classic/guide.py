"""Steering the beams into the partitions that a signature selects. All of it is on the device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, inf

from identitylm.classic.paraphraser import Paraphraser
from identitylm.classic.rule import partition, term
from identitylm.models.beam_search import NextTokens, Predictions

_TOP = 32
"""The model's likeliest tokens that are considered, beside the passage's own."""
_DRIFT = 2.0
"""The cost, in nats, of a token that the passage does not have, and of one that is left out."""


@dataclass(frozen=True)
class Task:
    """One search: to the end of the chunk or of the passage, whichever comes first."""

    source: Sequence[int]
    written: Sequence[int]
    seed: int
    count: int
    sum: int
    bits: Sequence[int]
    """What the rest of the chunk should spell."""
    limits: Sequence[int]
    """The most mistakes that the chunk may have after each of those tokens."""
    prices: Sequence[float]
    """The cost of the chunk's first mistake, of its second, and so on."""
    mistakes: int
    owed: int
    """Tokens with signal that must come before the passage may end."""
    spare: int
    """Tokens of any kind that may come before it must, unless some are owed."""
    words_only: bool


@dataclass(frozen=True)
class Beams:
    task: Tensor
    last: Tensor
    steps: Tensor
    signals: Tensor
    sum: Tensor
    mistakes: Tensor
    unused: Tensor
    """Which of the passage's tokens have not been said yet."""


class PartitionGuide:
    """Offers whole words, plain punctuation, and pairs of tokens that the passage has.

    A tokenizer reads those back as they were written, which it does not do for just any tokens.
    """

    def __init__(self, paraphraser: Paraphraser, tasks: Sequence[Task]) -> None:
        self._model = paraphraser
        tensor, end = paraphraser.tensor, paraphraser.end

        def table(rows: list[list[int]] | list[list[float]], filler: int) -> Tensor:
            longest = max(map(len, rows))
            return tensor([row + [filler] * (longest + 1 - len(row)) for row in rows])

        # The token that ends a passage also stands for what comes before its first.
        self._sources = table([[end, *task.source] for task in tasks], end)
        self._source_values = paraphraser.values[self._sources]
        self._bits = table([list(task.bits) for task in tasks], 0).bool()
        self._limits = table([list(task.limits) for task in tasks], 0)
        self._prices = table([list(task.prices) for task in tasks], 0)
        self._numbers = tensor(
            [(t.seed, t.count, len(t.bits), t.owed, t.spare, t.words_only) for t in tasks]
        )
        numbers = torch.arange(len(tasks), device=self._sources.device)
        unused = self._source_values != 0
        for token in paraphraser.values[table([list(t.written) for t in tasks], end)].unbind(1):
            unused = _without(unused, self._source_values, token)
        self.start = Beams(
            task=numbers,
            last=tensor([task.written[-1] if task.written else end for task in tasks]),
            steps=numbers * 0,
            signals=numbers * 0,
            sum=tensor([task.sum for task in tasks]),
            mistakes=tensor([task.mistakes for task in tasks]),
            unused=unused,
        )

    def candidates(self, state: Beams, predictions: Predictions) -> NextTokens:
        model, task = self._model, state.task
        _, _, length, owed, spare, words_only = self._numbers[task, :, None].unbind(1)
        signals, last = state.signals[:, None], state.last[:, None]
        sources = self._sources[task]
        # The last column is always the end.
        tokens = torch.cat([predictions.top(_TOP), sources[:, 1:]], 1)
        values, ends = model.values[tokens], tokens == model.end
        signal = values != 0

        follows = torch.cat([torch.zeros_like(ends[:, :_TOP]), sources[:, :-1] == last], 1)
        follows = follows[:, : tokens.shape[1]] & (words_only == 0)
        after_word, overdue = model.values[last] != 0, state.steps[:, None] >= spare
        between_words = after_word | model.marks[last] | (last == model.end) | (words_only != 0)
        allowed = follows | (between_words & model.words[tokens])
        allowed |= after_word & model.marks[tokens] & (words_only == 0)
        allowed &= ~overdue | (signal & (signals < owed))
        closes = between_words | (follows & ends).any(1, keepdim=True)
        allowed = torch.where(ends, closes & (signals >= owed), allowed)

        wrong = self._hashed(state, values)[1]
        mistakes = state.mistakes[:, None] + wrong
        allowed &= ~signal | (mistakes <= self._limits[task, state.signals, None])
        unused = torch.where(state.unused, self._source_values[task], 0)
        foreign = signal & (values[:, :, None] != unused[:, None]).all(2)
        drift = torch.where(ends, state.unused.sum(1, keepdim=True), foreign)
        costs = wrong * self._prices[task, state.mistakes, None] + drift * _DRIFT
        scores = torch.where(allowed, predictions.of(tokens) - costs, -inf)
        return NextTokens(tokens, scores, ends | (signals + signal == length))

    def advance(self, state: Beams, tokens: Tensor) -> Beams:
        values = self._model.values[tokens]
        sums, wrong = (each[:, 0] for each in self._hashed(state, values[:, None]))
        return replace(
            state,
            last=tokens,
            steps=state.steps + 1,
            signals=state.signals + (values != 0),
            sum=torch.where(values != 0, sums, state.sum),
            mistakes=state.mistakes + wrong,
            unused=_without(state.unused, self._source_values[state.task], values),
        )

    def _hashed(self, state: Beams, values: Tensor) -> tuple[Tensor, Tensor]:
        """Return the running sum with each of these tokens, and whether it would be a mistake."""
        seeds, counts = self._numbers[state.task, :2, None].unbind(1)
        sums = state.sum[:, None] + term(seeds, counts + state.signals[:, None], values)
        wanted = self._bits[state.task, state.signals, None]
        return sums, (partition(seeds, sums) != wanted) & (values != 0)


def _without(unused: Tensor, values: Tensor, said: Tensor) -> Tensor:
    """Strike out the first unused place that has the value which was said."""
    matches = unused & (values == said[:, None])
    return unused & ~(matches & (matches.cumsum(1) == 1))
