"""A judge for a text that is being typed: it reads again only what has changed."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from identitylm.signing.wording.judge import Judge
from identitylm.signing.wording.weights import Weights
from identitylm.text.edits import Edit

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")
# More than the scorer is sure to read on each side of an edit, which is 200 and 60 characters.
_BEFORE, _AFTER = 400, 100
_MOST_ANSWERS = 50_000


class RememberingJudge(Judge):
    def __init__(self) -> None:
        super().__init__()
        self._answers: dict[Hashable, Any] = {}

    def risks(self, text: str, edits: Sequence[Edit], weights: Weights) -> list[float]:
        ask, keys = super().risks, [(weights, _in_context(text, edit)) for edit in edits]
        return self._recall(keys, edits, lambda new: ask(text, new, weights))

    def agree(self, text: str, pairs: Sequence[tuple[Edit, Edit]]) -> list[bool]:
        ask, keys = super().agree, [(_in_context(text, a), _in_context(text, b)) for a, b in pairs]
        return self._recall(keys, pairs, lambda new: ask(text, new))

    def _recall(
        self,
        keys: Sequence[Hashable],
        asked: Sequence[Asked],
        ask: Callable[[list[Asked]], list[Answer]],
    ) -> list[Answer]:
        if len(self._answers) > _MOST_ANSWERS:
            self._answers.clear()
        new = {key: each for key, each in zip(keys, asked, strict=True) if key not in self._answers}
        if new:
            self._answers.update(zip(new, ask(list(new.values())), strict=True))
        return [self._answers[key] for key in keys]


def _in_context(text: str, edit: Edit) -> tuple[str, ...]:
    before = text[max(edit.start - _BEFORE, 0) : edit.start]
    after = text[edit.end : edit.end + _AFTER]
    return before, edit.before, edit.after, edit.kind, after
