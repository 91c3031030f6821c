"""Telling linear time from worse, by processor time, so that a busy machine does not matter."""

import gc
import math
import signal
import time
from contextlib import suppress

from identitylm import IdentityLMError

GROWTH = 8
# Linear work takes 8 times as long, and quadratic work 64 times.
_MOST_RATIO = 24


class _Overdue(BaseException):
    pass


def _interrupt(*_):
    raise _Overdue


def seconds(work, given, patience=10):
    """A refusal is an answer too. Work that outlasts the patience takes for ever."""
    before = signal.signal(signal.SIGPROF, _interrupt)
    # A collection takes as long as the other tests' objects are many.
    gc.disable()
    try:
        signal.setitimer(signal.ITIMER_PROF, patience)
        started = time.thread_time()
        try:
            with suppress(IdentityLMError):
                work(given)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        return time.thread_time() - started
    except _Overdue:
        return math.inf
    finally:
        gc.enable()
        signal.signal(signal.SIGPROF, before)


def outgrows(work, make, size, negligible):
    """Tell whether time grows much faster than `size`, in each of three trials."""
    for trial in range(3):
        # Each trial has other inputs, since some answers are cached.
        length = size + trial * size // 16
        small, large = make(length // GROWTH), make(length)
        taken = seconds(work, large)
        if taken == math.inf:
            return True
        if taken < negligible or taken < _MOST_RATIO * seconds(work, small):
            return False
    return True
