"""The search for the region of a text, and the message, that explain the most."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from identitylm.watermarks import stretches
from identitylm.watermarks.arrays import Integers
from identitylm.watermarks.decoding import LIST_SIZE, Candidate, Decoder, Decoding, TokenWindow
from identitylm.watermarks.stretches import Range, Region

_DECODED_WINDOWS = 3
# In a longer text the windows take most of the time, and sketches do not speed those up.
_MOST_SKETCHED = 512


@dataclass(frozen=True)
class SearchResult:
    log_p: float
    tokens: int
    candidates: tuple[Candidate, ...]
    ranges: tuple[Range, ...]


@dataclass(frozen=True)
class _Attempt:
    decoder: Decoder
    region: Region
    counted: Integers
    decoding: Decoding

    @property
    def merit(self) -> float:
        return self.decoding.fit + self.region.log_share


def search(
    ways: Sequence[Decoder], seeds: Integers, sketches: Sequence[Decoder] = ()
) -> SearchResult:
    """If the sketches find nothing, stop with no candidates and a p-value of 1, always valid."""

    def attempt(decoder: Decoder, region: Region) -> _Attempt:
        counted = region.counted(seeds)
        return _Attempt(decoder, region, counted, decoder.decode(counted))

    def best() -> _Attempt:
        return max(attempts, key=lambda each: each.merit)

    def locate(found: _Attempt, message: int) -> tuple[Range, ...]:
        counts = np.zeros(len(seeds), bool)
        counts[attempts[0].counted] = counts[found.counted] = True
        support = found.decoder.support(message, found.counted)
        return stretches.marked_ranges(support * counts) or found.region.ranges

    whole = stretches.whole(len(seeds))
    attempts = [attempt(ways[0], whole)]
    # Most marks show in the whole text, and then the windows need not be searched twice.
    faint = attempts[0].decoding.log_p >= 0 and len(seeds) <= _MOST_SKETCHED
    if faint and sketches and search(sketches, seeds).log_p >= 0:
        return SearchResult(0.0, len(attempts[0].counted), (), ())
    attempts += [attempt(decoder, whole) for decoder in ways[1:]]
    # Even a clear mark does not end the search: two users' texts together could read as a blend.
    for promise, decoder, region in _promising(ways, seeds):
        if promise > best().merit:
            attempts.append(attempt(decoder, region))
    rough = best()
    ranges = locate(rough, rough.decoding.candidates[0].message)
    if ranges != rough.region.ranges:
        attempts += [attempt(decoder, stretches.fitted(ranges, len(seeds))) for decoder in ways]
    candidates = _pooled(attempts)
    # The p-value and the stretches must be those of the message that comes first.
    backing = [a for a in attempts if a.decoding.candidates[0].message == candidates[0].message]
    final = min(backing or attempts, key=lambda each: each.decoding.log_p - each.region.log_share)
    log_p = final.decoding.log_p - final.region.log_share + math.log(len(ways))
    clearest = max(backing or attempts, key=lambda each: each.merit)
    counted = np.union1d(attempts[0].counted, clearest.counted)
    located = tuple(_trimmed(each, counted) for each in locate(clearest, candidates[0].message))
    return SearchResult(log_p, len(final.counted), candidates, located)


def _promising(ways: Sequence[Decoder], seeds: Integers) -> list[tuple[float, Decoder, Region]]:
    """Return the few windows that could have the most merit, the best first."""
    regions, previous = stretches.windows(len(seeds)), stretches.previous(seeds)
    windows = [TokenWindow(*region.ranges[0], previous) for region in regions]
    rows = (
        (promise + region.log_share, decoder, region)
        for region, *promises in zip(regions, *(way.promises(windows) for way in ways), strict=True)
        for decoder, promise in zip(ways, promises, strict=True)
    )
    return heapq.nlargest(_DECODED_WINDOWS, rows, lambda row: row[0])


def _trimmed(stretch: Range, counted: Integers) -> Range:
    """Repeated text says nothing either way, so it is left off the ends."""
    first, after = np.searchsorted(counted, stretch)
    return (int(counted[first]), int(counted[after - 1]) + 1) if first < after else stretch


def _pooled(attempts: list[_Attempt]) -> tuple[Candidate, ...]:
    """Average the attempts' confidences, weighted by how well each explains the text.

    The best attempt alone would be too sure, because its region was chosen to suit its message.
    """
    logs = np.array([a.merit - math.log(a.decoding.candidates[0].confidence) for a in attempts])
    pooled: defaultdict[int, float] = defaultdict(float)
    for each, weight in zip(attempts, np.exp(logs - np.logaddexp.reduce(logs)), strict=True):
        for candidate in each.decoding.candidates:
            pooled[candidate.message] += float(weight) * candidate.confidence
    ranked = heapq.nlargest(LIST_SIZE, pooled.items(), lambda pair: pair[1])
    return tuple(Candidate(message, min(confidence, 1.0)) for message, confidence in ranked)
