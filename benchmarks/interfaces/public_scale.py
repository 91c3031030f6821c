"""A signature by wording: its growth with the text, and its cost in plain BLS checks."""

import statistics
import tracemalloc
from collections.abc import Callable
from functools import partial

from pyblst import BlstP1Element, BlstP2Element, final_verify, miller_loop

from benchmarks.interfaces.cases import Case, cases, size
from benchmarks.interfaces.stage import Stage
from benchmarks.tables import MEASURED, Table, memory
from benchmarks.timing import fastest, seconds
from identitylm import PublicKey
from identitylm.keys.bundle import BLS_GENERATOR
from identitylm.schemes.suites import Bls

_GENERATOR = BlstP2Element().uncompress(BLS_GENERATOR)


def table(stage: Stage) -> Table:
    def check(case: Case) -> Callable[[], object]:
        return partial(stage.check, case, stage.arrived(case))

    def costs(case: Case) -> dict[str, float]:
        return {
            "time of the `sign` command": stage.signed(case).seconds,
            "its peak memory": stage.signed(case).peak,
            "time of the `verify` command": stage.checked(case).seconds,
            "time of `verify` through the API": fastest(check(case)),
            "its peak memory in Python": peaks[case],
        }

    usual, large = (case for case in cases(stage.setting) if case.how.endswith("`bls`"))
    peaks = {case: _peak(check(case)) for case in (usual, large)}
    before, after = costs(usual), costs(large)
    rows: list[tuple[str, ...]] = [
        (f"ten times the text: {what}", f"{after[what] / before[what]:.1f}") for what in before
    ]
    signature = (Bls().sign(stage.writer.key, b"text") | 1 << 383).to_bytes(48)
    plain = partial(_plain_check, stage.writer.public, b"text", signature)
    ratio = statistics.median(seconds(check(usual)) / seconds(plain, 20) for _ in range(9))
    rows += [
        (f"`verify` of {size(usual.text)}, in plain BLS checks", f"{ratio:.0f}"),
        ("its peak memory in Python", memory(peaks[usual])),
    ]
    return Table("public-scale", MEASURED, rows)


def _peak(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def _plain_check(key: PublicKey, message: bytes, signature: bytes) -> None:
    hashed = BlstP1Element().hash_to_group(message, Bls.DOMAIN)
    left = miller_loop(BlstP1Element().uncompress(signature), _GENERATOR)
    assert final_verify(left, miller_loop(hashed, BlstP2Element().uncompress(key.bls)))
