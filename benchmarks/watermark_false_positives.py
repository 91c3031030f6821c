"""Read unmarked texts under several keys, and write how often each p-value is reached, as JSON."""

import json
import random
from pathlib import Path

import click

from benchmarks.corpus import read_corpus
from benchmarks.watermark_runs import MODEL, key_of, read_speeches
from identitylm.watermarks import SCHEMES, Watermark

RATES = (0.1, 0.01, 0.001, 0.0001)
TEXTS = 400


def passages(words: list[str], size: int) -> list[str]:
    starts = range(0, len(words) - size, len(words) // TEXTS)
    return [" ".join(words[start : start + size]) for start in starts][:TEXTS]


def repetitive(words: list[str], chance: random.Random) -> str:
    """Return a phrase again and again, numbered lines of a form, or a few words in any order."""
    start = chance.randrange(len(words) - 30)
    phrase = words[start : start + chance.randint(2, 30)]
    line, times = " ".join(phrase), 250 // len(phrase)
    return chance.choice(
        [
            " ".join([line] * times),
            "\n".join(f"{number}. {line}" for number in range(times)),
            " ".join(chance.choices(phrase[:8], k=250)),
        ]
    )


@click.command(help=__doc__)
@click.argument("corpus", type=Path)
@click.argument("speeches", type=Path)
@click.option("--keys", default=2, help="Half are for 8 bits, and half for 32.")
def main(corpus: Path, speeches: Path, keys: int) -> None:
    whole, chance = read_speeches(speeches), random.Random(0)
    words = " ".join(whole).split()
    sets = {
        "emails": read_corpus(corpus),
        "speeches": passages(words, 250) + whole[:: len(whole) // 5],
        "repetitive": [repetitive(words, chance) for _ in range(TEXTS)],
    }
    for name, kind in SCHEMES.items():
        marks = [Watermark(key_of(f"{name} {i}"), MODEL, kind((8, 32)[i % 2])) for i in range(keys)]
        for label, texts in sets.items():
            readings = [mark.read(text) for mark in marks for text in texts]
            row = {
                "scheme": name,
                "texts": label,
                "readings": len(readings),
                "reached": {rate: sum(r.p_value <= rate for r in readings) for rate in RATES},
                "messages": sum(reading.message is not None for reading in readings),
            }
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
