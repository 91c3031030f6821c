"""The notation of phrases and conditions (spec/classes-1.md), which the lexicon uses too.

What a pattern matches is frozen with the classes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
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
LONGEST_GAP = 100


@dataclass(frozen=True)
class Step:
    """One place in a pattern, and all that may fill it."""

    words: frozenset[str] = frozenset()
    shape: re.Pattern[str] | None = None
    phrases: tuple["Pattern", ...] = ()
    gap: str = ""
    excluded: "Step | None" = None

    def is_plain(self) -> bool:
        return not (self.shape or self.phrases or self.gap or self.excluded)

    @cached_property
    def openings(self) -> dict[int, tuple[dict[str, list["Pattern"]], list["Pattern"]]]:
        """For each direction: the phrases worth trying at each listed key, and at any other."""
        found = {}
        for direction in (1, -1):
            edges = [(phrase, edge(phrase, direction)) for phrase in self.phrases]
            unlisted = [phrase for phrase, keys in edges if keys is None]
            listed: dict[str, list[Pattern]] = {}
            for phrase, keys in edges:
                for key in keys or ():
                    listed.setdefault(key, [*unlisted]).append(phrase)
            found[direction] = listed, unlisted
        return found


Pattern = tuple[Step, ...]


def parse(source: str, names: Mapping[str, Step]) -> Pattern:
    """Read a condition's side, such as `{^|,} @subject`."""
    if not source.strip():
        return ()
    step = parse_choice(source, names)
    return step.phrases[0] if len(step.phrases) == 1 and not step.words else (step,)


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
        if len(option) == 1 and option[0].is_plain():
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
        return Step(shape=re.compile(r"\A[a-z-]{2,}" + re.escape(piece[1:])))
    if piece.startswith("~"):
        return Step(excluded=_step(piece[1:], pieces, names))
    if piece.startswith("@"):
        if piece not in names:
            raise ValueError(f"{piece} is not defined")
        return names[piece]
    return _word(piece)


@cache
def _word(key: str) -> Step:
    return Step(frozenset([key]))


def matches(pattern: Pattern, keys: Sequence[str], position: int, direction: int) -> bool:
    """Tell whether the pattern fits from `position` on: rightwards for 1, leftwards for -1."""
    return bool(_follow(pattern, keys, [position], direction))


def _follow(pattern: Pattern, keys: Sequence[str], places: list[int], direction: int) -> list[int]:
    """Return each place at which a match from one of `places` can end."""
    for step in pattern[::direction]:
        ends: list[int] = []
        for place in places:
            key = keys[place] if 0 <= place < len(keys) else ""
            if key in step.words or (step.shape and step.shape.fullmatch(key)):
                ends.append(place + direction)
            if step.phrases:
                listed, unlisted = step.openings[direction]
                for phrase in listed.get(key, unlisted):
                    ends += _follow(phrase, keys, [place], direction) if phrase else (place,)
            elif key and step.gap:
                ends += _across(step.gap, keys, place, direction)
            elif key and step.excluded and not _follow((step.excluded,), keys, [place], direction):
                ends.append(place + direction)
        if not ends:
            return ends
        places = list(set(ends)) if len(ends) > 1 else ends
    return places


def _across(gap: str, keys: Sequence[str], start: int, direction: int) -> range:
    end = min(len(keys) - 1, start + LONGEST_GAP) if direction > 0 else max(0, start - LONGEST_GAP)
    places = range(start, end + direction, direction)
    if gap == "..":
        end = next((place for place in places if not _WORD.match(keys[place])), end)
    return range(start, end + direction, direction)


def expand(template: str) -> Iterator[tuple[int, str]]:
    """Yield each phrase of `a {b|c|} d | e`, with the summed ranks of the options it took."""
    if "{" not in template and "}" not in template:
        yield from enumerate(template.split("|"))
        return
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
    for piece in re.split("([{|}])", template):
        if depth == 0 and piece == separator:
            parts.append("")
            continue
        if depth == 0 and piece == "{" and not separator:
            parts.append("")
        depth += (piece == "{") - (piece == "}")
        parts[-1] += piece
        if depth == 0 and piece == "}" and not separator:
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
