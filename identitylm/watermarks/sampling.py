"""How tokens are drawn, before any mark."""

import math
from dataclasses import dataclass

from identitylm.errors import InputError


@dataclass(frozen=True)
class Sampling:
    temperature: float = 1.0
    top_k: int = 50
    """0 keeps the whole vocabulary."""
    top_p: float = 1.0

    def __post_init__(self) -> None:
        hint = "a mark lies in the choice among tokens, so greedy decoding cannot carry one"
        if not 0 < self.temperature < math.inf:
            raise InputError(f"the temperature must be above 0, not {self.temperature}", hint)
        if self.top_k < 0 or self.top_k == 1:
            raise InputError(f"top-k must be 2 or more, or 0 for all, not {self.top_k}", hint)
        if not 0 < self.top_p <= 1:
            raise InputError(f"top-p must be above 0 and at most 1, not {self.top_p}")
