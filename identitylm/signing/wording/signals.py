"""The model's evidence on one edit, and the features that the judge weighs."""

import math
from dataclasses import dataclass

# These differ by ratios, down to about this much.
_LOWS = {
    "own_drift": 3e-3,
    "next_drift": 3e-3,
    "later_drift": 3e-3,
    "later_shift": 0.1,
    "next_loss": 0.1,
}


@dataclass(frozen=True)
class Signals:
    """Chances are natural logarithms. The sequel is the few tokens after the edit."""

    old: float
    new: float
    old_sequel: tuple[float, ...]
    new_sequel: tuple[float, ...]
    likeness: tuple[float, ...]
    """For each token of the sequel, the cosine of the model's state with and without the edit."""
    last_likeness: float
    """The same for the last token of the edit itself."""
    added: int
    removed: int

    @property
    def gain(self) -> float:
        """How much likelier the passage is with the edit."""
        return self.new + sum(self.new_sequel) - self.old - sum(self.old_sequel)

    def features(self) -> dict[str, float]:
        changes = [new - old for new, old in zip(self.new_sequel, self.old_sequel, strict=True)]
        likeness = self.likeness or (1.0,)
        found = {
            "loss": max(-self.gain, 0),
            "gain": max(self.gain, 0),
            "surprise": -self.new,
            "old_surprise": -self.old,
            "next_loss": max(-sum(changes[:1]), 0),
            "later_loss": max(-sum(changes[1:]), 0),
            "later_shift": sum(map(abs, changes[1:])),
            "own_drift": 1 - self.last_likeness,
            "next_drift": 1 - likeness[0],
            "later_drift": 1 - min(likeness[1:], default=1.0),
            "added": self.added,
            "removed": self.removed,
        }
        return found | {f"log {n}": math.log(max(found[n], 0) + low) for n, low in _LOWS.items()}
