"""Fit the judge's weights to labelled edits, and write them into the package."""

import json
import pickle
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, get_args

import click
import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from benchmarks.corpus import read_corpus
from benchmarks.tools import sheets
from identitylm import Edit
from identitylm.signing.mail.outgoing import Outgoing
from identitylm.signing.wording.equivalence import evidence
from identitylm.signing.wording.judge import default_judge, features
from identitylm.signing.wording.lattice import new_arcs
from identitylm.signing.wording.sources.paraphrases import Paraphrases
from identitylm.signing.wording.weights import WeightsName, weights_file

# How much each fault counts against an edit, where a sound edit counts 1 for it.
GRAVITY = {"stiff": 0.15, "shade": 0.3, "unnatural": 1, "meaning": 3, "fact": 6}
LEAST_SEEN = 2
Features = dict[str, float]


def measured(
    source: WeightsName, texts: list[str], items: list[sheets.Item], cache: Path
) -> dict[tuple[int, Edit], Features]:
    known: dict[tuple[int, Edit], Features] = (
        pickle.loads(cache.read_bytes()) if cache.exists() else {}
    )
    wanted = defaultdict(list)
    for item in items:
        if (item.mail, item.edits[0]) not in known:
            wanted[item.mail].append(item.edits[0])
    for mail, edits in wanted.items():
        found = (_of_rewrites if source == "rewrites" else _of_edits)(texts[mail], edits)
        known.update(((mail, edit), found.get(edit, {})) for edit in edits)
    if wanted:
        cache.write_bytes(pickle.dumps(known))
    return known


def _of_edits(text: str, edits: list[Edit]) -> dict[Edit, Features]:
    signals = default_judge().scorer.signals(text, edits)
    return {edit: features(text, edit, own) for edit, own in zip(edits, signals, strict=True)}


def _of_rewrites(text: str, edits: list[Edit]) -> dict[Edit, Features]:
    """The paraphraser's own opinion is a feature, so it must offer each edit again."""
    document = Outgoing(text).document(())
    sentences = [
        sentence
        for sentence in document.sentences
        if any(sentence.tokens[0].start <= edit.start < sentence.tokens[-1].end for edit in edits)
    ]
    offered = new_arcs(document, Paraphrases(default_judge), sentences)
    arcs = [arc for arc in offered if arc.edit in edits]
    found = evidence(default_judge(), document, arcs)
    return {arc.edit: own for arc, own in zip(arcs, found, strict=True)}


def fit(x: Any, gravity: NDArray[np.float64]) -> Any:
    """Each edit enters twice, as faulty and as sound, so that a lesser fault counts in part."""
    weights = np.concatenate([gravity, np.maximum(1 - gravity, 0)])
    faulty = np.arange(len(weights)) < len(gravity)
    model = LogisticRegression(C=0.5, solver="newton-cg")
    return model.fit(x[np.arange(len(weights)) % len(gravity)], faulty, sample_weight=weights)


@click.command(help=__doc__)
@click.argument("source", type=click.Choice(get_args(WeightsName)))
@click.argument("corpus", type=Path)
@click.argument("cache", type=Path)
@click.option("--highest-risk", default=0.25, help="The risk above which an edit is dropped.")
def main(source: WeightsName, corpus: Path, cache: Path, highest_risk: float) -> None:
    texts, items = read_corpus(corpus), sheets.load(sheets.LABELS / f"training-{source}.jsonl")
    known = measured(source, texts, items, cache)
    items = [item for item in items if known[item.mail, item.edits[0]]]
    rows = [known[item.mail, item.edits[0]] for item in items]
    seen = Counter(name for row in rows for name in row)
    vectors = DictVectorizer()
    x = vectors.fit_transform({n: v for n, v in r.items() if seen[n] >= LEAST_SEEN} for r in rows)
    gravity = np.array([max(GRAVITY.get(f, 0) for f in item.label.split()) for item in items])

    held_out = np.zeros(len(items))
    for seen_rows, unseen in GroupKFold(8).split(x, groups=[item.mail for item in items]):
        held_out[unseen] = fit(x[seen_rows], gravity[seen_rows]).predict_proba(x[unseen])[:, 1]
    for risk in (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 1):
        kept = [item.label for item, own in zip(items, held_out, strict=True) if own <= risk]
        shares = (f"{f} {sum(f in label for label in kept) / len(kept):.2%}" for f in GRAVITY)
        print(f"risk up to {risk}: keeps {len(kept) / len(items):.0%};", ", ".join(shares))

    model = fit(x, gravity)
    weights = dict(zip(vectors.feature_names_, model.coef_[0].round(3).tolist(), strict=True))
    fitted = {
        "bias": model.intercept_[0].round(3),
        "highest_risk": highest_risk,
        "weights": weights,
    }
    weights_file(source).write_text(json.dumps(fitted, indent=0) + "\n")


if __name__ == "__main__":
    main()
