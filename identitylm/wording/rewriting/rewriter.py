"""The judgement of rewrites: the guards, entailment both ways, and a fitted classifier."""

from collections.abc import Sequence

from identitylm.text.edits import apply
from identitylm.wording.candidates import Candidate, Reading
from identitylm.wording.judge import Judge, features
from identitylm.wording.rewriting.entailment import Entailment, Inference
from identitylm.wording.rewriting.offers import Offer, offers
from identitylm.wording.rewriting.paraphraser import Paraphraser
from identitylm.wording.sentences import Sentence
from identitylm.wording.weights import weights

# The log-odds of entailment that each direction must reach.
_ENTAILED = 2.0
# The entailment model reads this many tokens on each side of an edit.
_WINDOW = 10


class Rewriter:
    def __init__(self, judge: Judge, paraphraser: Paraphraser, entailment: Entailment) -> None:
        self._judge, self._paraphraser, self._entailment = judge, paraphraser, entailment

    def offers(self, reading: Reading, sentences: Sequence[Sentence]) -> list[Offer]:
        return list(offers(reading, sentences, self._paraphraser))

    def accepted(self, text: str, offered: Sequence[Offer]) -> list[tuple[Candidate, int]]:
        """Return the offers that pass, with their costs."""
        fitted = weights("rewrites")
        return [
            (offer.candidate, fitted.cost(risk))
            for offer, found in zip(offered, self.evidence(text, offered), strict=True)
            if found["entailed"] >= _ENTAILED
            and (risk := fitted.risk(found)) <= fitted.highest_risk
        ]

    def evidence(self, text: str, offered: Sequence[Offer]) -> list[dict[str, float]]:
        edits = [offer.candidate.edit for offer in offered]
        pairs = [_both_wordings(text, offer) for offer in offered]
        forward = self._entailment.infer(pairs)
        backward = self._entailment.infer([(new, old) for old, new in pairs])
        signals = self._judge.scorer.signals(text, edits)
        return [
            features(text, offer.candidate.edit, own)
            | _of_words(offer)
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
    states = zip(one.state, other.state, strict=True)
    return {
        "entailed": min(one.entailment, other.entailment),
        "implies": one.entailment,
        "implied": other.entailment,
        "contradicted": max(one.contradiction, other.contradiction),
        **{f"state {n}": (a + b) / 2 for n, (a, b) in enumerate(states)},
    }


def _of_words(offer: Offer) -> dict[str, float]:
    return {"unlikely": -offer.log_probability}
