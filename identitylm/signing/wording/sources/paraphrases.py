"""From a paraphraser's rewrites to exact edits that the guards let pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from identitylm.signing.wording import guards
from identitylm.signing.wording.candidates import Candidate, Reading, smallest_change
from identitylm.signing.wording.sentences import Sentence, split_words

if TYPE_CHECKING:
    from identitylm.signing.wording.neural.paraphraser import Paraphraser

KIND = "rewrite"
# Shorter ones are names, headings and sign-offs, and longer ones are lists or tables.
_FEWEST_TOKENS, _MOST_TOKENS = 6, 70
_LEAST_PROSE = 0.5
# One token can be a link or a blob of any length, which the paraphraser would have to read twice.
_MOST_BYTES = 1_500


@dataclass(frozen=True)
class Offer:
    candidate: Candidate
    sentence: Sentence
    log_probability: float


def is_prose(reading: Reading, sentence: Sentence) -> bool:
    keys = sentence.keys
    return (
        reading.style.english
        and _FEWEST_TOKENS <= len(keys) <= _MOST_TOKENS
        and sum(len(token.text.encode()) for token in sentence.tokens) <= _MOST_BYTES
        and sum(key.islower() for key in keys) >= _LEAST_PROSE * len(keys)
    )


def offers(
    reading: Reading, sentences: Sequence[Sentence], model: "Paraphraser"
) -> Iterator[Offer]:
    """What the lexicon offers too is left to the lexicon."""
    from identitylm.signing.wording.neural.paraphraser import Source

    sources = [Source(_pieces(sentence), _free(reading, sentence)) for sentence in sentences]
    for sentence, rewrites in zip(sentences, model.rewrites(sources), strict=True):
        known = reading.candidates(sentence)
        seen = {(each.first, each.last, each.edit.after) for each in known}
        for rewrite in rewrites:
            words = split_words(rewrite.words)
            if rewrite.first == 0 and words and words[0].partition("'")[0] != "I":
                words = (words[0].lower(), *words[1:])
            change = smallest_change(sentence.keys, rewrite.first, rewrite.last, words)
            if not change or guards.objection(sentence.keys, *change):
                continue
            found = reading.candidate(sentence, *change, KIND)
            if found and (place := (found.first, found.last, found.edit.after)) not in seen:
                seen.add(place)
                yield Offer(found, sentence, rewrite.log_probability)


def _pieces(sentence: Sentence) -> list[str]:
    spaced = (" " * (a.end < b.start) + b.text for a, b in pairwise(sentence.tokens))
    return [sentence.tokens[0].text, *spaced]


def _free(reading: Reading, sentence: Sentence) -> list[bool]:
    """The last token stays, since an edit of the lexicon may change it from afar."""
    *tokens, _ = sentence.tokens
    return [*(t.text[0].isalpha() and reading.may_replace(t.start, t.end) for t in tokens), False]
