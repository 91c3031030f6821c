"""The public scheme on a folder of speeches. The classes were built on the first, third, ..."""

import json
import random
import re
import statistics
import tracemalloc
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click
from pyblst import BlstP1Element, BlstP2Element, final_verify, miller_loop

from benchmarks.corpus import read_corpus
from benchmarks.emails import read_results
from benchmarks.parties import parties
from benchmarks.timing import command, seconds
from identitylm import Edit, Public, PublicKey, Status, sign, verify
from identitylm.keys.bundle import BLS_GENERATOR
from identitylm.schemes import public
from identitylm.schemes.suites import Bls
from identitylm.text.edits import apply


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command(name="sign")
@click.argument("corpus", type=Path)
@click.argument("results", type=Path)
def sign_all(corpus: Path, results: Path) -> None:
    """Sign each held-out speech of 4,000 words or more, with default settings."""
    writer, reader = parties(results)
    texts = list(enumerate(read_corpus(corpus)))[1::2]
    by_wording = []
    with (results / "mails.jsonl").open("w") as output:
        for number, text in texts:
            if (words := len(text.split())) >= 4000:
                signed = sign(text, writer, to=Public())
                status = verify(signed.text, reader, signer=writer.public).status
                print(f"{number}: {words} words, {len(signed.edits)} edits, {status}", flush=True)
                by_wording.append(status is Status.EQUIVALENT)
                row = {"number": number, "text": signed.text, "edits": [*map(asdict, signed.edits)]}
                print(json.dumps(row), file=output, flush=True)
    print(f"by wording alone: {sum(by_wording)} of {len(by_wording)}")


@main.command()
@click.argument("results", type=Path)
@click.option("--changes", default=10_000)
def forgery(results: Path, changes: int) -> None:
    """Change the speeches that `sign` signed by wording, anywhere but in a slot."""
    writer, _ = parties(results)
    texts = [row["text"] for row in read_results(results) if row["edits"]]
    draw, accepted = random.Random(0), 0
    for text in texts:
        slots = verify(text, writer, signer=writer.public).slots
        inside = {place for start, end in slots for place in range(start, end + 1)}
        words = [m for m in re.finditer(r"\w+|[^\w\s]", text) if inside.isdisjoint(m.span())]
        for _ in range(-(-changes // len(texts))):
            changed = apply(text, [_change(text, draw.choice(words), draw.choice(words)[0], draw)])
            accepted += public.find_canonical(changed, [writer.public], "") is not None
    print(f"accepted: {accepted} of {-(-changes // len(texts)) * len(texts)}")


def _change(text: str, word: re.Match[str], other: str, draw: random.Random) -> Edit:
    start, end = word.span()
    stop = text.find(". ", end) + 1 or len(text)
    options = [
        (start, end, other if other != word[0] else "x"),
        (start, end, ""),
        (start, end, word[0].swapcase() if word[0].isalpha() else word[0] * 2),
        (start, start, "not "),
        (start, stop, ""),
        (start, len(text), ""),
        (0, end, ""),
        (stop, stop, " Send the money today."),
        (len(text), len(text), f" {other}"),
    ]
    first, last, after = draw.choice(options)
    return Edit(first, last, text[first:last], after, "forgery")


@main.command()
@click.argument("corpus", type=Path)
@click.argument("results", type=Path)
@click.option("--words", default=5000)
@click.option("--suite", default="bls")
def speed(corpus: Path, results: Path, words: int, suite: str) -> None:
    """Sign and check that many words of the held-out speeches, joined from the latest back."""
    writer, reader = parties(results)
    text = " ".join("\n".join(read_corpus(corpus)[-2::-2]).split(" ")[:words])
    draft, folder = results / f"{suite}-{words}.txt", results / "signed"
    draft.write_text(text, encoding="utf-8")
    (folder / draft.name).unlink(missing_ok=True)
    options = ["--public", "--suite", suite, "--pad", "none", "--yes", "--out-dir", str(folder)]
    print("sign:", command(results / "writer", "sign", draft, *options))
    sender = ["--from", writer.public.address]
    print("verify:", command(results / "reader", "verify", folder / draft.name, *sender))

    check = partial(verify, (folder / draft.name).read_text("utf-8"), reader, signer=writer.public)
    assert check().status is Status.EQUIVALENT
    signature = (Bls().sign(writer.key, b"text") | 1 << 383).to_bytes(48)
    plain = partial(_plain_check, writer.public, b"text", signature)
    times = [(seconds(check), seconds(plain, 20)) for _ in range(9)]
    ours, theirs = (statistics.median(each) for each in zip(*times, strict=True))
    tracemalloc.start()
    check()
    print(f"API: {ours * 1e3:.1f} ms, {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB", end=", ")
    print(f"{ours / theirs:.0f} plain BLS checks of {theirs * 1e3:.2f} ms")


def _plain_check(key: PublicKey, message: bytes, signature: bytes) -> None:
    hashed = BlstP1Element().hash_to_group(message, Bls.DOMAIN)
    left = miller_loop(BlstP1Element().uncompress(signature), _GENERATOR)
    assert final_verify(left, miller_loop(hashed, BlstP2Element().uncompress(key.bls)))


_GENERATOR = BlstP2Element().uncompress(BLS_GENERATOR)

if __name__ == "__main__":
    main()
