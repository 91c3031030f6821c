"""Files of rules: which phrases can stand for each other, and where (spec/classes-1.md)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from identitylm.text import patterns
from identitylm.text.patterns import Pattern, Step

KINDS = ("contraction", "punctuation", "grammar", "formula", "phrase", "word")

Phrase = tuple[str, ...]
_FORMS = re.compile(r"(?<![\w'-])[\w'-]++(?:/[\w'-]+)+")


@dataclass(frozen=True)
class Condition:
    left: Pattern
    right: Pattern

    def holds(self, framed: Sequence[str], first: int, last: int) -> bool:
        """`framed` is a sentence's keys between ^ and $, so its indices are one higher."""
        before, after = self.edges
        return (
            (before is None or framed[first] in before)
            and (after is None or framed[last + 1] in after)
            and patterns.matches(self.right, framed, last + 1, 1)
            and patterns.matches(self.left, framed, first, -1)
        )

    @cached_property
    def edges(self) -> tuple[frozenset[str] | None, frozenset[str] | None]:
        """The keys that can stand directly left and right, where they can be listed."""
        return patterns.edge(self.left, -1), patterns.edge(self.right, 1)


Conditions = tuple[Condition, ...]


def _any_holds(conditions: Conditions, framed: Sequence[str], first: int, last: int) -> bool:
    for condition in conditions:  # noqa: SIM110 (a generator is slower, and this is hot)
        if condition.holds(framed, first, last):
            return True
    return False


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
        if self.required and not _any_holds(self.required, framed, first, last):
            return False
        return not _any_holds(self.forbidden, framed, first, last)


def entries(file: Path) -> Iterator[tuple[int, str]]:
    """Yield a data file's entries with their line numbers. An indented line continues one."""
    text = re.sub(r"(?m)^[ \t]*#.*$", "", file.read_text(encoding="utf-8"))
    line, position = 1, 0
    for entry in re.finditer(r"(?m)^\S.*(?:\n+[ \t].*)*", text):
        line += text.count("\n", position, entry.start())
        position = entry.start()
        yield line, " ".join(entry[0].split())


def read(file: Path, names: dict[str, Step]) -> list[Rule]:
    """Return a file's rules, and add its lists to `names`."""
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
    return tuple(dict.fromkeys(tuple(phrase.split()) for _, phrase in patterns.expand(template)))
