"""The classic scheme: the ball search, false marks, and marking."""

import random
import statistics
import time
from contextlib import suppress
from functools import partial
from itertools import combinations

from benchmarks.setting import Setting
from benchmarks.tables import Table, Tables, duration, share
from benchmarks.timing import seconds
from identitylm import NoRoomError
from identitylm.classic import PublicKey, Reader, SecretKey, ball, detect
from identitylm.classic.keys import EXPONENT
from identitylm.classic.tokens import DEFAULT_MODEL

SMALL_MODEL = "google/flan-t5-small"


def plain_search(key: PublicKey, digest: int, bits: int, distance: int) -> int | None:
    places, prime = [1 << place for place in range(key.size)], key.prime
    for count in range(distance + 1):
        for flips in combinations(places, count):
            if pow(bits ^ sum(flips), EXPONENT, prime) == digest:
                return bits ^ sum(flips)
    return None


def ball_search(setting: Setting) -> Tables:
    """Search a whole ball of the default distance, with the signature outside it."""
    rows = []
    for size in setting.size([32, 48, 64, 96, 128], [24]):
        key, distance = SecretKey.generate(size).public, ball.checked_distance(size, None)
        digest = random.randrange(key.prime)
        far = key.root(digest) ^ sum(1 << n for n in random.sample(range(size), size // 2))
        jobs = [partial(each, key, digest, far, distance) for each in (ball.search, plain_search)]
        # In turns, so that a busy moment does not fall on one side alone.
        rounds = [[seconds(job) for job in jobs] for _ in range(7)]
        ours, plain = map(min, zip(*rounds, strict=True))
        times = duration(ours), duration(plain), f"{plain / ours:.1f}"
        rows.append((size, distance, f"{ball.volume(size, distance):,}", *times))
    yield Table("ball", ("K", "distance", "numbers", "ours", "`pow`", "speed"), rows)


def false_marks(setting: Setting) -> Tables:
    texts, reader = setting.emails()[: setting.size(None, 10)], Reader()
    keys = [SecretKey.generate().public for _ in range(setting.size(5, 1))]
    results = [detect(text, key, reader) for key in keys for text in texts]
    rows = [
        ("tries, each of one unmarked mail under one key", f"{len(results):,}"),
        ("those long enough for a mark", f"{sum(each.long_enough for each in results):,}"),
        ("marks found", sum(each.found for each in results)),
        ("marks that the odds predict", f"{sum(float(each.chance) for each in results):.3f}"),
    ]
    yield Table("false-marks", ("what", "measured"), rows)


def marking(setting: Setting) -> Tables:
    """Mark texts one at a time, and detect each from its text."""
    from identitylm.classic.marking import sign
    from identitylm.classic.paraphraser import Paraphraser
    from identitylm.classic.suitability import suitability

    mails, reader = setting.emails(), Reader(setting.size(DEFAULT_MODEL, SMALL_MODEL))
    key, paraphraser = SecretKey.generate(), Paraphraser(reader)
    fitting = [text for text in mails if len(reader.read(text)) >= 64 and len(text.split()) <= 150]
    texts, found, roomy, times = fitting[: setting.size(14, 1)], 0, 0, []
    for text in texts:
        with suppress(NoRoomError):
            roomy += suitability(text, key.public, paraphraser).has_room
            start = time.process_time()
            (marked,) = sign([text], key, paraphraser)
            times.append((time.process_time() - start) / len(text.split()) * 100)
            found += detect(marked.text, key.public, reader).found
    rows = [
        ("mails that are marked, and then detected", share(found, len(texts))),
        ("mails that pass `check`", share(roomy, len(texts))),
        ("median processor time for 100 words", duration(statistics.median(times))),
    ]
    yield Table("classic-marking", ("what", "measured"), rows)
