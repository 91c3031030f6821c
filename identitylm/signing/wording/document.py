"""A text to be reworded: its sentences, its writer's style and its protected spans."""

from collections.abc import Iterable

from identitylm.signing.wording.protect import Protection, Span
from identitylm.signing.wording.sentences import split_sentences
from identitylm.signing.wording.style import WriterStyle


class Document:
    def __init__(self, text: str, keep: Iterable[str] = (), fixed: Iterable[Span] = ()) -> None:
        self.text = text
        self.sentences = split_sentences(text)
        self.style = WriterStyle.of(text, self.sentences)
        self.protection = Protection(text, self.sentences, keep, fixed)
