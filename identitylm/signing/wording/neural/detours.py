"""The guide of a beam search that copies a sentence, leaves the copy for a few words, and rejoins.

Only the detour is searched. All else, protected spans included, is the copy itself.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, inf

from identitylm.models.beam_search import NextTokens, Predictions

REACH = 5
"""A detour rejoins at one of this many tokens, the first being the one that it left at."""
MOST_NEW = 4
_OFFERED = 8


@dataclass(frozen=True)
class Detour:
    ahead: Tensor
    """The sentence's next REACH + 1 tokens."""
    may_rejoin: Tensor
    """For each of the first REACH: whether it starts a word, and nothing protected is skipped."""
    rejoining: Tensor
    """Which of them the last token was. It takes two in a row to rejoin."""
    opens: Tensor
    """Whether this is the start of the sentence."""
    length: Tensor


@dataclass(frozen=True)
class Detours:
    """Each mask says of every token of the vocabulary whether a detour may have it there."""

    opening: Tensor
    starting: Tensor
    continuing: Tensor

    def candidates(self, state: Detour, predictions: Predictions) -> NextTokens:
        tokens = torch.cat([predictions.top(_OFFERED), state.ahead], 1)
        scores, length = predictions.of(tokens), state.length[:, None]
        follows = tokens[:, :, None] == state.ahead[:, None, 1:]
        finished = (follows & state.rejoining[:, None]).any(2)
        rejoins = self._rejoining(state, tokens).any(2)
        first = torch.where(state.opens[:, None], self.opening[tokens], self.starting[tokens])
        new = torch.where(length == 0, first, self.continuing[tokens]) & (length < MOST_NEW)
        copies = (length == 0) & (tokens == state.ahead[:, :1])
        allowed = (finished | rejoins | new) & ~copies
        return NextTokens(tokens, torch.where(allowed, scores, -inf), finished)

    def advance(self, state: Detour, tokens: Tensor) -> Detour:
        rejoining = self._rejoining(state, tokens[:, None])[:, 0]
        return replace(state, rejoining=rejoining, length=state.length + 1)

    def _rejoining(self, state: Detour, tokens: Tensor) -> Tensor:
        return (tokens[:, :, None] == state.ahead[:, None, :-1]) & state.may_rejoin[:, None]
