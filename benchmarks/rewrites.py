"""Room with and without the paraphraser. RESULTS gets the rewrites, for `judging room`."""

import json
import time
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

from benchmarks.corpus import read_corpus
from benchmarks.emails import RememberingJudge
from benchmarks.parties import parties
from identitylm import NoRoomError, capacity, sign
from identitylm.wording.rewriting.offers import KIND


@click.command(help=__doc__)
@click.argument("corpus", type=Path)
@click.argument("results", type=Path)
@click.option("--mails", type=int, help="Stop after this many.")
def main(corpus: Path, results: Path, mails: int | None) -> None:
    judge, (writer, reader) = RememberingJudge(), parties(results)
    totals: Counter[str] = Counter()
    plain = wider = seconds = 0.0
    with (results / "mails.jsonl").open("w") as output:
        for text in read_corpus(corpus)[:mails]:
            plain += capacity(text, judge=judge).bits
            start = time.perf_counter()
            room = capacity(text, paraphrase=True, judge=judge)
            wider, seconds = wider + room.bits, seconds + time.perf_counter() - start
            rewrites = [asdict(edit) for edit in room.edits if edit.kind == KIND]
            print(json.dumps({"room": {"edits": rewrites}}), file=output, flush=True)
            totals.update(words=room.words, edits=len(room.edits), rewrites=len(rewrites))
            totals["long"] += room.words >= 100
            # With eight bits missing, a search succeeds once in 250 times.
            for paraphrase in (False, True) if room.words >= 100 and room.bits > 24 else ():
                with suppress(NoRoomError):
                    sign(
                        text,
                        writer,
                        to=reader.public,
                        pad="none",
                        paraphrase=paraphrase,
                        judge=judge,
                    )
                    totals["with" if paraphrase else "without"] += 1
    words = totals["words"]
    print(f"{words} words: {plain / words:.3f} bits a word, and {wider / words:.3f} with rewrites")
    print(f"{totals['rewrites']} of {totals['edits']} edits are rewrites")
    print(f"rewriting takes {seconds / words * 100:.1f} s for 100 words")
    print(f"of {totals['long']} mails of 100 words or more, these need no padding:", end=" ")
    print(f"{totals['without']}, and {totals['with']} with rewrites")


if __name__ == "__main__":
    main()
