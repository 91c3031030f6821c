"""Roots and proofs of the directory's log."""

from collections.abc import Iterator, Sequence

from identitylm.directory.protocol import merkle
from identitylm.directory.protocol.merkle import parent_hash
from tests.vectors.parties import Case
from tests.vectors.stories import digest


class Log:
    def __init__(self, entries: Sequence[bytes]) -> None:
        self.size = len(entries)
        self._nodes = {(0, index): merkle.leaf_hash(entry) for index, entry in enumerate(entries)}
        for height in range(1, self.size.bit_length()):
            for place in range(self.size >> height):
                halves = (self._nodes[height - 1, 2 * place + side] for side in (0, 1))
                self._nodes[height, place] = parent_hash(*halves)

    def root(self, size: int) -> bytes:
        return merkle.span_hash((0, size), self._nodes)

    def inclusion(self, index: int, size: int) -> list[bytes]:
        return [merkle.span_hash(span, self._nodes) for span in merkle.inclusion_spans(index, size)]

    def consistency(self, old: int, new: int) -> list[bytes]:
        return [merkle.span_hash(span, self._nodes) for span in merkle.consistency_spans(old, new)]


def make() -> Case:
    entries = [digest(number) for number in range(13)]
    log = Log(entries)
    return {
        "tree": {"entries": entries, "roots": [log.root(size) for size in range(log.size + 1)]},
        "inclusion": list(_inclusion(log, entries)),
        "consistency": list(_consistency(log)),
    }


def _faulty(good: Case, proof: list[bytes], faults: dict[str, Case]) -> Iterator[Case]:
    proofs = {
        "no proof": [],
        "the last hash left out": proof[:-1],
        "the first hash repeated": [*proof, proof[0]],
        "a hash changed": [digest("x"), *proof[1:]],
        "hashes reversed": proof[::-1],
    }
    for name, changed in (
        {name: {"proof": each} for name, each in proofs.items()} | faults
    ).items():
        yield {**good, **changed, "name": name, "valid": False}


def _inclusion(log: Log, entries: list[bytes]) -> Iterator[Case]:
    def good(index: int, size: int) -> Case:
        tree = {"size": size, "root": log.root(size), "proof": log.inclusion(index, size)}
        leaf = {"entry": entries[index], "index": index}
        return {"name": f"{index} in {size}", **leaf, **tree, "valid": True}

    yield from (good(*pair) for pair in [(0, 1), (1, 2), (2, 3), (0, 8), (5, 13), (12, 13)])
    yield {**good(0, 1), "name": "an index at the size", "index": 1, "valid": False}
    faults: dict[str, Case] = {
        "another entry": {"entry": entries[4]},
        "the leaf's hash as entry": {"entry": merkle.leaf_hash(entries[5])},
        "another index": {"index": 4},
        "a negative index": {"index": -8},
        "another size": {"size": 8},
        "another root": {"root": log.root(12)},
    }
    # Each of these leads to its root, so only the proof's shape gives it away.
    proof, extra = log.inclusion(5, 13), digest("x")
    uneven = [*proof[:-1], proof[-1] + b"\0"]
    faults |= {
        "a hash too few": {"proof": proof[:-1], "root": log.root(8)},
        "a hash too many": {"proof": [*proof, extra], "root": parent_hash(extra, log.root(13))},
        "a hash of 33 bytes": {"proof": uneven, "root": parent_hash(log.root(8), uneven[-1])},
    }
    yield from _faulty(good(5, 13), proof, faults)


def _consistency(log: Log) -> Iterator[Case]:
    def good(old: int, new: int) -> Case:
        trees = {"old": old, "old_root": log.root(old), "new": new, "new_root": log.root(new)}
        return {
            "name": f"{old} to {new}",
            **trees,
            "proof": log.consistency(old, new),
            "valid": True,
        }

    yield from (
        good(*pair)
        for pair in [(1, 2), (3, 7), (4, 8), (6, 13), (8, 13), (12, 13), (5, 5), (0, 0), (0, 5)]
    )
    yield {**good(5, 5), "name": "one size, two roots", "new_root": log.root(6), "valid": False}
    yield {**good(5, 5), "name": "one size, and a proof", "proof": [log.root(5)], "valid": False}
    yield {**good(0, 5), "name": "size 0, and a proof", "proof": [log.root(5)], "valid": False}
    yield {**good(0, 5), "name": "size 0, with another root", "old_root": digest(0), "valid": False}
    leaves = [log.root(1), *log.consistency(1, 2)]
    yield {**good(1, 2), "name": "old above new", "old": 3, "proof": leaves, "valid": False}
    yield {**good(5, 5), "name": "old above new, with one root", "old": 6, "valid": False}
    yield {**good(8, 13), "name": "another whole subtree", "old_root": digest(8), "valid": False}
    faults: dict[str, Case] = {
        "another old root": {"old_root": log.root(5)},
        "another new root": {"new_root": log.root(12)},
        "another old size": {"old": 7},
        "another new size": {"new": 8},
    }
    # Each of these leads to its roots, so only the proof's shape gives it away.
    proof, extra = log.consistency(6, 13), digest("x")
    uneven = [*proof[:-1], proof[-1] + b"\0"]
    above = {f"{age}_root": parent_hash(extra, log.root(n)) for age, n in (("old", 6), ("new", 13))}
    faults |= {
        "a hash too few": {"proof": proof[:-1], "new_root": log.root(8)},
        "a hash too many": {"proof": [*proof, extra], **above},
        "a hash of 33 bytes": {"proof": uneven, "new_root": parent_hash(log.root(8), uneven[-1])},
    }
    yield from _faulty(good(6, 13), proof, faults)
