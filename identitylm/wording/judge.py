"""The judge of edits: a language model's signals, weighed by a small fitted classifier."""

import json
import math
import os
from collections.abc import Sequence
from functools import cache

from identitylm.errors import ModelError
from identitylm.text.standard import normal_form
from identitylm.wording.edits import Edit
from identitylm.wording.lexicon import DATA
from identitylm.wording.signals import Signals

MODEL = "HuggingFaceTB/SmolLM2-360M"
REVISION = "f8027fd0eaeea54caa13c31d31b9fdc459c38b49"
WEIGHTS_FILE = DATA / "judge.json"


def pair_name(edit: Edit) -> str:
    return " > ".join(normal_form(words).lower() for words in (edit.before, edit.after))


def features(edit: Edit, signals: Signals) -> dict[str, float]:
    measured = signals.features()
    return {**measured, edit.kind: 1.0, f"{edit.kind} loss": measured["loss"]}


class Judge:
    """Loads the model from `folder` or IDENTITYLM_MODEL, and otherwise from Hugging Face."""

    def __init__(self, folder: str | None = None, device: str | None = None) -> None:
        fitted = json.loads(WEIGHTS_FILE.read_text())
        self._weights: dict[str, float] = fitted["weights"]
        self._bias: float = fitted["bias"]
        self.highest_risk: float = fitted["highest_risk"]
        folder = folder or os.environ.get("IDENTITYLM_MODEL")
        if folder and not os.path.isdir(folder):  # noqa: PTH112 (Path raises on odd names)
            raise ModelError(
                f"the model's folder {folder} does not exist",
                f"IDENTITYLM_MODEL must name a folder with a copy of {MODEL}",
            )
        try:
            from identitylm.wording.scorer import Scorer
        except ImportError as error:
            raise ModelError(
                f"editing words needs the `sign` extra, and {error.name} is not installed",
                'run `pip install ".[sign]"` in the project\'s folder, or sign with --pad code',
            ) from error
        try:
            self.scorer = Scorer(folder or MODEL, None if folder else REVISION, device)
        except Exception as error:  # The hub, tokenizers and safetensors each have their own.
            raise ModelError(
                f"cannot load the model {folder or MODEL}: {str(error).partition(chr(10))[0]}",
                "connect once so that it can be downloaded, set IDENTITYLM_MODEL to a folder "
                "with a copy, or sign with --pad code",
            ) from error

    def risks(self, text: str, edits: Sequence[Edit]) -> list[float]:
        """Estimate for each edit the chance that a reader finds fault with it."""
        signals = self.scorer.signals(text, edits)
        return [self._risk(features(*pair)) for pair in zip(edits, signals, strict=True)]

    def _risk(self, found: dict[str, float]) -> float:
        score = self._bias + sum(self._weights[name] * value for name, value in found.items())
        return (1 + math.tanh(score / 2)) / 2


@cache
def default_judge() -> Judge:
    return Judge()
