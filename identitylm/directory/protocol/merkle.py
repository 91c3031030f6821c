"""The Merkle tree of RFC 9162, section 2.1: its proofs, and their checks."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

Node = tuple[int, int]
"""A whole subtree, by its height and its place among those of that height."""
Span = tuple[int, int]

EMPTY = hashlib.sha256().digest()


def leaf_hash(entry: bytes) -> bytes:
    return hashlib.sha256(b"\0" + entry).digest()


def parent_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\1" + left + right).digest()


def nodes_of(span: Span) -> Iterator[Node]:
    """Yield the whole subtrees that make up the leaves [start, end), from the left."""
    start, end = span
    while start < end:
        height = (end - start).bit_length() - 1
        yield height, start >> height
        start += 1 << height


def span_hash(span: Span, hashes: Mapping[Node, bytes]) -> bytes:
    parts = [hashes[node] for node in nodes_of(span)] or [EMPTY]
    while len(parts) > 1:
        parts[-2:] = [parent_hash(*parts[-2:])]
    return parts[0]


def _descend(index: int, size: int, stop_at: int | None = None) -> tuple[list[Span], Span]:
    """Walk from the root towards a leaf. Return the siblings, lowest first, and where it ended."""
    start, end, siblings = 0, size, []
    while end - start > 1 and end != stop_at:
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        siblings.append((middle, end) if index < middle else (start, middle))
        start, end = (start, middle) if index < middle else (middle, end)
    return siblings[::-1], (start, end)


def inclusion_spans(index: int, size: int) -> list[Span]:
    return _descend(index, size)[0]


def consistency_spans(old: int, new: int) -> list[Span]:
    if not 0 < old < new:
        return []
    siblings, shared = _descend(old - 1, new, stop_at=old)
    return siblings if shared[0] == 0 else [shared, *siblings]


def _are_hashes(proof: Sequence[bytes], count: int) -> bool:
    """With other lengths, bytes could pass from one child of a node to the other."""
    return [len(each) for each in proof] == [len(EMPTY)] * count


def is_included(entry: bytes, index: int, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    spans = inclusion_spans(index, size)
    if not 0 <= index < size or not _are_hashes(proof, len(spans)):
        return False
    value = leaf_hash(entry)
    for (start, _), other in zip(spans, proof, strict=True):
        value = parent_hash(other, value) if start < index else parent_hash(value, other)
    return value == root


def is_consistent(old: int, old_root: bytes, new: int, root: bytes, proof: Sequence[bytes]) -> bool:
    if not 0 < old < new:
        from_nothing = (old, old_root) == (0, EMPTY) and new > 0
        return not proof and (from_nothing or (old, old_root) == (new, root))
    siblings, (start, _) = _descend(old - 1, new, stop_at=old)
    hashes = [old_root, *proof] if start == 0 else list(proof)
    if not _are_hashes(hashes, len(siblings) + 1):
        return False
    before = after = hashes[0]
    for (first, _), other in zip(siblings, hashes[1:], strict=True):
        if first < start:
            before, after = parent_hash(other, before), parent_hash(other, after)
        else:
            after = parent_hash(after, other)
    return (before, after) == (old_root, root)
