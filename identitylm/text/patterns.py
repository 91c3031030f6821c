"""The notation of phrases and conditions (spec/classes-1.md), which the lexicon uses too.

What a pattern matches is frozen with the classes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

_PIECE = re.compile(r"~?\{|[|}]|[^\s{|}]+")
_SHAPES = {
    "*": r"[0-9A-Za-z].*",
    "<name>": r"(?!I$|I')[A-Z].*",
    "<number>": r"[0-9].*",
    "<lower>": r"[a-z].*",
}
_WORD = re.compile(_SHAPES["*"])
# "..." looks no further than this, which keeps the time for a text in line with its length.
_LONGEST_GAP = 40


@dataclass(frozen=True)
class Step:
    """One place in a pattern, and all that may fill it."""

    words: frozenset[str] = frozenset()
    shape: re.Pattern[str] | None = None
    phrases: tuple["Pattern", ...] = ()
    gap: str = ""
    excluded: "Step | None" = None


Pattern = tuple[Step, ...]


def parse(source: str, names: Mapping[str, Step]) -> Pattern:
    """Read a condition's side, such as `{^|,} @subject`."""
    return (parse_choice(source, names),) if source.strip() else ()


def parse_choice(source: str, names: Mapping[str, Step]) -> Step:
    """Read options that are set apart by `|`."""
    if source.count("{") != source.count("}"):
        raise ValueError("unbalanced braces")
    return _choice(iter(_PIECE.findall(source)), names)


def _choice(pieces: Iterator[str], names: Mapping[str, Step]) -> Step:
    options: list[list[Step]] = [[]]
    for piece in pieces:
        if piece == "}":
            break
        if piece == "|":
            options.append([])
        else:
            options[-1].append(_step(piece, pieces, names))
    words: set[str] = set()
    phrases = []
    for option in options:
        if len(option) == 1 and option[0] == Step(option[0].words):
            words |= option[0].words
        else:
            phrases.append(tuple(option))
    return Step(frozenset(words), phrases=tuple(phrases))


def _step(piece: str, pieces: Iterator[str], names: Mapping[str, Step]) -> Step:
    if piece == "{":
        return _choice(pieces, names)
    if piece in ("...", ".."):
        return Step(gap=piece)
    if piece in _SHAPES:
        return Step(shape=re.compile(_SHAPES[piece]))
    if piece.startswith("*"):
        return Step(shape=re.compile(r"[a-z-]{2,}" + re.escape(piece[1:])))
    if piece.startswith("~"):
        return Step(excluded=_step(piece[1:], pieces, names))
    if piece.startswith("@"):
        if piece not in names:
            raise ValueError(f"{piece} is not defined")
        return names[piece]
    return Step(frozenset([piece]))


def matches(pattern: Pattern, keys: Sequence[str], position: int, direction: int) -> bool:
    """Tell whether the pattern fits from `position` on: rightwards for 1, leftwards for -1."""
    return bool(_follow(pattern, keys, {position}, direction))


def _follow(pattern: Pattern, keys: Sequence[str], places: set[int], direction: int) -> set[int]:
    for step in pattern[::direction]:
        places = {end for place in places for end in _take(step, keys, place, direction)}
        if not places:
            break
    return places


def _take(step: Step, keys: Sequence[str], place: int, direction: int) -> Iterator[int]:
    for phrase in step.phrases:
        yield from _follow(phrase, keys, {place}, direction)
    if not 0 <= place < len(keys):
        return
    if step.gap:
        for _ in range(_LONGEST_GAP):
            yield place
            if keys[place] in ("^", "$") or (step.gap == ".." and not _WORD.match(keys[place])):
                break
            place += direction
    elif step.excluded:
        if not any(True for _ in _take(step.excluded, keys, place, direction)):
            yield place + direction
    elif keys[place] in step.words or (step.shape and step.shape.fullmatch(keys[place])):
        yield place + direction


def expand(template: str) -> Iterator[tuple[int, str]]:
    """Yield each phrase of `a {b|c|} d | e`, with the summed ranks of the options it took."""
    for rank, option in enumerate(_split(template, "|")):
        parts = [
            list(expand(part[1:-1])) if part.startswith("{") else [(0, part)]
            for part in _split(option, "")
        ]
        for picked in product(*parts):
            yield rank + sum(part[0] for part in picked), " ".join(part[1] for part in picked)


def _split(template: str, separator: str) -> list[str]:
    """Cut at each outermost `separator` or, without one, around each outermost pair of braces."""
    parts, depth = [""], 0
    for character in template:
        if depth == 0 and character == separator:
            parts.append("")
            continue
        if depth == 0 and character == "{" and not separator:
            parts.append("")
        depth += (character == "{") - (character == "}")
        parts[-1] += character
        if depth == 0 and character == "}" and not separator:
            parts.append("")
    if depth:
        raise ValueError("unbalanced braces")
    return parts


def edge(pattern: Pattern, direction: int) -> frozenset[str] | None:
    """Return the keys that a match can begin with, or None if they cannot be listed."""
    words: set[str] = set()
    for step in pattern[::direction]:
        if step.shape or step.gap or step.excluded:
            return None
        words |= step.words
        for phrase in filter(None, step.phrases):
            if (more := edge(phrase, direction)) is None:
                return None
            words |= more
        if () not in step.phrases:
            return frozenset(words)
    return None
