"""The writer's language, register and typing habits, which new words must follow."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from identitylm.signing.wording.sentences import TokenizedSentence
from identitylm.signing.wording.word_lists import word_list
from identitylm.text.rules import Phrase

_CONTRACTION = re.compile(r".*(?:n't|'m|'ve|'ll|'d|'re)|(?:it|that|there|here|let|what|s?he)'s")
_LEAST_ENGLISH = 0.12
_ATTACHED_MARKS = frozenset(",.;:!?")


@dataclass(frozen=True)
class WriterStyle:
    english: bool
    formal: bool
    avoided: frozenset[str]
    """Words of a register that is not the writer's."""
    apostrophe: str
    lower_case: bool

    @classmethod
    def of(cls, text: str, sentences: list[TokenizedSentence]) -> "WriterStyle":
        counts = Counter(key for sentence in sentences for key in sentence.keys)
        words = sum(count for key, count in counts.items() if key[0].islower())

        def uses(name: str) -> int:
            return sum(counts[word] for word in word_list(name))

        contracts = any(_CONTRACTION.fullmatch(key) for key in counts)
        typed = {token.text for sentence in sentences for token in sentence.tokens}
        small = sum(sentence.tokens[0].text.islower() for sentence in sentences)
        lower_case = "I" not in typed and 2 * small > len(sentences)
        casual = lower_case or uses("@casual-cue") > uses("@formal-cue")
        formal = not casual and not contracts and uses("@formal-cue") > 0
        avoided = word_list("@formal" if casual else "@casual") if casual or formal else ()
        return cls(
            english=words > 0 and uses("@english") >= _LEAST_ENGLISH * words,
            formal=formal,
            avoided=frozenset(avoided),
            apostrophe="’" if text.count("’") > text.count("'") else "'",
            lower_case=lower_case,
        )

    def suits(self, words: Iterable[str]) -> bool:
        return not any(
            word in self.avoided or (self.formal and _CONTRACTION.fullmatch(word)) for word in words
        )

    def write(self, words: Phrase, *, capital: bool) -> str:
        """Type the words as this writer would."""
        if self.lower_case:
            words = tuple(word.lower() for word in words)
        text = "".join(space_before(word) + word for word in words).lstrip()
        text = text.replace("'", self.apostrophe)
        return text[:1].upper() + text[1:] if capital else text


def space_before(word: str) -> str:
    return "" if word in _ATTACHED_MARKS else " "
