"""The English lexicon: its rules, read from data files, and where they apply in a sentence."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from identitylm.signing.wording.sentences import Sentence
from identitylm.text import rules
from identitylm.text.patterns import Step
from identitylm.text.rules import Phrase, Rule

DATA = Path(__file__).parents[1] / "data"


class Lexicon:
    def __init__(self, files: Iterable[Path]) -> None:
        self.names: dict[str, Step] = {}
        for shared in ("word-lists.txt", "contexts.txt"):
            rules.read(DATA / shared, self.names)
        self.rules = [rule for file in files for rule in rules.read(file, dict(self.names))]
        self._by_source: dict[Phrase, list[Rule]] = defaultdict(list)
        for rule in self.rules:
            for source in rule.sources:
                self._by_source[source].append(rule)
        self._openings = {
            source[:length] for source in self._by_source for length in range(len(source) + 1)
        }

    def words(self, name: str) -> frozenset[str]:
        return self.names[name].words

    def find(self, sentence: Sentence) -> Iterator[tuple[int, int, Rule]]:
        """Yield each rule that applies, after the token range [first, last) that it matched."""
        keys = sentence.keys
        framed = ("^", *keys, "$")
        for first in range(len(keys)):
            last = first
            while last <= len(keys) and keys[first:last] in self._openings:
                for rule in self._by_source.get(keys[first:last], ()):
                    if rule.applies(framed, first, last):
                        yield first, last, rule
                last += 1


@cache
def english() -> Lexicon:
    return Lexicon(sorted((DATA / "lexicon").glob("*.txt")))
