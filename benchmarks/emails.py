"""Sign every mail of a corpus into the folder RESULTS, and report room, padding and edits."""

import json
import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import click

from benchmarks.corpus import read_corpus
from benchmarks.parties import parties
from identitylm import Edit, Judge, NoRoomError, Status, capacity, sign, verify
from identitylm.wording.weights import Weights


class RememberingJudge(Judge):
    """Each mail is measured three ways, and the model need only read it once."""

    def __init__(self) -> None:
        super().__init__()
        self._risks, self._agree = lru_cache(super().risks), lru_cache(super().agree)

    def risks(self, text: str, edits: Sequence[Edit], weights: Weights) -> list[float]:
        return self._risks(text, tuple(edits), weights)

    def agree(self, text: str, pairs: Sequence[tuple[Edit, Edit]]) -> list[bool]:
        return self._agree(text, tuple(pairs))


def read_results(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (folder / "mails.jsonl").read_text().splitlines()]


@click.command(help=__doc__)
@click.argument("corpus", type=Path)
@click.argument("results", type=Path)
@click.option("--mails", type=int, help="Stop after this many.")
def main(corpus: Path, results: Path, mails: int | None) -> None:
    judge = RememberingJudge()
    totals: Counter[str] = Counter()
    paddings: Counter[str] = Counter()
    bits, edit_counts = 0.0, []
    writer, reader = parties(results)
    with (results / "mails.jsonl").open("w") as output:
        for text in read_corpus(corpus)[:mails]:
            room = capacity(text, judge=judge)
            signed = sign(text, writer, to=reader.public, judge=judge)
            verified = verify(signed.text, reader, signer=writer.public).status is Status.SIGNED
            totals.update(mails=1, words=room.words, verified=verified)
            bits += room.bits
            paddings[signed.padding] += room.words >= 40
            if room.words >= 200:
                try:
                    alone = sign(text, writer, to=reader.public, pad="none", judge=judge)
                    edit_counts.append(float(len(alone.edits)))
                except NoRoomError:
                    edit_counts.append(math.inf)
            print(
                json.dumps(
                    {
                        "room": asdict(room),
                        "signed": {
                            "text": signed.text,
                            "edits": list(map(asdict, signed.edits)),
                            "added": list(map(asdict, signed.added)),
                        },
                    }
                ),
                file=output,
            )

    print(f"signed and verified: {totals['verified']} of {totals['mails']}")
    print(f"room: {bits / totals['words']:.3f} bits a word")
    for padding, count in paddings.items():
        print(f"40 words or more, padding {padding}: {count / paddings.total():.1%} ({count})")
    fitted = [count for count in edit_counts if count < math.inf]
    print(f"200 words or more, --pad none: {len(fitted)} of {len(edit_counts)} have room")
    print(f"  median edits of those: {statistics.median(fitted or [math.nan])}")
    print(f"  median edits, with no-room as endless: {statistics.median(edit_counts)}")


if __name__ == "__main__":
    main()
