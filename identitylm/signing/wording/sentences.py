"""A text as sentences of words and marks, each with its place."""

import re
from dataclasses import dataclass
from functools import cached_property

from identitylm.text.standard import FOLDS, INVISIBLE

_LETTER = rf"[\w\u0300-\u036f{INVISIBLE}]"
# Compounds such as de-brief and and/or stay whole, so that no rule can match a part of one.
_TOKEN = re.compile(rf"\w{_LETTER}*(?:[-\u2010\u2011'’&./@:,]{_LETTER}+)*|\.{{2,}}|[^\s\ufeff]")
_FOLD = str.maketrans(FOLDS)
_FIRST_PERSON = re.compile(r"i(?:'(?:m|ve|ll|d))?")
_ABBREVIATION = re.compile(
    r"(?i:mrs?|ms|dr|st|jr|sr|inc|corp|co|ltd|vs|etc|ext|no|approx|dept|e\.g|i\.e|[ap]\.m|u\.s)"
    r"|[A-Z]"
)
_NAME = r"[A-Z][\w'-]*(?: \.)?"
_GREETING = re.compile(
    rf"(?:(?i:hi|hello|hey|dear|good (?:morning|afternoon|evening))(?: ,)?(?: [\w.'-]+){{0,3}}"
    rf"|{_NAME}(?: (?:and |& )?{_NAME}){{0,2}}) [,:-]"
)
_OPENER = re.compile("also|however|so|then|now|today|first|second|again|anyway|therefore|.{4,}ly")
_LONGEST_GREETING = 8
_NO_NAME = re.compile(
    "hi|hello|hey|dear|greetings|howdy|morning|afternoon|evening|all|everyone|everybody|team|folks"
    "|guys|gentlemen|ladies|colleagues|friends|group|sirs?|madam|thanks|sorry|yes|no|yeah|yep|ok"
    "|okay|well|so|also|however|again|sure|great|good|oops|wow|please|note|attention|reminder|update"
    "|subject|re|to|from|question|congratulations|welcome|today|tomorrow|yesterday|.{4,}ly"
)


@dataclass(frozen=True)
class Token:
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class TokenizedSentence:
    tokens: tuple[Token, ...]
    offset: int
    """How many tokens of the text come before it."""

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The tokens as rules spell them: capitals are left on names and "I" alone."""
        keys = [token.text.translate(_FOLD) for token in self.tokens]
        if keys[0][1:] == keys[0][1:].lower() and not self._is_salutation():
            keys[0] = keys[0].lower()
        return tuple(key.capitalize() if _FIRST_PERSON.fullmatch(key) else key for key in keys)

    def _is_salutation(self) -> bool:
        """Tell whether this is a mail's first line, and just a name: "Jeff,"."""
        alone = self.offset == 0 and len(self.tokens) == 2 and self.tokens[1].text in ",:-"
        return alone and not _NO_NAME.fullmatch(self.tokens[0].text.lower())


def split_words(phrase: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(phrase))


def is_abbreviation(word: str) -> bool:
    return bool(_ABBREVIATION.fullmatch(word))


def split_sentences(text: str) -> list[TokenizedSentence]:
    sentences: list[TokenizedSentence] = []
    current: list[Token] = []
    offset = 0
    for match in _TOKEN.finditer(text):
        token = Token(match.start(), match.end(), match[0])
        if current and _starts_sentence(current, text[current[-1].end : token.start], token.text):
            sentences.append(TokenizedSentence(tuple(current), offset))
            offset += len(current)
            current = []
        current.append(token)
    if current:
        sentences.append(TokenizedSentence(tuple(current), offset))
    return sentences


def _starts_sentence(before: list[Token], gap: str, word: str) -> bool:
    if not gap:
        return False
    if gap.count("\n") > 1:
        return True
    last, second_last = before[-1].text, before[-2].text if len(before) > 1 else ""
    if last == "." and is_abbreviation(second_last):
        return "\n" in gap and word[0].isupper()
    if last in (".", "!", "?") or (last in "\"”')" and second_last in (".", "!", "?")):
        return True
    if len(before) > _LONGEST_GREETING or not word[0].isupper():
        return False
    # "However, I" has a greeting's shape, and the capital of "I" tells nothing.
    if len(gap) == 1 and gap != "\n" and _FIRST_PERSON.fullmatch(word.translate(_FOLD).lower()):
        return False
    opening = before[0].text.lower()
    if len(gap) == 1 and gap != "\n" and _OPENER.fullmatch(opening):
        return False
    return bool(_GREETING.fullmatch(" ".join(token.text for token in before)))
