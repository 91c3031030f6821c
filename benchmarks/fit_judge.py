"""Fit the judge's weights to labelled edits, and write them into the package."""

import json
import pickle
from collections import Counter, defaultdict
from pathlib import Path

import click
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks import sheets
from benchmarks.corpus import read_corpus
from identitylm import Edit, Judge
from identitylm.wording.judge import WEIGHTS_FILE, features
from identitylm.wording.signals import Signals

# How many sound edits are worth giving up to avoid one with this fault.
GRAVITY = {"ok": 1, "unnatural": 1, "meaning": 3, "fact": 6}
LEAST_SEEN = 2


def measured(
    texts: list[str], items: list[sheets.Item], cache: Path
) -> dict[tuple[int, Edit], Signals]:
    known: dict[tuple[int, Edit], Signals] = (
        pickle.loads(cache.read_bytes()) if cache.exists() else {}
    )
    wanted = defaultdict(list)
    for item in items:
        if (item.mail, item.edits[0]) not in known:
            wanted[item.mail].append(item.edits[0])
    if wanted:
        scorer = Judge().scorer
        for mail, edits in wanted.items():
            signals = scorer.signals(texts[mail], edits)
            known.update(((mail, edit), own) for edit, own in zip(edits, signals, strict=True))
        cache.write_bytes(pickle.dumps(known))
    return known


@click.command(help=__doc__)
@click.argument("corpus", type=Path)
@click.argument("cache", type=Path)
@click.option("--highest-risk", default=0.15, help="The risk above which an edit is dropped.")
def main(corpus: Path, cache: Path, highest_risk: float) -> None:
    texts, items = read_corpus(corpus), sheets.load(sheets.LABELS / "training.jsonl")
    signals = measured(texts, items, cache)
    rows = [features(texts[i.mail], i.edits[0], signals[i.mail, i.edits[0]]) for i in items]
    seen = Counter(name for row in rows for name in row)
    vectors = DictVectorizer()
    x = vectors.fit_transform(
        {n: v for n, v in row.items() if seen[n] >= LEAST_SEEN} for row in rows
    )
    faulty = np.array([item.label != "ok" for item in items])
    gravity = [max(GRAVITY[fault] for fault in item.label.split()) for item in items]
    model = LogisticRegression(C=0.3, solver="newton-cholesky")
    held_out = cross_val_predict(
        model, x, faulty, groups=[item.mail for item in items], cv=GroupKFold(10),
        method="predict_proba", params={"sample_weight": gravity},
    )[:, 1]  # fmt: skip
    for risk in (0.05, 0.1, 0.15, 0.2, 0.3, 1):
        kept = [item.label for item, own in zip(items, held_out, strict=True) if own <= risk]
        shares = (f"{f} {sum(f in label for label in kept) / len(kept):.2%}" for f in GRAVITY)
        print(f"up to {risk}: keeps {len(kept) / len(items):.0%};", ", ".join(shares))
    model.fit(x, faulty, sample_weight=gravity)
    weights = dict(zip(vectors.feature_names_, model.coef_[0].round(3).tolist(), strict=True))
    fitted = {
        "bias": round(model.intercept_[0], 3),
        "highest_risk": highest_risk,
        "weights": weights,
    }
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=0) + "\n")


if __name__ == "__main__":
    main()
