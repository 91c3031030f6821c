"""Measure the classic scheme: the ball search, false marks, and marking."""

import random
import statistics
import time
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.corpus import read_corpus
from benchmarks.timing import command, seconds
from identitylm import IdentityLMError
from identitylm.classic import PublicKey, Reader, SecretKey, ball, detect
from identitylm.classic.keys import EXPONENT
from identitylm.classic.reading import DEFAULT_MODEL

corpus_argument = click.argument("corpus", type=click.Path(exists=True, path_type=Path))
model_option = click.option("--model", default=DEFAULT_MODEL, show_default=True)


@click.group()
def main() -> None:
    pass


def plain_search(key: PublicKey, digest: int, bits: int, distance: int) -> int | None:
    places, prime = [1 << place for place in range(key.size)], key.prime
    for count in range(distance + 1):
        for flips in combinations(places, count):
            if pow(bits ^ sum(flips), EXPONENT, prime) == digest:
                return bits ^ sum(flips)
    return None


@main.command("ball")
def time_ball() -> None:
    """Search a whole ball of the default distance, with the signature outside it."""
    for size in (32, 48, 64, 96, 128):
        key, distance = SecretKey.generate(size).public, ball.checked_distance(size, None)
        digest = random.randrange(key.prime)
        far = key.root(digest) ^ sum(1 << n for n in random.sample(range(size), size // 2))
        jobs = [partial(each, key, digest, far, distance) for each in (ball.search, plain_search)]
        # In turns, so that a busy moment does not fall on one side alone.
        rounds = [[seconds(job) for job in jobs] for _ in range(7)]
        ours, plain = map(min, zip(*rounds, strict=True))
        print(
            f"K = {size}, distance {distance}, {ball.volume(size, distance):,} numbers: "
            f"{ours * 1e3:.0f} ms against {plain * 1e3:.0f} ms, {plain / ours:.1f} times the speed"
        )


@main.command()
@corpus_argument
@click.option("-K", "size", default=32)
@click.option("--keys", default=5, help="Each text is tried with this many new keys.")
def false_marks(corpus: Path, size: int, keys: int) -> None:
    """Count marks in unmarked texts, beside the number that the reported odds predict."""
    texts, reader = read_corpus(corpus), Reader()
    publics = [SecretKey.generate(size).public for _ in range(keys)]
    results = [detect(text, key, reader) for key in publics for text in texts]
    print(
        f"{sum(each.found for each in results)} marks in {len(results):,} tries, of which "
        f"{sum(each.long_enough for each in results):,} were long enough; "
        f"the odds predict {sum(float(each.chance) for each in results):.4f}"
    )


@main.command()
@corpus_argument
@model_option
@click.option("--texts", default=20, help="The first that are long enough, up to 150 words.")
def marking(corpus: Path, model: str, texts: int) -> None:
    """Mark texts one at a time, and detect each from its text."""
    from identitylm.classic.marking import sign
    from identitylm.classic.paraphraser import Paraphraser
    from identitylm.classic.suitability import suitability

    key, paraphraser = SecretKey.generate(), Paraphraser(Reader(model))
    read = paraphraser.reader.read
    fitting = [t for t in read_corpus(corpus) if len(read(t)) >= 64 and len(t.split()) <= 150]
    found, roomy, times = 0, 0, []
    for text in fitting[:texts]:
        try:
            roomy += suitability(text, key.public, paraphraser).has_room
            start = time.perf_counter()
            (marked,) = sign([text], key, paraphraser)
        except IdentityLMError as error:
            print(f"not marked: {error}")
            continue
        times.append((time.perf_counter() - start) / len(text.split()) * 100)
        found += detect(marked.text, key.public, paraphraser.reader).found
    print(
        f"of {len(fitting[:texts])} texts, {roomy} pass `check` and {found} are marked and "
        f"detected; a median of {statistics.median(times):.1f} s for 100 words"
    )


@main.command()
@click.argument("text", type=click.Path(exists=True, path_type=Path))
@model_option
def scale(text: Path, model: str) -> None:
    """Time the whole `sign` command on the first 100 and 1,000 words of a text."""
    words = text.read_text(encoding="utf-8").split()
    with TemporaryDirectory() as name:
        folder = Path(name)
        key, part = folder / "key", folder / "part.txt"
        command(folder, "classic", "keygen", key)
        for count in (100, 1000):
            part.write_text(" ".join(words[:count]), encoding="utf-8")
            cost = command(folder, "classic", "sign", "--key", key, "--model", model, part)
            print(f"{count} words: {cost}")


if __name__ == "__main__":
    main()
