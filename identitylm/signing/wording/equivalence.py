"""The judgement of rewrites: the guards, entailment both ways, and a fitted classifier."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product

from identitylm.signing.wording.candidates import Candidate, Reading
from identitylm.signing.wording.guards import is_of_substance
from identitylm.signing.wording.judge import Judge, features
from identitylm.signing.wording.neural.entailment import Entailment, Inference
from identitylm.signing.wording.neural.paraphraser import Paraphraser
from identitylm.signing.wording.sentences import Sentence, split_words
from identitylm.signing.wording.sources.lexicon import english
from identitylm.signing.wording.sources.paraphrases import Offer, offers
from identitylm.signing.wording.weights import weights
from identitylm.text.edits import apply

# The log-odds of entailment that each direction must reach.
_ENTAILED = 2.0
# The entailment model reads this many tokens on each side of an edit.
_WINDOW = 10
_ENDING = re.compile("(?<=...)(?:ing|e?d|e?s|e)$")


class Rewriter:
    def __init__(self, judge: Judge, paraphraser: Paraphraser, entailment: Entailment) -> None:
        self._judge, self.paraphraser, self._entailment = judge, paraphraser, entailment

    def offers(self, reading: Reading, sentences: Sequence[Sentence]) -> list[Offer]:
        return list(offers(reading, sentences, self.paraphraser))

    def accepted(self, reading: Reading, offered: Sequence[Offer]) -> list[tuple[Candidate, int]]:
        """Return the offers that pass, with their costs."""
        fitted = weights("rewrites")
        return [
            (offer.candidate, fitted.cost(risk))
            for offer, found in zip(offered, self.evidence(reading, offered), strict=True)
            if found["entailed"] >= _ENTAILED
            and (risk := fitted.risk(found)) <= fitted.highest_risk
        ]

    def evidence(self, reading: Reading, offered: Sequence[Offer]) -> list[dict[str, float]]:
        text, counts = reading.text, _stem_counts(reading)
        edits = [offer.candidate.edit for offer in offered]
        pairs = [_both_wordings(text, offer) for offer in offered]
        forward = self._entailment.infer(pairs)
        backward = self._entailment.infer([(new, old) for old, new in pairs])
        signals = self._judge.scorer.signals(text, edits)
        return [
            features(text, offer.candidate.edit, own)
            | _of_words(offer, counts)
            | _of_inferences(one, other)
            for offer, own, one, other in zip(offered, signals, forward, backward, strict=True)
        ]


def _both_wordings(text: str, offer: Offer) -> tuple[str, str]:
    tokens, candidate, offset = offer.sentence.tokens, offer.candidate, offer.sentence.offset
    shown = tokens[max(candidate.first - offset - _WINDOW, 0) : candidate.last - offset + _WINDOW]
    start, end = shown[0].start, shown[-1].end
    old, new = text[start:end], apply(text, [candidate.edit], start, end)
    return " ".join(old.split()), " ".join(new.split())


def _of_inferences(one: Inference, other: Inference) -> dict[str, float]:
    return {
        "entailed": min(one.entailment, other.entailment),
        "implies": one.entailment,
        "implied": other.entailment,
        "contradicted": max(one.contradiction, other.contradiction),
    }


def _of_words(offer: Offer, counts: Counter[str]) -> dict[str, float]:
    """A word that the text repeats, or that is part of a compound, is often a term."""
    candidate, keys = offer.candidate, ("^", *offer.sentence.keys, "$")
    first, last = (n - offer.sentence.offset + 1 for n in (candidate.first, candidate.last))
    old, new = keys[first:last], split_words(candidate.edit.after.lower())
    lost, gained = (
        {_stem(word) for word in words if is_of_substance(word) and word not in others}
        for words, others in ((old, new), (new, old))
    )
    names = [f"{a} ~ {b}" for a, b in map(sorted, product(lost, gained))]
    names += [*(f"{stem} lost" for stem in lost), *(f"{stem} gained" for stem in gained)]
    names += [f"after {_role(keys[first - 1])}", f"before {_role(keys[last])}"]
    return dict.fromkeys(names, 1.0) | {
        "unlikely": -offer.log_probability,
        "substance": bool(lost),
        "known": any(tuple(pair) in _known_pairs() for pair in map(sorted, product(lost, gained))),
        "repeated": any(counts[stem] > 1 for stem in lost),
        "in use": any(counts[stem] for stem in gained),
    }


@lru_cache(maxsize=1)
def _stem_counts(reading: Reading) -> Counter[str]:
    """Each few sentences of a text need the counts of all of it."""
    return Counter(map(_stem, split_words(reading.text)))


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
