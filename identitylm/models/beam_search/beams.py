"""The search itself: many beams of many searches as the rows of one batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, cast

import torch
from torch import Tensor, inf

from identitylm.errors import InputError
from identitylm.models import running
from identitylm.models.beam_search.decoders import decoder_for
from identitylm.models.beam_search.guide import Guide, NextTokens, Predictions, State
from identitylm.models.beam_search.tree import Grid, Tree


@dataclass(frozen=True)
class Prompt:
    tokens: Sequence[int]
    """What the decoder has read. For an encoder-decoder, it begins with the start token."""
    forks: Sequence[int] = ()
    """One search continues `tokens[:fork]` for each. Without any, one continues all tokens."""
    source: Sequence[int] = ()
    """What the encoder reads, if the model has one."""


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]
    """From the fork on, with the token that finished it."""
    log_probability: float
    score: float
    """The sum of the guide's scores."""


@dataclass(frozen=True)
class _Paths:
    """Hypotheses on the device. Tokens that are still to come are -1."""

    tokens: Tensor
    log_probabilities: Tensor
    scores: Tensor


class BeamSearch:
    """Make one for a model and keep it: it holds a copy of the weights, laid out for speed.
    That pays only for few rows, and a Llama can do without: `packed=False`.

    Every `look_every` steps the host looks at the device, to drop the beams that have ended. That
    is free on a CPU, and the one time that a GPU is waited for.
    """

    def __init__(self, model: Any, look_every: int | None = None, *, packed: bool = True) -> None:
        self.device: torch.device = model.device
        self._decoder = decoder_for(model, packed=packed)
        self._look_every = look_every or (1 if self.device.type == "cpu" else 8)
        self._config = model.config

    @running()
    def run(
        self,
        prompts: Sequence[Prompt],
        guide: Guide[State],
        state: State,
        *,
        width: int,
        steps: int,
        keep: int = 1,
        floor: float = -inf,
    ) -> list[list[Hypothesis]]:
        """Return each search's `keep` best hypotheses that finish within `steps`, best first.

        A beam whose score falls to `floor` is given up.
        """
        if not prompts:
            return []
        forks = [prompt.forks or [len(prompt.tokens)] for prompt in prompts]
        self._check(prompts, forks, width, steps, keep)
        lengths = [max(each) for each in forks]
        tree = Tree(lengths, self.device)
        predict = self._decoder.start(tree, [prompt.source for prompt in prompts])
        starts = accumulate(lengths, initial=-1)
        rows = self._tensor([at + n for at, each in zip(starts, forks, strict=False) for n in each])
        read = [n for each, end in zip(prompts, lengths, strict=True) for n in each.tokens[:end]]
        logits = predict(self._tensor(read), rows)

        owners = tree.grid.owners[rows]
        beams, done = _blank(len(rows), 1, steps, rows), _blank(len(rows), keep, steps, rows)
        beams = _each(lambda field: field[:, 0], replace(beams, scores=beams.log_probabilities))
        open_searches = torch.arange(len(rows), device=self.device)
        grid = Grid.of(open_searches, len(rows), 1)
        for step in range(steps):
            predictions = Predictions(logits)
            offered = guide.candidates(state, predictions)
            expansion = _Expansion(beams, grid, offered, predictions, step)
            done = _best_of(done, expansion.best(keep, finished=True)[0])
            if step == steps - 1:
                break
            chosen, parents = expansion.best(width, finished=False)
            alive = chosen.scores > done.scores[:, -1:].clamp(min=floor)
            chosen = replace(chosen, scores=torch.where(alive, chosen.scores, -inf))
            look = (step + 1) % self._look_every == 0
            # Between looks, every beam of the searches that were alive at the last one is run.
            if look:
                searches, ranks = alive.nonzero().unbind(1)
                if not len(searches):
                    break
                height = int(owners[searches].bincount().max())
                open_searches = torch.unique_consecutive(searches)
            else:
                height = max(map(len, forks)) * alive.shape[1]
                searches = open_searches.repeat_interleave(alive.shape[1])
                ranks = torch.arange(len(searches), device=self.device) % alive.shape[1]
            beams = _rows(chosen, (searches, ranks))
            parents, alive = parents[searches, ranks], alive[searches, ranks]
            grid = Grid.of(searches, len(owners), width)
            tokens = beams.tokens[:, step]
            state = _advanced(guide, _rows(state, parents), tokens, alive)
            cells = Grid.of(owners[searches], len(prompts), height)
            tree.branch(parents if step else rows[parents], alive, cells, look=look)
            logits = predict(tokens, None)
        return _hypotheses(done, floor)

    def _check(self, prompts: Sequence[Prompt], forks: list[Sequence[int]], *sizes: int) -> None:
        if min(sizes) < 1:
            raise InputError("a search needs a width, steps and results to keep, each at least 1")
        limit = getattr(self._config, "max_position_embeddings", None) or inf
        for prompt, each in zip(prompts, forks, strict=True):
            if min(each) < 1 or max(each) > len(prompt.tokens):
                raise InputError("a search must start after a token of its prompt")
            if bool(prompt.source) != self._config.is_encoder_decoder:
                raise InputError("a prompt has a source if, and only if, the model has an encoder")
            if max(each) + sizes[1] - 1 > limit:
                raise InputError(f"the prompt and its sequel exceed the model's {limit} tokens")

    def _tensor(self, values: list[int]) -> Tensor:
        return torch.tensor(values, device=self.device)


