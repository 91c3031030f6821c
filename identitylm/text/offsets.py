"""From places in a text's normal form back to places in the text."""

from bisect import bisect_left

from identitylm.text.standard import WORD, normal_form


class Offsets:
    """Exact at both ends of each word, and before the marks that end it."""

    def __init__(self, text: str, start: int = 0) -> None:
        normal, place = normal_form(text[start:]), 0
        self._text = text
        self._ends: list[int] = []
        self._words: list[tuple[int, int, int]] = []
        for word in WORD.finditer(text, start):
            if length := len(word[0] if word[0].isascii() else normal_form(word[0])):
                place += length + (normal[place] == " ")
                self._ends.append(place)
                self._words.append((length, *word.span()))

    def raw(self, place: int) -> int:
        index = bisect_left(self._ends, place)
        (length, start, end), back = self._words[index], self._ends[index] - place
        while 0 < back < length and end > start:
            end -= 1
            back -= len(normal_form(self._text[end]))
        return start if back >= length else end
