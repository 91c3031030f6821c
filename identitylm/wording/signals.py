"""The model's evidence on one edit, and the features that the judge weighs."""

from dataclasses import dataclass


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

    def features(self) -> dict[str, float]:
        changes = [new - old for new, old in zip(self.new_sequel, self.old_sequel, strict=True)]
        gain = self.new - self.old + sum(changes)
        likeness = self.likeness or (1.0,)
        return {
            "loss": max(-gain, 0),
            "gain": max(gain, 0),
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
