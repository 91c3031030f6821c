"""Telling beforehand how much choice a text leaves the model, in one pass and with no search."""

from dataclasses import dataclass
from math import log, log2
from statistics import fmean

import torch

from identitylm.classic import ball
from identitylm.classic.keys import PublicKey
from identitylm.classic.paraphraser import Paraphraser
from identitylm.classic.passages import check_length, passage_spans
from identitylm.models.beam_search import NextTokens, Predictions, Prompt
from identitylm.progress import Progress, quiet

_BATCH = 8
_TOP = 32


@dataclass(frozen=True)
class Suitability:
    offered: float
    """Bits of choice a token, as the model sees it, after the free chunk."""
    needed: float
    """Bits a token that a chunk must get right."""

    @property
    def has_room(self) -> bool:
        return self.offered >= self.needed


def suitability(
    text: str,
    key: PublicKey,
    paraphraser: Paraphraser,
    distance: int | None = None,
    progress: Progress = quiet,
) -> Suitability:
    """Let the model read each passage as its own rewording, and see how sure it is."""
    reader, distance = paraphraser.reader, ball.checked_distance(key.size, distance)
    check_length(text, key, reader)
    prompts = []
    for start, end in passage_spans(text):
        source = reader.tokens(text[start:end])
        copy = paraphraser.prompt(source, source)
        first = len(copy.tokens) - len(source)
        if forks := [first + at for at, token in enumerate(source) if reader.value(token)]:
            prompts.append(Prompt(copy.tokens, forks, copy.source))
    entropies: list[float] = []
    for at in range(0, len(prompts), _BATCH):
        progress("judging", at / len(prompts))
        found = paraphraser.search.run(
            prompts[at : at + _BATCH], _Entropy(), _Nothing(), width=1, steps=1
        )
        entropies += [-each.score for (each,) in found]
    needed = 1 - log2(ball.volume(key.size, distance)) / key.size
    return Suitability(fmean(entropies[key.size :]), needed)


@dataclass(frozen=True)
class _Nothing:
    pass


class _Entropy:
    """Ends each search at once, with the entropy of its next token, in bits, as the cost."""

    def candidates(self, state: _Nothing, predictions: Predictions) -> NextTokens:
        tokens = predictions.top(_TOP)
        entropy = torch.special.entr(predictions.of(tokens).softmax(1)).sum(1, keepdim=True)
        return NextTokens(
            tokens[:, :1], -entropy / log(2), torch.ones_like(entropy, dtype=torch.bool)
        )

    def advance(self, state: _Nothing, tokens: torch.Tensor) -> _Nothing:
        return state
