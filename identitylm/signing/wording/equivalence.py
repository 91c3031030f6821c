"""Whether an unvetted edit keeps the meaning: entailment both ways, and a fitted classifier."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import product

from identitylm.signing.wording.arcs import Arc
from identitylm.signing.wording.document import Document
from identitylm.signing.wording.guards import is_of_substance
from identitylm.signing.wording.judge import Judge, features
from identitylm.signing.wording.sentences import split_words
from identitylm.signing.wording.sources.lexicon import english
from identitylm.signing.wording.weights import weights
from identitylm.text.edits import apply

# The log-odds of entailment that each direction must reach.
_ENTAILED = 2.0
# The entailment model reads this many tokens on each side of an edit.
_WINDOW = 10
_ENDING = re.compile("(?<=...)(?:ing|e?d|e?s|e)$")


def passing(judge: Judge, document: Document, arcs: Sequence[Arc]) -> Iterator[tuple[Arc, int]]:
    """Yield the arcs that pass, with their costs."""
    fitted = weights("rewrites")
    for arc, found in zip(arcs, evidence(judge, document, arcs), strict=True):
        if found["entailed"] >= _ENTAILED and (cost := fitted.cost(fitted.risk(found))):
            yield arc, cost


def evidence(judge: Judge, document: Document, arcs: Sequence[Arc]) -> list[dict[str, float]]:
    text, counts = document.text, _stem_counts(document)
    pairs = [_both_wordings(text, arc) for arc in arcs]
    forward = judge.entailment.infer(pairs)
    backward = judge.entailment.infer([(new, old) for old, new in pairs])
    signals = judge.scorer.signals(text, [arc.edit for arc in arcs])
    return [
        features(text, arc.edit, own) | _of_words(arc, counts) | _of_entailment(one, other)
        for arc, own, one, other in zip(arcs, signals, forward, backward, strict=True)
    ]


def _both_wordings(text: str, arc: Arc) -> tuple[str, str]:
    tokens, offset = arc.candidate.sentence.tokens, arc.candidate.sentence.offset
    shown = tokens[max(arc.first - offset - _WINDOW, 0) : arc.last - offset + _WINDOW]
    start, end = shown[0].start, shown[-1].end
    old, new = text[start:end], apply(text, [arc.edit], start, end)
    return " ".join(old.split()), " ".join(new.split())


def _of_entailment(forward: list[float], backward: list[float]) -> dict[str, float]:
    (implies, denies), (implied, denied) = forward, backward
    return {
        "entailed": min(implies, implied),
        "implies": implies,
        "implied": implied,
        "contradicted": max(denies, denied),
    }


def _of_words(arc: Arc, counts: Counter[str]) -> dict[str, float]:
    """A word that the text repeats, or that is part of a compound, is often a term."""
    sentence = arc.candidate.sentence
    keys = ("^", *sentence.keys, "$")
    first, last = (n - sentence.offset + 1 for n in (arc.first, arc.last))
    old, new = keys[first:last], split_words(arc.edit.after.lower())
    lost, gained = (
        {_stem(word) for word in words if is_of_substance(word) and word not in others}
        for words, others in ((old, new), (new, old))
    )
    names = [f"{a} ~ {b}" for a, b in map(sorted, product(lost, gained))]
    names += [*(f"{stem} lost" for stem in lost), *(f"{stem} gained" for stem in gained)]
    names += [f"after {_role(keys[first - 1])}", f"before {_role(keys[last])}"]
    return dict.fromkeys(names, 1.0) | {
        "unlikely": -arc.candidate.log_probability,
        "substance": bool(lost),
        "known": any(tuple(pair) in _known_pairs() for pair in map(sorted, product(lost, gained))),
        "repeated": any(counts[stem] > 1 for stem in lost),
        "in use": any(counts[stem] for stem in gained),
    }


@lru_cache(maxsize=1)
def _stem_counts(document: Document) -> Counter[str]:
    """Each few sentences of a text need the counts of all of it."""
    return Counter(map(_stem, split_words(document.text)))


def _role(key: str) -> str:
    return "a word" if is_of_substance(key) else key


def _stem(word: str) -> str:
    return _ENDING.sub("", word.lower())


@cache
def _known_pairs() -> frozenset[tuple[str, ...]]:
    """The lexicon's synonyms, whatever its conditions."""
    pairs = set()
    for rule in english().rules:
        if rule.kind in ("word", "phrase"):
            for source, target in product(rule.sources, rule.targets):
                lost, gained = set(source) - set(target), set(target) - set(source)
                pairs |= {tuple(sorted(map(_stem, pair))) for pair in product(lost, gained)}
    return frozenset(pairs)