class _Expansion:
    """One step's candidates, with the beams of each search side by side."""

    def __init__(
        self, beams: _Paths, grid: Grid, offered: NextTokens, predictions: Predictions, step: int
    ) -> None:
        self._beams, self._step = beams, step
        self._tokens, self._finished, scores = _without_repeats(offered)
        self._scores = beams.scores[:, None] + scores
        self._log_probabilities = beams.log_probabilities[:, None] + predictions.of(self._tokens)
        self._grid = grid
        self._rows = grid.spread(torch.arange(len(scores), device=scores.device))

    def best(self, count: int, *, finished: bool) -> tuple[_Paths, Tensor]:
        """Return the best of each search, as [searches, count], and the rows they continue."""
        scores = torch.where(self._finished == finished, self._scores, -inf)
        cells = self._grid.spread(scores, -inf).flatten(1)
        scores, places = cells.topk(min(count, cells.shape[1]))
        offered = self._tokens.shape[1]
        rows, columns = self._rows.gather(1, places // offered), places % offered
        tokens = self._beams.tokens[rows]
        tokens[:, :, self._step] = self._tokens[rows, columns]
        return _Paths(tokens, self._log_probabilities[rows, columns], scores), rows


def _without_repeats(offered: NextTokens) -> tuple[Tensor, Tensor, Tensor]:
    by_score = offered.scores.argsort(dim=1, descending=True)
    tokens, places = offered.tokens.gather(1, by_score).sort(dim=1, stable=True)
    order = by_score.gather(1, places)
    scores = offered.scores.gather(1, order).float()
    scores[:, 1:].masked_fill_(tokens[:, 1:] == tokens[:, :-1], -inf)
    return tokens, offered.finished.gather(1, order), scores


def _blank(searches: int, count: int, steps: int, like: Tensor) -> _Paths:
    zeros = torch.zeros(searches, count, device=like.device)
    return _Paths(like.new_full((searches, count, steps), -1), zeros, zeros - inf)


def _best_of(done: _Paths, new: _Paths) -> _Paths:
    both = _each(lambda *fields: torch.cat(fields, 1), done, new)
    places = both.scores.topk(done.scores.shape[1]).indices
    return _rows(both, (torch.arange(len(places), device=places.device)[:, None], places))


def _advanced(guide: Guide[State], state: State, tokens: Tensor, alive: Tensor) -> State:
    """Idle rows stay as they were, so that a guide never meets a state that it ruled out."""

    def either(new: Tensor, old: Tensor) -> Tensor:
        return torch.where(alive.view(-1, *[1] * (new.dim() - 1)), new, old)

    return _each(either, guide.advance(state, tokens), state)


def _rows(table: State, index: Tensor | tuple[Tensor, Tensor]) -> State:
    return _each(lambda field: field[index], table)


def _each(change: Callable[..., Tensor], *tables: State) -> State:
    """Apply a function to the fields of dataclasses, name by name."""
    fields = {name: change(*(vars(table)[name] for table in tables)) for name in vars(tables[0])}
    return cast(State, replace(cast(Any, tables[0]), **fields))


def _hypotheses(done: _Paths, floor: float) -> list[list[Hypothesis]]:
    fields = (done.tokens.tolist(), done.log_probabilities.tolist(), done.scores.tolist())
    return [
        [
            Hypothesis(tuple(token for token in tokens if token >= 0), log_probability, score)
            for tokens, log_probability, score in zip(*search, strict=True)
            if score > floor
        ]
        for search in zip(*fields, strict=True)
    ]
