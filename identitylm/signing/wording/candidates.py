"""From the lexicon's matches to exact edits of the text, before the model has judged them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from identitylm.signing.wording.protect import Protection, Span
from identitylm.signing.wording.sentences import Sentence, is_abbreviation, split_sentences
from identitylm.signing.wording.sources.lexicon import Lexicon
from identitylm.signing.wording.style import Style, space_before
from identitylm.text.edits import Edit
from identitylm.text.rules import Phrase, Rule
from identitylm.text.standard import unit_spans

_VOWEL_SOUND = re.compile(r"(?i)(?!us[eu]|uni|util|eu|one)[aeiou]|hour|honest")
_LAYOUT = re.compile(r"[\t\n\v\f\r\x85\u2028\u2029]| {4}")
_ECHO_DISTANCE = 4
# In tokens. More is no prose, and each edit may read to the end of its sentence.
_LONGEST_SENTENCE = 500


@dataclass(frozen=True)
class Candidate:
    edit: Edit
    first: int
    last: int
    """The text's tokens [first, last) change."""
    origin: str
    mark: Edit | None = None
    """The change of the sentence's last mark that goes with it, as when a request becomes a
    question."""

    @property
    def edits(self) -> tuple[Edit, ...]:
        return (self.edit, self.mark) if self.mark else (self.edit,)


class Reading:
    """One text as the lexicon sees it."""

    def __init__(
        self, text: str, lexicon: Lexicon, keep: Iterable[str] = (), fixed: Iterable[Span] = ()
    ) -> None:
        self.text = text
        self.lexicon = lexicon
        self.sentences = split_sentences(text)
        self.style = Style.of(text, self.sentences, lexicon)
        self.protection = Protection(text, self.sentences, lexicon, keep, fixed)

    def candidates(self, sentence: Sentence) -> list[Candidate]:
        if not self.style.english or len(sentence.tokens) > _LONGEST_SENTENCE:
            return []
        found: dict[tuple[int, int, str], Candidate] = {}
        for candidate in self._rewrites(sentence):
            edit = candidate.edit
            found.setdefault((edit.start, edit.end, edit.after), candidate)
        if all(candidate.mark is None for candidate in found.values()):
            return list(found.values())
        # A mark that may change with one edit must be out of every other edit's reach.
        end = sentence.offset + len(sentence.tokens)
        marked = [candidate for candidate in found.values() if candidate.mark]
        return [
            candidate
            for candidate in found.values()
            if candidate.last < end and (not candidate.mark or candidate.first == marked[0].first)
        ]

    def may_replace(self, start: int, end: int) -> bool:
        return not _LAYOUT.search(self.text, start, end) and self.protection.allows(start, end)

    def welcomes(self, words: Iterable[str], keys: Phrase, first: int, last: int) -> bool:
        """Tell whether words, in place of keys[first:last], are the writer's kind and no echo."""
        new = set(words) - set(keys[first:last])
        nearby = keys[max(first - _ECHO_DISTANCE, 0) : last + _ECHO_DISTANCE]
        return self.style.suits(new) and not any(
            word.isalpha() and word in nearby for word in new - self.lexicon.words("@small")
        )

    def _rewrites(self, sentence: Sentence) -> Iterator[Candidate]:
        for first, last, rule in self.lexicon.find(sentence):
            for target in rule.targets:
                change = smallest_change(sentence.keys, first, last, target)
                found = change and self.candidate(sentence, *change, rule.kind, rule.origin)
                if found and (marked := self._with_mark(found, sentence, rule)):
                    yield marked

    def candidate(
        self, sentence: Sentence, first: int, last: int, words: Phrase, kind: str, origin: str = ""
    ) -> Candidate | None:
        if not self.welcomes(words, sentence.keys, first, last) or _is_squeezed(
            sentence, first, last
        ):
            return None
        start, end, after = self._typed(sentence, first, last, words)
        before = self.text[start:end]
        if not self.may_replace(start, end):
            return None
        lead, tail = self.text[max(start - 9, 0) : start], self.text[end : end + 9] + " x"
        if len(unit_spans(lead + before + tail)) != len(unit_spans(lead + after + tail)):
            return None
        edit = Edit(start, end, before, after, kind)
        return Candidate(edit, sentence.offset + first, sentence.offset + last, origin)

    def _with_mark(self, candidate: Candidate, sentence: Sentence, rule: Rule) -> Candidate | None:
        old = sentence.tokens[-1]
        if rule.mark in ("", old.text):
            return candidate
        # The full stop of "Inc." cannot go, and both edits must fall in one unit.
        whole = self.text[candidate.edit.end : old.end]
        if old.text not in (".", "?") or is_abbreviation(sentence.tokens[-2].text):
            return None
        if len(unit_spans(whole)) != 1 or not self.protection.allows(old.start, old.end):
            return None
        return replace(candidate, mark=Edit(old.start, old.end, old.text, rule.mark, rule.kind))

    def _typed(
        self, sentence: Sentence, first: int, last: int, words: Phrase
    ) -> tuple[int, int, str]:
        """Return the characters that give way to the words, and what takes their place."""
        tokens = sentence.tokens
        capital = first == 0 and tokens[0].text[0].isupper()
        after = self.style.write(words, capital=capital)
        if first == 0 and not (last and words):
            return tokens[0].start, tokens[last].start, after + " " * bool(words)
        end = tokens[last - 1].end
        old_space = space_before(sentence.keys[first]) if first < last else None
        new_space = space_before(words[0]) if words else ""
        if first == 0 or (words and old_space == new_space):
            return tokens[first].start, end, after
        return tokens[first - 1].end, end, new_space + after


def article_for(word: str) -> str:
    return "an" if _VOWEL_SOUND.match(word) else "a"


def _is_squeezed(sentence: Sentence, first: int, last: int) -> bool:
    """Tell whether a word at either edge follows a mark with no space, as in "(please"."""
    tokens = sentence.tokens
    return any(
        tokens[edge - 1].end == tokens[edge].start and tokens[edge].text[0].isalnum()
        for edge in (first, last)
        if 0 < edge < len(tokens)
    )


def smallest_change(
    keys: Phrase, first: int, last: int, words: Phrase
) -> tuple[int, int, Phrase] | None:
    """Narrow a replacement to the tokens that differ, then take in those that must agree."""
    while first < last and words and keys[last - 1] == words[-1]:
        last, words = last - 1, words[:-1]
    while first < last and words and keys[first] == words[0]:
        first, words = first + 1, words[1:]
    if first == last and not words:
        return None
    if first == 0 and (last == 0 or not words):
        if last == len(keys):
            return None
        if keys[last][0].isupper():
            return first, last, words
        # The capital moves to another word.
        return 0, last + 1, (*words, keys[last])
    if first > 0 and keys[first - 1] in ("a", "an") and (sequel := words or keys[last:]):
        article = article_for(sequel[0])
        if article != keys[first - 1]:
            return first - 1, last, (article, *words)
    return first, last, words
