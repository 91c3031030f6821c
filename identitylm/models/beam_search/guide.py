"""What a guide sees of a search, and what it answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import pad

State = TypeVar("State")
"""A dataclass of tensors on the model's device. The first dimension of each is the beam."""

_BLOCK = 64


@dataclass(frozen=True)
class Predictions:
    """The model's opinion of each beam's next token."""

    logits: Tensor

    def top(self, count: int) -> Tensor:
        """Return each beam's likeliest tokens, best first, as [beams, count]."""
        beams, size = self.logits.shape
        if count * _BLOCK * 4 > size:
            return self.logits.topk(min(count, size)).indices
        # The best tokens lie in the blocks with the best maxima, which are far cheaper to find.
        whole = size - size % _BLOCK
        blocks = self.logits[:, :whole].view(beams, -1, _BLOCK)
        best = blocks.amax(2).topk(count, sorted=False).indices
        within = blocks.gather(1, best[:, :, None].expand(-1, -1, _BLOCK)).flatten(1)
        places = torch.cat([within, self.logits[:, whole:]], 1).topk(count).indices
        best = pad(best, (0, 1), value=whole // _BLOCK)
        return best.gather(1, places // _BLOCK) * _BLOCK + places % _BLOCK

    def of(self, tokens: Tensor) -> Tensor:
        """Return the log-probabilities of [beams, any number of] tokens, in float32."""
        return self.logits.gather(1, tokens).float() - self._total

    @cached_property
    def _total(self) -> Tensor:
        # A few rows at a time stay in a CPU's cache.
        parts = torch.split(self.logits, 8 if self.logits.is_cpu else len(self.logits))
        return torch.cat([part.float().logsumexp(1, keepdim=True) for part in parts])


@dataclass(frozen=True)
class NextTokens:
    """The ways in which each beam may go on. All three are [beams, any number]."""

    tokens: Tensor
    """A token that a row lists twice counts once, with its higher score."""
    scores: Tensor
    """Added to the beam's score, and `-inf` bans. None may be positive: a beam is given up as
    soon as it is behind all the finished hypotheses that are wanted."""
    finished: Tensor
    """Whether the hypothesis is complete with this token."""


class Guide(Protocol[State]):
    """Rows come in any number and order, so a guide that must know a beam's search, or its number
    of tokens, keeps that in the state. It should not read values to the host: that stalls a GPU.
    """

    def candidates(self, state: State, predictions: Predictions) -> NextTokens: ...

    def advance(self, state: State, tokens: Tensor) -> State:
        """Return the state after one more token, [beams]. On a GPU some rows are idle: they may
        bring a banned or a finishing candidate, and their result is not used."""
        ...
