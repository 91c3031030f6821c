"""The English lexicon: its rules, read from data files, and where they apply in a sentence."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from identitylm.wording import patterns
from identitylm.wording.patterns import Pattern, Step
from identitylm.wording.sentences import Sentence, split_words

DATA = Path(__file__).parent / "data"
KINDS = ("contraction", "punctuation", "grammar", "formula", "phrase", "word")

Phrase = tuple[str, ...]
_FORMS = re.compile(r"[\w'-]+(?:/[\w'-]+)+")


@dataclass(frozen=True)
class Condition:
    left: Pattern
    right: Pattern

    def holds(self, framed: Sequence[str], first: int, last: int) -> bool:
        """`framed` is a sentence's keys between ^ and $, so its indices are one higher."""
        return patterns.matches(self.right, framed, last + 1, 1) and patterns.matches(
            self.left, framed, first, -1
        )


Conditions = tuple[Condition, ...]


@dataclass(frozen=True)
class Rule:
    sources: tuple[Phrase, ...]
    targets: tuple[Phrase, ...]
    required: Conditions
    forbidden: Conditions
    mark: str
    """The mark that the sentence must end in afterwards, if it changes."""
    kind: str
    origin: str
    """The file and line that state it."""

    def applies(self, framed: Sequence[str], first: int, last: int) -> bool:
        if self.required and not any(c.holds(framed, first, last) for c in self.required):
            return False
        return not any(c.holds(framed, first, last) for c in self.forbidden)


class Lexicon:
    def __init__(self, files: Iterable[Path]) -> None:
        self.names: dict[str, Step] = {}
        for shared in ("word-lists.txt", "contexts.txt"):
            _read(DATA / shared, self.names)
        self.rules = [rule for file in files for rule in _read(file, dict(self.names))]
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


def entries(file: Path) -> Iterator[tuple[int, str]]:
    """Yield a data file's entries with their line numbers. An indented line continues one."""
    text = re.sub(r"(?m)^[ \t]*#.*$", "", file.read_text(encoding="utf-8"))
    line, position = 1, 0
    for entry in re.finditer(r"(?m)^\S.*(?:\n+[ \t].*)*", text):
        line += text.count("\n", position, entry.start())
        position = entry.start()
        yield line, " ".join(entry[0].split())


def _read(file: Path, names: dict[str, Step]) -> list[Rule]:
    rules: list[Rule] = []
    kind = ""
    for line, entry in entries(file):
        origin = f"{file.name}:{line}"
        try:
            if entry.startswith("["):
                kind = entry.strip("[]")
            elif entry.startswith("@"):
                name, _, options = entry.partition(" = ")
                names[name] = patterns.parse_choice(options, names)
            else:
                rules.extend(_rules(entry, names, kind, origin))
        except ValueError as error:
            raise ValueError(f"{origin}: {error}") from error
    return rules


def _rules(entry: str, names: dict[str, Step], kind: str, origin: str) -> Iterator[Rule]:
    if kind not in KINDS:
        raise ValueError(f"a rule must follow one of {KINDS}, in square brackets")
    head, required, forbidden = parse_conditions(entry, names)
    members, _, mark = head.partition(" ; mark ")
    for column in _columns(members):
        sources, arrow, targets = column.partition("->")
        choices = _phrases(sources), _phrases(targets if arrow else sources)
        yield Rule(*choices, required, forbidden, mark, kind, origin)


def parse_conditions(entry: str, names: dict[str, Step]) -> tuple[str, Conditions, Conditions]:
    """Split an entry into its head, its `if` conditions and its `unless` conditions."""
    head, *clauses = re.split(r" ; (if|unless) ", entry)
    conditions: dict[str, list[Condition]] = {"if": [], "unless": []}
    for keyword, clause in zip(clauses[::2], clauses[1::2], strict=True):
        if clause.count("_") != 1:
            raise ValueError("a condition needs one _")
        left, right = (patterns.parse(side, names) for side in clause.split("_"))
        conditions[keyword].append(Condition(left, right))
    return head, tuple(conditions["if"]), tuple(conditions["unless"])


def _columns(members: str) -> list[str]:
    """Turn `start/starts | begin/begins` into `start | begin` and `starts | begins`."""
    forms = [word.split("/") for word in _FORMS.findall(members)]
    template = _FORMS.sub("%s", members)
    return [template % column for column in zip(*forms, strict=True)] or [members]


def _phrases(template: str) -> tuple[Phrase, ...]:
    return tuple(dict.fromkeys(split_words(phrase) for _, phrase in patterns.expand(template)))
