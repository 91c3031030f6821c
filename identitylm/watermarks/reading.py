"""Reading a text, and deciding what may be said about its mark."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from identitylm.watermarks.decoding import Candidate
from identitylm.watermarks.key import WatermarkKey
from identitylm.watermarks.labels import LabelledText
from identitylm.watermarks.scheme import Scheme, Tokens
from identitylm.watermarks.searching import search
from identitylm.watermarks.stretches import Range

FALSE_POSITIVE_RATE = 1e-4
MIN_CONFIDENCE = 0.999

_NOVEL_LENGTH = 4
_SMALLEST_P_VALUE = 1e-300


@dataclass(frozen=True)
class Reading:
    p_value: float
    """At most the chance that a text written without the key looks this marked."""
    tokens: int
    """How many tokens were counted."""
    message: int | None = None
    """None unless there is a mark, and its likeliest message is likely enough."""
    candidates: tuple[Candidate, ...] = ()
    """The likeliest messages, the best first. None are given for an unmarked text."""
    stretches: tuple[Range, ...] = ()
    """Where the mark lies, as ranges of characters."""

    @property
    def marked(self) -> bool:
        return bool(self.candidates)

    @property
    def confidence(self) -> float:
        return self.candidates[0].confidence if self.candidates else 0.0

    @property
    def status(self) -> Literal["read", "unclear", "unmarked"]:
        if not self.marked:
            return "unmarked"
        return "unclear" if self.message is None else "read"

    def __bool__(self) -> bool:
        raise TypeError("a reading is neither true nor false: look at `marked` or `message`")


def read(
    text: LabelledText, key: WatermarkKey, scheme: Scheme, rate: float, min_confidence: float
) -> Reading:
    width = scheme.context_width
    if len(text.labels) <= width:
        return Reading(1.0, 0)
    tokens = _tokens(text, key, scheme)
    # At a rate of 1 even unmarked text has candidates, so no search may stop early.
    sketches = scheme.sketches(tokens) if rate < 1 else []
    found = search(scheme.evidence(tokens), tokens.seeds, sketches)
    p_value = max(math.exp(min(found.log_p, 0.0)), _SMALLEST_P_VALUE)
    if p_value > rate:
        return Reading(p_value, found.tokens)
    candidates = found.candidates
    message = candidates[0].message if candidates[0].confidence >= min_confidence else None
    # A stretch takes in the context of its first token.
    spans = tuple(text.span(start, stop + width) for start, stop in found.ranges)
    return Reading(p_value, found.tokens, message, candidates, spans)


def _tokens(text: LabelledText, key: WatermarkKey, scheme: Scheme) -> Tokens:
    width, labels = scheme.context_width, text.labels.tolist()
    contexts = (labels[start : start + width] for start in range(len(labels) - width))
    novel = np.zeros(len(labels), bool)
    novel[np.unique(text.labels, return_index=True)[1]] = True
    novel &= text.lengths >= _NOVEL_LENGTH
    return Tokens(text.labels[width:], key.seeds(scheme, contexts), novel[width:])
