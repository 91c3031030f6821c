"""Timing a function, and a run of the command line."""

import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

from benchmarks.parties import PASSPHRASE


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    return min(timeit.repeat(job, number=1, repeat=repeats))


def command(home: Path, *arguments: str | Path) -> str:
    """Run the command line, and describe its time and peak memory."""
    env = os.environ | {"IDENTITYLM_HOME": str(home), "IDENTITYLM_PASSPHRASE": PASSPHRASE}
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "identitylm", *arguments],
        env=env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 3), arguments
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss * 1024 / 1e9:.2f} GB"
