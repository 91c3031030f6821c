"""What a language model makes of each edit in its context."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from identitylm.errors import ModelError
from identitylm.models import best_device, load_tokenizer, load_weights, running
from identitylm.models.beam_search.layers import in_place
from identitylm.models.beam_search.llama import Llama, is_plain_llama
from identitylm.models.beam_search.tree import additive, attention
from identitylm.signing.wording.batching import batches
from identitylm.signing.wording.signals import Signals
from identitylm.text.edits import Edit, apply

_FOLLOWING = 5
"""How many tokens after an edit are scored."""
_LEFT, _STRETCH, _RIGHT = 200, 700, 60
"""Characters of a passage: context before, the stretch whose edits are judged, context after."""
_DEFAULTS: dict[str, Any] = {"hidden_act": "silu", "num_hidden_layers": 32}
"""Where the judge's model has Llama's defaults, a config.json may leave them out."""
_WRAPPING = re.compile(r"(?<![.!?:,\s])\s+|(?<=[.!?:,])[^\S\n]++(?!\n)")
_BREAKS = re.compile(r"(?<!\s)[^\S\n]*+\n\s*")


@dataclass(frozen=True)
class _Branch:
    """An edited passage, from the token at which it leaves the original."""

    fork: int
    tokens: list[int]
    added: int
    removed: int


class Scorer:
    """Runs each passage once. Every edit is a short branch that attends to the passage's cache."""

    def __init__(self, name: str, revision: str | None, device: str | None = None) -> None:
        config, weights = load_weights(name, revision, device)
        hint = "name a folder with a whole copy of the judge's model"
        try:
            config = _DEFAULTS | config
            if not is_plain_llama(config):
                raise ModelError(f"{name} holds another kind of model than the judge needs", hint)
            self._model, self._start = Llama(config, weights, in_place), config["bos_token_id"]
            self._sharing = config["num_attention_heads"] // config["num_key_value_heads"]
        except (KeyError, TypeError) as error:
            cause = f"lacks {error}" if isinstance(error, KeyError) else "has a damaged config.json"
            raise ModelError(f"the model in {name} {cause}", hint) from error
        self.tokenizer = load_tokenizer(name, revision)
        if self.tokenizer.get_vocab_size() != len(weights["model.embed_tokens.weight"]):
            raise ModelError(f"{name} holds the tokenizer of another model", hint)
        self.device = best_device(device)
        # On a CPU, attention over other branches' masked tokens is what a larger batch costs.
        self._batch_tokens = 256 if self.device.type == "cpu" else 4096

    @running()
    def signals(self, text: str, edits: Sequence[Edit]) -> list[Signals]:
        found: dict[Edit, Signals] = {}
        for group in batches(sorted(edits), lambda g, edit: edit.start - g[0].start > _STRETCH):
            found.update(zip(group, self._passage(text, group), strict=True))
        return [found[edit] for edit in edits]

    def _passage(self, text: str, edits: list[Edit]) -> Iterator[Signals]:
        start = text.rfind(" ", max(edits[0].start - 2 * _LEFT, 0), max(edits[0].start - _LEFT, 0))
        start = start + 1 if start >= 0 else max(edits[0].start - _LEFT, 0)
        end = max(edit.end for edit in edits) + _RIGHT
        passages = [text[start:end], *(apply(text, [edit], start, end) for edit in edits)]
        encoded = self.tokenizer.encode_batch([_unwrapped(passage) for passage in passages])
        trunk, *edited = ([self._start, *each.ids] for each in encoded)
        branches = [_branch(trunk, tokens) for tokens in edited]

        cache: list[Tensor] = []
        states = self._run([_Branch(0, trunk, len(trunk), 0)], cache)
        predictions = self._predict(states)
        chances = [0.0, *_pick(predictions[:-1], self._tensor(trunk[1:]))]
        for batch in batches(branches, self._is_full):
            new_states = self._run(batch, cache)
            yield from self._compare(batch, new_states, states, predictions, chances)

    def _run(self, batch: list[_Branch], cache: list[Tensor]) -> Tensor:
        """The passage itself comes first, and leaves each layer's keys and values in the cache."""
        trunk = len(cache[0]) if cache else 0
        tokens = self._tensor([token for branch in batch for token in branch.tokens])
        owner = self._tensor([n for n, branch in enumerate(batch) for _ in branch.tokens])
        depth = self._tensor([n for branch in batch for n in range(len(branch.tokens))])
        fork = self._tensor([branch.fork for branch in batch])[owner]
        sees_trunk = torch.arange(trunk, device=self.device) < fork[:, None]
        sees_itself = (owner == owner[:, None]) & (depth <= depth[:, None])
        mask = additive(torch.cat([sees_trunk, sees_itself], dim=1), self._model.dtype)
        mask = mask.repeat_interleave(self._sharing, 0)

        def attend(layer: int, query: Tensor, pairs: Tensor) -> Tensor:
            if trunk:
                pairs = torch.cat([cache[layer], pairs])
            else:
                cache.append(pairs)
            keys, values = pairs.permute(1, 2, 0, 3)[:, None]
            return attention(query[None], keys, values, mask)[0].flatten(1)

        return self._model.states(tokens, fork + depth, attend)

    def _compare(
        self,
        batch: list[_Branch],
        new_states: Tensor,
        states: Tensor,
        predictions: Tensor,
        chances: list[float],
    ) -> Iterator[Signals]:
        tokens = [token for branch in batch for token in branch.tokens]
        # Each branch token's twin in the original: the same place after the edit.
        twins = [
            max(branch.fork + branch.removed + n - branch.added, 0)
            for branch in batch
            for n in range(len(branch.tokens))
        ]
        twin_states = states[self._tensor(twins)].float()
        likeness = torch.cosine_similarity(new_states.float(), twin_states).tolist()
        later = _pick(self._predict(new_states[:-1]), self._tensor(tokens[1:]))
        forks = self._tensor([branch.fork - 1 for branch in batch])
        firsts = predictions[forks, self._tensor([branch.tokens[0] for branch in batch])].tolist()
        at = 0
        for branch, first in zip(batch, firsts, strict=True):
            length = len(branch.tokens)
            new = [first, *later[at : at + length - 1]]
            old = chances[branch.fork : branch.fork + branch.removed + length - branch.added]
            alike = likeness[at + branch.added : at + length]
            yield Signals(
                old=sum(old[: branch.removed]),
                new=sum(new[: branch.added]),
                old_sequel=tuple(old[branch.removed :]),
                new_sequel=tuple(new[branch.added :]),
                likeness=tuple(alike),
                last_likeness=likeness[at + branch.added - 1] if branch.added else 1.0,
                added=branch.added,
                removed=branch.removed,
            )
            at += length

    def _predict(self, states: Tensor) -> Tensor:
        return torch.log_softmax(self._model.logits(states), dim=-1, dtype=torch.float32)

    def _is_full(self, batch: list[_Branch], _: _Branch) -> bool:
        return sum(len(branch.tokens) for branch in batch) >= self._batch_tokens

    def _tensor(self, values: list[int]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)


def _pick(predictions: Tensor, tokens: Tensor) -> list[float]:
    return predictions.gather(1, tokens[:, None])[:, 0].tolist()


def _unwrapped(passage: str) -> str:
    """Keep only the line breaks that follow a mark, so that wrapping does not sway the model."""
    return _BREAKS.sub("\n", _WRAPPING.sub(" ", passage.strip().lstrip("\ufeff"))) + "\n"


def _branch(trunk: list[int], edited: list[int]) -> _Branch:
    shortest = min(len(trunk), len(edited))
    fork = next((n for n in range(shortest - 1) if trunk[n] != edited[n]), shortest - 1)
    rest = shortest - fork
    shared = next((n for n in range(rest) if trunk[-1 - n] != edited[-1 - n]), rest)
    added, removed = len(edited) - fork - shared, len(trunk) - fork - shared
    return _Branch(fork, edited[fork : fork + added + _FOLLOWING], added, removed)
