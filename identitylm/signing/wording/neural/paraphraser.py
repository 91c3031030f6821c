"""A model that is asked to reword sentences, and held to a few words at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch

from identitylm.models import load_model, load_tokenizer
from identitylm.models.beam_search import BeamSearch, Hypothesis, Prompt
from identitylm.signing.wording.neural.detours import MOST_NEW, REACH, Detour, Detours

_WIDTH = 4
# Detours that are less likely than this are nearly all wrong, and would each cost a judgement.
_FLOOR = -6.0
_EXAMPLES = (
    (
        "We need to make a decision about the budget before we can move ahead.",
        "We have to decide on the budget before we can go forward.",
    ),
    (
        "Anyone interested in attending should also sign up at the front desk.",
        "Anybody who is interested in coming also should register at the front desk.",
    ),
)
_END = "<|im_end|>"


@dataclass(frozen=True)
class Source:
    """A sentence, as words and marks that each begin with the space before them."""

    pieces: Sequence[str]
    free: Sequence[bool]
    """Whether each piece may be replaced."""


@dataclass(frozen=True)
class Rewrite:
    """`words` take the place of pieces [first, last)."""

    first: int
    last: int
    words: str
    log_probability: float


@dataclass(frozen=True)
class _Fork:
    piece: int
    place: int
    ahead: list[int]
    rejoins: list[int | None]
    """For each token ahead, the piece that it starts, if a detour may rejoin there."""


class Paraphraser:
    def __init__(self, name: str, revision: str | None, device: str | None = None) -> None:
        self._tokenizer = load_tokenizer(name, revision)
        model = load_model(name, revision, device)
        self._search = BeamSearch(model, packed=False)
        (self._end,) = self._tokenizer.encode(_END).ids
        spelt = self._tokenizer.decode_batch([[n] for n in range(model.config.vocab_size)])

        def mask(pattern: str) -> torch.Tensor:
            return self._tensor([bool(re.fullmatch(pattern, token)) for token in spelt])

        self._guide = Detours(
            opening=mask("[A-Z][a-z]*"),
            starting=mask(" [a-z]+| I|,"),
            continuing=mask(" ?[a-z]+| I|'[a-z]{1,2}|,"),
        )

    def rewrites(self, sources: Sequence[Source]) -> list[list[Rewrite]]:
        prompts, forks = [], []
        for number, source in enumerate(sources):
            tokens, own = self._read(source)
            if own:
                prompts.append(Prompt(tokens, [fork.place for fork in own]))
                forks += [(number, fork) for fork in own]
        state = Detour(
            ahead=self._tensor([fork.ahead for _, fork in forks]),
            may_rejoin=self._tensor([[at is not None for at in fork.rejoins] for _, fork in forks]),
            rejoining=self._tensor([[False] * REACH for _ in forks]),
            opens=self._tensor([fork.piece == 0 for _, fork in forks]),
            length=self._tensor([0 for _ in forks]),
        )
        results = self._search.run(
            prompts, self._guide, state, width=_WIDTH, steps=MOST_NEW + 2, keep=_WIDTH, floor=_FLOOR
        )
        found: list[list[Rewrite]] = [[] for _ in sources]
        for (number, fork), hypotheses in zip(forks, results, strict=True):
            found[number] += (self._rewrite(fork, hypothesis) for hypothesis in hypotheses)
        return found

    def _read(self, source: Source) -> tuple[list[int], list[_Fork]]:
        sentence = "".join(source.pieces)
        asked = self._tokenizer.encode(_prompt(sentence)).ids
        copy = self._tokenizer.encode(sentence, add_special_tokens=False)
        piece_at = {at: n for n, at in enumerate(accumulate(map(len, source.pieces), initial=0))}
        # A character can take several tokens, and only the first of them starts a piece.
        pieces = [piece_at.pop(start, None) for start, _ in copy.offsets]
        return asked + copy.ids, list(self._forks(source, copy.ids, pieces, len(asked)))

    def _forks(
        self, source: Source, copy: list[int], pieces: list[int | None], offset: int
    ) -> Iterator[_Fork]:
        for place, piece in enumerate(pieces):
            if piece is not None and source.free[piece]:
                ahead = [*copy[place:], *[self._end] * REACH][: REACH + 1]
                rejoins = [
                    at if at is not None and all(source.free[piece:at]) else None
                    for at in [*pieces[place:], *[None] * REACH][:REACH]
                ]
                yield _Fork(piece, offset + place, ahead, rejoins)

    def _rewrite(self, fork: _Fork, hypothesis: Hypothesis) -> Rewrite:
        *new, one, two = hypothesis.tokens
        last = next(
            piece
            for n, piece in enumerate(fork.rejoins)
            if piece is not None and fork.ahead[n : n + 2] == [one, two]
        )
        return Rewrite(fork.piece, last, self._tokenizer.decode(new), hypothesis.log_probability)

    def _tensor(self, values: Sequence[object]) -> torch.Tensor:
        return torch.tensor(values, device=self._search.device)


def _prompt(sentence: str) -> str:
    turns = [("system", "Reword the sentence with small changes. Keep its exact meaning.")]
    for before, after in _EXAMPLES:
        turns += [("user", before), ("assistant", after)]
    chat = "".join(f"<|im_start|>{role}\n{text}{_END}\n" for role, text in turns)
    return f"{chat}<|im_start|>user\n{sentence}{_END}\n<|im_start|>assistant\n"
