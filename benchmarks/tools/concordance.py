"""Show what the lexicon's rules would do to a corpus, before the model has a say."""

import random
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import click

from benchmarks.corpus import read_corpus
from benchmarks.tools.sheets import in_context
from identitylm.signing.wording import arcs, filters
from identitylm.signing.wording.document import Document
from identitylm.signing.wording.sources.lexicon import Lexicon


def print_examples(
    examples: dict[str, list[str]], each: int, sample: int, draw: random.Random
) -> None:
    for origin, shown in sorted(examples.items(), key=lambda item: -len(item[1])) if each else ():
        print(f"{origin}: {len(shown)} times")
        for example in draw.sample(shown, min(each, len(shown))):
            print("   ", example)
    everything = [f"{origin} {example}" for origin in examples for example in examples[origin]]
    for example in draw.sample(everything, min(sample, len(everything))):
        print(example)


@click.command(help=__doc__)
@click.argument("corpus", type=Path)
@click.argument("files", type=Path, nargs=-1, required=True)
@click.option("--mails", default=1500, help="How many mails to read.")
@click.option("--each", default=0, help="Examples to show for each rule.")
@click.option("--sample", default=0, help="Examples to draw from all edits.")
@click.option("--only", default="", help="Show only edits whose `before → after` match this.")
@click.option("--seed", default=0)
def main(
    corpus: Path, files: list[Path], mails: int, each: int, sample: int, only: str, seed: int
) -> None:
    lexicon = Lexicon(files)
    draw = random.Random(seed)
    examples: dict[str, list[str]] = defaultdict(list)
    totals: Counter[str] = Counter()
    bits = 0.0
    for text in draw.sample(read_corpus(corpus), mails):
        document = Document(text)
        found = list(filters.arcs(document, lexicon, document.sentences))
        bits += arcs.bits(found)
        totals.update(words=len(text.split()), edits=len(found))
        for arc in found:
            if re.search(only, f"{arc.edit.before} → {arc.edit.after}"):
                marked = [replace(e, after=f"[{e.before} → {e.after}]") for e in arc.edits]
                examples[arc.candidate.origin].append(in_context(text, marked, 55))
    print_examples(examples, each, sample, draw)
    words = totals["words"]
    print(f"{bits / words:.4f} bits and {totals['edits'] / words:.3f} edits a word")


if __name__ == "__main__":
    main()
