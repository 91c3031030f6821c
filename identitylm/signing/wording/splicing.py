"""Fitting new words into a sentence: as few as may be, with capitals, articles and spaces."""

import re

from identitylm.signing.wording.sentences import TokenizedSentence
from identitylm.signing.wording.style import WriterStyle, space_before
from identitylm.text.rules import Phrase

_VOWEL_SOUND = re.compile(r"(?i)(?!us[eu]|uni|util|eu|one)[aeiou]|hour|honest")


def article_for(word: str) -> str:
    return "an" if _VOWEL_SOUND.match(word) else "a"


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


def splice(
    sentence: TokenizedSentence, first: int, last: int, words: Phrase, style: WriterStyle
) -> tuple[int, int, str]:
    """Return the characters that give way to the words, and what takes their place."""
    tokens = sentence.tokens
    capital = first == 0 and tokens[0].text[0].isupper()
    after = style.write(words, capital=capital)
    if first == 0 and not (last and words):
        return tokens[0].start, tokens[last].start, after + " " * bool(words)
    end = tokens[last - 1].end
    old_space = space_before(sentence.keys[first]) if first < last else None
    new_space = space_before(words[0]) if words else ""
    if first == 0 or (words and old_space == new_space):
        return tokens[first].start, end, after
    return tokens[first - 1].end, end, new_space + after
